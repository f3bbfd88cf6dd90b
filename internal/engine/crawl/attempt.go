package crawl

import (
	"slices"
	"time"

	"crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/engine/frontier"
	"crawloperator.dev/operator/internal/engine/store/ledger"
)

func (t *task) attempt() ledger.Attempt {
	return ledger.Attempt{Millis: t.began.UnixMilli(), DurationMillis: t.took.Milliseconds(), Status: t.status(), Rule: t.rule}
}

// noteAttempt adds an attempt to an entry's history and to the run's figures.
func (c *Crawl) noteAttempt(e *ledger.Entry, a ledger.Attempt) {
	e.History = append(e.History, a)
	if a.Cause.Category != "" {
		c.noteError(e, a.Cause, time.Now())
	}
	if e.Source != nil {
		return
	}
	report := &c.state.Report
	report.Counts.Attempts++
	if len(e.History) > 1 {
		report.Retries++
	}
	if report.Latency.Buckets == nil {
		report.Latency.Buckets = make([]int64, len(v1alpha1.LatencyBoundsMillis)+1)
	}
	bucket, _ := slices.BinarySearch(v1alpha1.LatencyBoundsMillis[:], a.DurationMillis)
	report.Latency.Buckets[bucket]++
	report.Latency.SumMillis += a.DurationMillis
}

func (c *Crawl) noteError(e *ledger.Entry, cause frontier.Cause, now time.Time) {
	_, window := c.settings.policy.Alert(cause.Category)
	c.state.Tally(cause.Category).Note(e.URL, cause, now, window)
}
