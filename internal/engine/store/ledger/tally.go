package ledger

import (
	"crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/engine/failure"
)

// Class is a set of entries that can be listed without reading the rest.
type Class uint8

// The classes. An entry that has had no trouble is only in All, and so costs no index writes.
const (
	All Class = iota
	DeadLetters
	Retrying
	// Recovered entries have an answer after at least one failure.
	Recovered
	// BrokenChains are the pages at which pagination stopped short.
	BrokenChains
)

// tally is what an entry adds to the counts and indexes. They change only by the difference between two tallies,
// which is why the counts always add up.
type tally struct {
	state                              v1alpha1.URLState
	category                           v1alpha1.Category
	class                              Class
	source, unmatched, broken, expired bool
	keptBytes                          int64
}

func (e *Entry) tally() tally {
	t := tally{
		state: e.State, category: e.Cause.Category, source: e.Source != nil, keptBytes: e.KeptBytes,
		unmatched: e.Unmatched && e.State == v1alpha1.URLSucceeded,
	}
	switch {
	case e.State == v1alpha1.URLDeadLettered:
		t.class, t.expired = DeadLetters, e.Cause.Reason == failure.DeadlineExceeded
	case e.State == v1alpha1.URLRetrying:
		t.class = Retrying
	case e.Finished() && len(e.History) > 0 && e.History[0].Cause.Category != "":
		t.class = Recovered
	}
	lost := e.State == v1alpha1.URLDeadLettered || e.Chain != 0 && e.Finished() && e.State != v1alpha1.URLSucceeded
	t.broken = e.Loops || e.Paginates && lost
	return t
}

func (l *Ledger) recount(e *Entry, now tally) {
	l.Checkpoint.Changes++
	was := e.counted
	if was == now {
		return
	}
	e.counted = now
	l.Checkpoint.count(&was, -1)
	l.Checkpoint.count(&now, 1)
	if was.class != now.class && was.class != All {
		l.delete(classKeyOf(was.class, e.ID))
	}
	if was.class != now.class && now.class != All {
		l.set(classKeyOf(now.class, e.ID), nil)
	}
	if was.broken != now.broken {
		l.mark(classKeyOf(BrokenChains, e.ID), now.broken)
	}
}

func (c *Checkpoint) count(t *tally, n int64) {
	if t.state == "" {
		return
	}
	add := func(counter *int64, applies bool) {
		if applies {
			*counter += n
		}
	}
	c.KeptBytes += n * t.keptBytes
	add(&c.BrokenChains, t.broken)
	add(&c.Expired, t.expired)
	if t.category != "" {
		add(&c.Tally(t.category).Retrying, t.class == Retrying)
		add(&c.Tally(t.category).DeadLettered, t.class == DeadLetters)
	}
	if t.source {
		add(&c.OpenSources, t.state == v1alpha1.URLPending || t.state == v1alpha1.URLRetrying)
		add(&c.FailedSources, t.class == DeadLetters)
		return
	}
	counts := &c.Report.Counts
	counts.Total += n
	add(&counts.Unmatched, t.unmatched)
	add(&counts.Pending, t.state == v1alpha1.URLPending)
	add(&counts.Retrying, t.state == v1alpha1.URLRetrying)
	add(&counts.Succeeded, t.state == v1alpha1.URLSucceeded)
	add(&counts.Gone, t.state == v1alpha1.URLGone)
	add(&counts.Skipped, t.state == v1alpha1.URLSkipped)
	add(&counts.DeadLettered, t.state == v1alpha1.URLDeadLettered)
}
