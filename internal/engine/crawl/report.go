package crawl

import (
	"fmt"
	"log/slog"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/engine/store/ledger"
	"crawloperator.dev/operator/internal/text/safetext"
)

const (
	// rateWindow is the time over which the rate is measured.
	rateWindow = 10 * time.Second
	maxMessage = 700
)

// reporter follows the crawl from commit to commit.
type reporter struct {
	changed     chan struct{}
	committedAt time.Time
	// headline is what was last announced on changed.
	headline string
	samples  []sample
}

type sample struct {
	at       time.Time
	outcomes int64
}

func newReporter() reporter { return reporter{changed: make(chan struct{}, 1)} }

// workDone reports whether every URL has its outcome. A Secret or ConfigMap that is deleted afterwards does not undo that.
func (c *Crawl) workDone() bool {
	s := c.state
	return s.Unfinished() == 0 && len(s.Sweeps) == 0 && len(c.workers.flights) == 0 &&
		s.SourcesDigest == c.settings.sourcesDigest && (s.WholeListing == s.Listing || s.FailedSources > 0)
}

// crawlActivity is the activity, leaving the bucket aside. With Idle it gives the time of the next work.
func (c *Crawl) crawlActivity(now time.Time) (v1alpha1.Activity, time.Time) {
	s := c.settings
	switch {
	case len(c.workers.flights) > 0 || len(c.state.Sweeps) > 0 && !(s.pastDeadline(now) && c.volume.full):
		return v1alpha1.Working, time.Time{}
	case c.workDone() || c.reachedLimit(0) || s.pastDeadline(now) && (c.state.Unfinished() == 0 || c.volume.full):
		return v1alpha1.Finished, time.Time{}
	case s.Suspend:
		return v1alpha1.Paused, time.Time{}
	case c.halted(now) && !c.stopping || c.frontier.Busy(now) || c.frontier.NetworkLost():
		return v1alpha1.Working, time.Time{}
	}
	due, ok := c.nextDue()
	if s.Deadline != nil && s.Deadline.Time.Before(due) {
		due = s.Deadline.Time
	}
	if !ok || due.Sub(now) <= s.ExitAfterIdle.Duration {
		return v1alpha1.Working, time.Time{}
	}
	return v1alpha1.Idle, due
}

func (c *Crawl) activity(now time.Time) (v1alpha1.Activity, time.Time) {
	activity, due := c.crawlActivity(now)
	if activity == v1alpha1.Working || !c.undelivered(now) || c.reachedLimit(0) && !c.workDone() {
		return activity, due
	}
	if c.settings.Suspend && (c.delivery.err != nil || c.inputs.err != nil) {
		return v1alpha1.Paused, time.Time{}
	}
	return v1alpha1.Working, time.Time{}
}

func (c *Crawl) activityChanged(now time.Time) bool {
	activity, _ := c.activity(now)
	return activity != c.state.Report.Activity
}

// report brings the checkpoint's account of the crawl up to date.
func (c *Crawl) report(now time.Time) {
	r := &c.state.Report
	var due time.Time
	r.Activity, due = c.activity(now)
	r.NextAttemptTime, r.PagesPerMinute, r.Delivered, r.Holds, r.Faults = nil, 0, c.delivered(), nil, nil
	switch r.Activity {
	case v1alpha1.Idle:
		// The API keeps whole seconds, and the next pod must not come early.
		r.NextAttemptTime = &metav1.Time{Time: due.Add(time.Second - 1).Truncate(time.Second)}
	case v1alpha1.Working:
		r.PagesPerMinute, r.Holds = c.reporter.rate(now, c.state.Report.Counts.Done()), c.holds()
	case v1alpha1.Finished:
		if holds := c.holds(); c.settings.pastDeadline(now) && len(holds) > 0 && c.owesWork() {
			r.Faults = []v1alpha1.Notice{{Reason: v1alpha1.FaultDeadlineExceeded, Message: "The deadline passed during a wait. " + holds[0].Message}}
		}
	case v1alpha1.Paused:
	}
}

// owesWork reports whether sources are still unread, or results undelivered.
func (c *Crawl) owesWork() bool {
	return !c.workDone() || c.settings.Crawl.Output.Bucket != nil && !c.delivered()
}

func (c *Crawl) holds() []v1alpha1.Notice {
	var holds []v1alpha1.Notice
	hold := func(reason, message string) {
		holds = append(holds, v1alpha1.Notice{Reason: reason, Message: safetext.Line(message, maxMessage)})
	}
	if err := c.inputs.err; err != nil {
		hold(v1alpha1.HoldInputInvalid, err.Error())
	}
	if err := c.delivery.err; err != nil {
		hold(v1alpha1.HoldBucketUnavailable, fmt.Sprintf(
			"Results cannot be sent to the bucket, so the crawl waits; they are safe on the volume. Check the bucket and its Secret: %v", err))
	}
	if c.volume.full {
		hold(v1alpha1.HoldVolumeFull,
			"The volume is full, so the crawl waits; nothing is lost. Raise storage.size, make room, or send results to a bucket.")
	}
	if c.frontier.NetworkLost() {
		hold(v1alpha1.HoldNetworkLost,
			"No host answers, so only probes go out and no URL spends its retries. Check DNS, egress and the proxies.")
	}
	return holds
}

func (r *reporter) rate(now time.Time, outcomes int64) int64 {
	r.samples = slices.DeleteFunc(append(r.samples, sample{now, outcomes}), func(s sample) bool { return now.Sub(s.at) > rateWindow })
	if n := len(r.samples); n > 2 && now.Sub(r.samples[n-2].at) < commitEvery/2 {
		// A crawl that syncs each request commits far more often than the rate needs.
		r.samples = r.samples[:n-1]
	}
	first := r.samples[0]
	if span := now.Sub(first.at); span >= commitEvery {
		return int64(float64(max(outcomes-first.outcomes, 0)) / span.Minutes())
	}
	return 0
}

// committed signals changed if the commit is news that should not wait.
func (r *reporter) committed(s *ledger.Checkpoint, now time.Time, log *slog.Logger) {
	r.committedAt = now
	var seen []v1alpha1.Category
	for i := range s.Errors {
		if s.Errors[i].Attempts > 0 {
			seen = append(seen, v1alpha1.Categories[i])
		}
	}
	report := &s.Report
	headline := fmt.Sprint(report.Activity, report.NextAttemptTime, report.Holds, seen, s.FailedSources > 0, s.BrokenChains > 0)
	if headline == r.headline {
		return
	}
	r.headline = headline
	log.Info("crawl", "activity", report.Activity, "holds", report.Holds, "categories", seen, "urls", report.Counts.Total)
	select {
	case r.changed <- struct{}{}:
	default:
	}
}
