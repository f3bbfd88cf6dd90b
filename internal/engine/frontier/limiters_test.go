package frontier_test

import (
	"slices"
	"time"
)

// limiter decides on a request that arrives at a time and would take that long. If it refuses, wait is how long until
// it would not.
type limiter func(at, takes time.Duration) (ok bool, wait time.Duration)

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }

// bucket is a token bucket. With a burst of 1 it is a leaky one, as nginx's is.
func bucket(rate func(time.Duration) float64, burst float64) limiter {
	tokens, last := burst, time.Duration(0)
	return func(at, _ time.Duration) (bool, time.Duration) {
		tokens, last = min(tokens+(at-last).Seconds()*rate(at), burst), at
		if tokens < 1-1e-9 {
			return false, seconds((1-tokens)/rate(at)) + time.Microsecond
		}
		tokens--
		return true, 0
	}
}

// window allows so many requests in each fixed window, and can say how many are left.
type window struct {
	rate   func(time.Duration) float64
	length time.Duration
	start  time.Duration
	used   int
}

func (w *window) allowed() int { return max(int(w.rate(w.start)*w.length.Seconds()), 1) }

func (w *window) limit(at, _ time.Duration) (bool, time.Duration) {
	if start := at.Truncate(w.length); start != w.start {
		w.start, w.used = start, 0
	}
	if w.used >= w.allowed() {
		return false, w.start + w.length - at
	}
	w.used++
	return true, 0
}

// held allows so many requests at a time, each of which counts for as long as hold says: a sliding window, or connections.
func held(allowed func(time.Duration) int, hold func(takes time.Duration) time.Duration) limiter {
	var ends []time.Duration
	return func(at, takes time.Duration) (bool, time.Duration) {
		over, _ := slices.BinarySearch(ends, at+1)
		if ends = ends[over:]; len(ends) >= max(allowed(at), 1) {
			return false, ends[0] - at
		}
		i, _ := slices.BinarySearch(ends, at+hold(takes))
		ends = slices.Insert(ends, i, at+hold(takes))
		return true, 0
	}
}
