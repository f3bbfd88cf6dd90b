package readout

import (
	"fmt"
	"time"

	"crawloperator.dev/operator/internal/engine/frontier"
)

// finding says what was concluded about a host's refusals and why, or is empty.
func finding(h *frontier.Health, now time.Time) string {
	switch pace, x := &h.Pace, &h.Pace.Experiment; {
	case h.Quota.Quota.UsedUp() && h.HeldUntil().After(now):
		return "it says that its quota of requests is used up"
	case h.GaveUp.Reason != "" || h.Breaker.Open():
		return ""
	case x.Finding == frontier.Unavoidable && pace.Noise.Share > 0:
		return fmt.Sprintf("it refuses about %.0f%% of requests, and slowing down did not help", max(100*pace.Noise.Share, 1))
	case pace.Base > 0 && x.Finding == frontier.LimitsConnections:
		return "it refused requests that were sent beside others, so fewer go at once"
	case pace.Base > 0 && x.Finding == frontier.LimitsRate && x.From > pace.Rate():
		return fmt.Sprintf("slowing from %s to %s stopped most refusals", perSecond(x.From), perSecond(pace.Rate()))
	case pace.Base > 0:
		return "it refused requests, so the rate was lowered"
	case h.Control.Passes > 0:
		return "it refuses some URLs while it serves others at the same speed, so slowing down would not help"
	}
	return ""
}

func perSecond(rate float64) string {
	if rate >= 10 {
		return fmt.Sprintf("%.0f/s", rate)
	}
	return fmt.Sprintf("%.1f/s", rate)
}
