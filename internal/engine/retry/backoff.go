package retry

import (
	"cmp"
	"math"
	"math/rand/v2"
	"time"

	"crawloperator.dev/operator/api/v1alpha1"
)

// longestWait caps a backoff that has no max, so that no arithmetic on it overflows.
const longestWait = 24 * time.Hour

// overrideBackoff fills in what own leaves out. Another strategy than the built-in one takes neither its cap nor
// its jitter, and a built-in cap never cuts the first wait that a user names.
func overrideBackoff(own, base v1alpha1.Backoff) v1alpha1.Backoff {
	b := own
	if len(b.Steps) > 0 {
		b.Strategy = cmp.Or(b.Strategy, v1alpha1.Steps)
	}
	b.Strategy = cmp.Or(b.Strategy, base.Strategy)
	if b.Strategy != v1alpha1.Steps {
		b.Initial = cmp.Or(b.Initial, base.Initial)
	}
	if b.Strategy == base.Strategy {
		b.JitterPercent = cmp.Or(b.JitterPercent, base.JitterPercent)
		if b.Max == nil && base.Max != nil {
			b.Max = duration(max(base.Max.Duration, b.Initial.Duration))
		}
	}
	b.JitterPercent = cmp.Or(b.JitterPercent, new(int32(0)))
	switch b.Strategy {
	case v1alpha1.Linear:
		b.Increment = cmp.Or(b.Increment, b.Initial)
	case v1alpha1.Exponential:
		b.MultiplierPercent = cmp.Or(b.MultiplierPercent, new(int32(200)))
	default:
	}
	return b
}

// Backoff is the wait before a category's nth retry, counted from 1. Jitter is between -1 and 1 and moves the
// wait by that share of jitterPercent, never past the cap.
func (p *Policy) Backoff(c v1alpha1.Category, n int, jitter float64) time.Duration {
	b := &p.category(c).Backoff
	earlier := max(n-1, 0)
	var wait float64
	switch b.Strategy {
	case v1alpha1.Steps:
		wait = float64(b.Steps[min(earlier, len(b.Steps)-1)].Duration)
	case v1alpha1.Linear:
		wait = float64(b.Initial.Duration) + float64(earlier)*float64(b.Increment.Duration)
	case v1alpha1.Exponential:
		growth := math.Pow(float64(*b.MultiplierPercent)/100, float64(earlier))
		wait = float64(b.Initial.Duration) * min(growth, math.MaxInt64)
	default:
		wait = float64(b.Initial.Duration)
	}
	limit := float64(longestWait)
	if b.Max != nil {
		limit = float64(b.Max.Duration)
	}
	wait = min(wait, limit) * (1 + jitter*float64(*b.JitterPercent)/100)
	return time.Duration(min(wait, limit)).Round(time.Millisecond)
}

// Jitter returns a random number between -1 and 1.
func Jitter() float64 { return 2*rand.Float64() - 1 }
