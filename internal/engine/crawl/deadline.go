package crawl

import (
	"time"

	"crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/engine/failure"
	"crawloperator.dev/operator/internal/engine/frontier"
	"crawloperator.dev/operator/internal/engine/store/ledger"
)

func (s *settings) pastDeadline(now time.Time) bool {
	return s.Deadline != nil && !s.Suspend && !now.Before(s.Deadline.Time)
}

// enforceDeadline interrupts all work once the deadline has passed, and then sweeps up what is unfinished.
func (c *Crawl) enforceDeadline(now time.Time) {
	switch {
	case !c.settings.pastDeadline(now) || c.state.Unfinished() == 0:
	case len(c.workers.flights) > 0:
		c.workers.abort()
	case len(c.state.Sweeps) == 0:
		c.state.Sweeps = append(c.state.Sweeps, ledger.Sweep{Kind: ledger.SweepDeadline})
	}
}

// expire keeps the category that an entry stood failed in, which says why it was not done in time.
func (c *Crawl) expire(e *ledger.Entry) {
	cause := frontier.Cause{Category: e.Cause.Category, Reason: failure.DeadlineExceeded, Detail: "the job's deadline passed"}
	if e.Cause.Reason != "" {
		cause.Detail += " while it waited after " + e.Cause.Reason
	}
	c.end(e, v1alpha1.URLDeadLettered, cause)
}
