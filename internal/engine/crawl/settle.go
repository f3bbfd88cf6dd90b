package crawl

import (
	"runtime"
	"time"

	"crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/engine/frontier"
	"crawloperator.dev/operator/internal/engine/retry"
	"crawloperator.dev/operator/internal/engine/store/ledger"
	"crawloperator.dev/operator/internal/engine/web/weburl"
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
		c.catchUpWithEdit(t, now)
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
	c.end(e, state, cause)
}

// end gives an entry its outcome, which shows the next process that this one made progress.
func (c *Crawl) end(e *ledger.Entry, state v1alpha1.URLState, cause frontier.Cause) {
	c.ledger.Finish(e, state, cause)
	c.state.Life.Progressed = true
}
