package crawl

import (
	"net/http"
	"runtime"
	"slices"
	"time"

	"crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/extract"
	"crawloperator.dev/operator/internal/failure"
	"crawloperator.dev/operator/internal/frontier"
	"crawloperator.dev/operator/internal/ledger"
	"crawloperator.dev/operator/internal/retry"
	"crawloperator.dev/operator/internal/weburl"
)

// settleAll settles a task and those that came back with it. It first lets the workers that are ready finish. On one
// core each page would otherwise pass through every stage alone, and find the processor's caches cold in each.
func (c *Crawl) settleAll(t *task) {
	runtime.Gosched()
	c.settle(t, time.Now())
	for range len(c.workers.done) {
		if c.ledger.Uncommitted() > commitAbove {
			return
		}
		c.settle(<-c.workers.done, time.Now())
	}
}

// settle writes down what came of a task.
func (c *Crawl) settle(t *task, now time.Time) {
	c.workers.remove(t)
	defer t.release()
	if c.err != nil {
		return
	}
	c.ledger.Touch(t.host)
	c.isolation.settled(t)
	switch {
	case t.kind == canaryTask && !t.interrupted:
		c.takeActions(t)
		c.refund(c.tellFrontier(t, &frontier.Result{}, now).Refunds, now)
	case t.entry == nil || !c.ledger.InFlight(t.entry):
		// An edit has removed the source that it was reading.
		c.frontier.Release(&t.turn, now)
	case t.interrupted && t.unrepeatable && !t.refused:
		c.frontier.Release(&t.turn, now)
		c.outcomeUnknown(t.entry, now)
	case t.interrupted, !t.unrepeatable && !c.volume.take(t.size()):
		c.frontier.Release(&t.turn, now)
		c.putBack(t.entry, now)
	case t.kind == reparseTask:
		c.frontier.Release(&t.turn, now)
		c.settleReparse(t, now)
	case t.verdict != nil:
		c.settleFailure(t, now)
	case t.kind == robotsTask && t.redirect != weburl.URL{}:
		c.followRobots(t, now)
	case t.doubtsRobots():
		c.askRobotsByAnotherExit(t)
	default:
		c.tellFrontier(t, &frontier.Result{}, now)
		c.settleAnswer(t, now)
	}
}

func (t *task) release() {
	t.harvest.release()
	if t.response != nil {
		t.response.Release()
	}
}

// size is about how many bytes settling the task writes.
func (t *task) size() int64 {
	n := len(t.harvest.warc)
	if t.harvest.lines != nil {
		n += len(*t.harvest.lines)
	}
	if t.harvest.keep != nil {
		n += len(t.harvest.keep.Packed)
	}
	return int64(n)
}

// tellFrontier completes a result with what the task says of its host, and reports it.
func (c *Crawl) tellFrontier(t *task, r *frontier.Result, now time.Time) frontier.Ruling {
	if t.response == nil {
		c.frontier.Release(&t.turn, now)
		return frontier.Ruling{}
	}
	h := t.host
	r.Failure, r.Responded, r.SentAt = t.verdict, t.status() != 0 || t.verdict == nil, t.response.SentAt
	if t.verdict != nil {
		r.RetryAfter = t.retryAfter
		if name := t.request.URL.Host(); name != h.Name && t.retryAfter > 0 {
			// Only a hop to a robots.txt goes to another host than the turn's.
			other := c.ledger.Host(name)
			other.Health.StayAway(now.Add(t.retryAfter))
			c.ledger.Touch(other)
		}
		if t.verdict.Reason == failure.NoSuchHost && h.UnresolvedAt.IsZero() {
			h.UnresolvedAt = now
		}
	}
	if t.status()/100 == 2 && (t.verdict == nil || isParseError(t.verdict.Category)) && t.kind != robotsTask && t.kind != sourceTask {
		r.Served = true
		t.client.Served(t.request.URL, t.response)
		if t.request.Method == http.MethodGet && t.request.Body == nil {
			r.Canary, h.CanaryHeaders, h.ForeignCanary = t.request.URL.String(), t.request.Headers, t.request.CrossOrigin
		}
	}
	switch t.harvest.ending {
	case extract.Closed:
		h.OpenEndings, h.ClosesPages = 0, true
	case extract.Open:
		h.OpenEndings = min(h.OpenEndings+1, habitPages)
	default:
	}
	ruling := c.frontier.Report(&t.turn, r, now)
	if ruling.NewRound {
		c.state.Report.Requeues++
	}
	return ruling
}

// settleAnswer deals with a task that did not fail.
func (c *Crawl) settleAnswer(t *task, now time.Time) {
	e, page := t.entry, t.request.URL
	c.write(c.warc, t.harvest.warc)
	switch {
	case t.kind == robotsTask:
		c.storeRobots(t, now)
		c.putBack(e, now)
	case t.redirect != weburl.URL{}:
		c.queueHop(t, now)
	case t.kind == sourceTask:
		c.settleSource(t, now)
	case retry.Gone(t.status()):
		c.finish(t, v1alpha1.URLGone, frontier.Cause{Reason: retry.StatusReason(t.status())}, page)
	case t.request.HeadOnly && e.Kind != ledger.External:
		// It came into the crawl while it was being checked.
		c.putBack(e, now)
	case c.isDuplicate(e, page):
		c.finish(t, v1alpha1.URLSkipped, alreadyRecorded, page)
	default:
		c.record(t)
		c.spread(t)
		c.finish(t, v1alpha1.URLSucceeded, frontier.Cause{}, page)
	}
}

// finish gives a task's entry an outcome other than dead letter.
func (c *Crawl) finish(t *task, state v1alpha1.URLState, cause frontier.Cause, endedAt weburl.URL) {
	e := t.entry
	if t.kind != reparseTask {
		c.noteAttempt(e, t.attempt())
	}
	if e.FinalURL = endedAt.String(); e.FinalURL == e.URL {
		e.FinalURL = ""
	}
	e.Hop, e.Budget, e.Avoid, e.MayHaveActed = nil, retry.Budget{}, 0, false
	c.ledger.DropPage(e)
	c.ledger.Finish(e, state, cause)
	c.state.Life.Progressed = true
}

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
