package crawl

import (
	"context"
	"time"
)

const (
	// commitEvery bounds the work that a kill can cost.
	commitEvery = 500 * time.Millisecond
	// commitAbove bounds the memory that uncommitted changes take, in bytes.
	commitAbove = 4 << 20
	// drainFor is how long requests in flight may take to end when the crawl stops.
	drainFor = 10 * time.Second
	// stepSize bounds the entries that the loop deals with before it looks at its channels again.
	stepSize = 256
)

// Run crawls, and stays ready for edits, until ctx ends. It then lets the requests in flight finish, and commits.
func (c *Crawl) Run(ctx context.Context) error {
	defer close(c.ended)
	c.workers.begin(context.WithoutCancel(ctx))
	defer c.workers.end()
	timer := time.NewTimer(0)
	defer timer.Stop()

	stop := ctx.Done()
	var abortAt <-chan time.Time
	for {
		now := time.Now()
		c.stopping = c.stopping || c.err != nil || ctx.Err() != nil
		if c.stopping && abortAt == nil {
			stop, abortAt = nil, time.After(drainFor)
		}
		wake := c.advance(ctx, now)
		if c.stopping && len(c.workers.flights) == 0 && !c.delivery.busy {
			c.commit(now)
			return c.err
		}
		timer.Reset(wake.Sub(now))
		select {
		case t := <-c.workers.done:
			c.settleAll(t)
		case r := <-c.workers.rows:
			c.takeRows(r)
		case sent := <-c.delivery.done:
			c.settleDelivery(sent, time.Now())
		case e := <-c.edits:
			c.apply(e.settings, time.Now())
			e.done <- c.err
		case <-abortAt:
			c.workers.abort()
		case <-stop:
		case <-timer.C:
		}
	}
}

// advance does all that is due, and returns when more may be.
func (c *Crawl) advance(ctx context.Context, now time.Time) time.Time {
	c.fail(c.ledger.Err())
	if c.err != nil {
		c.stopping = true
		c.workers.abort()
		c.delivery.cancel()
		return now.Add(commitEvery)
	}
	if now.Sub(c.inputs.loadedAt) >= inputsEvery {
		c.loadInputs(now)
	}
	c.enforceDeadline(now)
	c.finishListing()
	more := c.sweep(now)
	c.settleHosts(now)
	if c.halted(now) {
		c.workers.interruptSources()
	} else {
		more = c.dispatch(now) || more
	}
	c.deliver(ctx, now)
	if c.mustCommit(now) {
		c.commit(now)
	}
	c.workers.launchSynced(c.err == nil)

	wake := c.reporter.committedAt.Add(commitEvery)
	if more {
		return now
	}
	if due, ok := c.nextDue(); ok && due.Before(wake) && !c.halted(now) && !c.relisting() && c.hasRoom(now) {
		return due
	}
	return wake
}

// halted reports whether no request may go out, for whatever host.
func (c *Crawl) halted(now time.Time) bool {
	return c.stopping || c.settings.Suspend || c.settings.pastDeadline(now) || c.reachedLimit(0) ||
		c.inputs.err != nil || c.volume.full || c.delivery.err != nil
}

// reachedLimit reports whether the outcomes so far, and that many more, make up Options.Limit.
func (c *Crawl) reachedLimit(more int) bool {
	return c.options.Limit > 0 && c.state.Report.Counts.Done()+int64(more) >= c.options.Limit
}

// nextDue is when a host, in the frontier or parked, next has a request to send.
func (c *Crawl) nextDue() (time.Time, bool) {
	due, ok := c.frontier.Wake()
	if parked, waiting := c.ledger.NextWake(); waiting && c.frontier.Admitting() && (!ok || parked.Before(due)) {
		return parked, true
	}
	return due, ok
}

func (c *Crawl) mustCommit(now time.Time) bool {
	return now.Sub(c.reporter.committedAt) >= commitEvery || c.ledger.Uncommitted() > commitAbove ||
		len(c.workers.unsynced) > 0 || c.isolation.wantsCommit(now, int(c.settings.Concurrency)) || c.activityChanged(now)
}

// commit makes the outcomes, their records and the queues durable together. The logs go first: what they hold past
// the ledger's positions is dropped when they are next opened.
func (c *Crawl) commit(now time.Time) {
	c.volume.check()
	c.settleHosts(now)
	for t := range c.workers.sources {
		if c.ledger.InFlight(t.entry) && t.unsaved {
			t.unsaved = false
			c.ledger.Save(t.entry)
		}
	}
	var err error
	c.state.Records, err = c.records.Sync()
	c.fail(err)
	c.state.WARC, err = c.warc.Sync()
	c.fail(err)
	if c.err != nil {
		return
	}
	c.noteFlights()
	c.report(now)
	c.fail(c.ledger.Commit())
	c.reporter.committed(c.state, now, c.options.Logger)
}
