package intake

import (
	"fmt"
	"slices"
	"time"

	"crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/engine/admit"
	"crawloperator.dev/operator/internal/engine/failure"
	"crawloperator.dev/operator/internal/engine/frontier"
	"crawloperator.dev/operator/internal/engine/schedule"
	"crawloperator.dev/operator/internal/engine/settings"
	"crawloperator.dev/operator/internal/engine/store/ledger"
	"crawloperator.dev/operator/internal/text/safetext"
)

// door is the one way by which a URL enters the ledger. It carries out what admit.Merge decides.
type door struct {
	ledger    *ledger.Ledger
	queue     *schedule.Queue
	settings  *settings.Settings
	unsettled *unsettled
	stale     *staleEntries
	// tooDeepChanged is set if the links past follow.maxDepth are not those that its message was written for.
	tooDeepChanged bool
}

// offer merges an offer, and returns its request's entry. That is nil if follow.maxPages keeps it out.
func (d *door) offer(o *admit.Offer, now time.Time) *ledger.Entry {
	switch id, redirected, known := d.ledger.Find(o.Key); {
	case known && !redirected:
		return d.merge(d.ledger.Entry(id), o, now)
	case known && o.Kind != admit.Listed:
		return d.ledger.Entry(id)
	}
	return d.merge(nil, o, now)
}

// merge is offer for a request whose entry, or nil, is at hand.
func (d *door) merge(e *ledger.Entry, o *admit.Offer, now time.Time) *ledger.Entry {
	var known *admit.Known
	if e != nil {
		known = &admit.Known{Provenance: e.Provenance, Omission: e.Omission, Answer: d.answer(e), Recorded: e.Records > 0}
		known.KeepsHeaders = !d.safeToRefetch(e) && (len(e.History) > 0 || known.Answer == admit.InFlight)
	}
	decision := d.settings.Admission.Merge(known, o, d.ledger.Checkpoint.Report.Counts.Pages())
	switch {
	case decision.OverLimit:
		if !d.reached(v1alpha1.LimitMaxPages) {
			d.noteLimit(v1alpha1.LimitMaxPages, "follow.maxPages", d.settings.Crawl.Follow.MaxPages, o.URL)
		}
		return e
	case e == nil:
		d.tooDeepChanged = d.tooDeepChanged || decision.Omission == admit.TooDeep
		e = d.add(o, &decision)
	default:
		d.tooDeepChanged = d.tooDeepChanged || e.Omission == admit.TooDeep && decision.Changed
		d.update(e, o, &decision, now)
	}
	if e.CarriesRow && e.Kind == admit.NextPage && e.Place.Queue == frontier.Fresh {
		// Other pages' records wait for the end of this chain.
		d.queue.Ready(e, now)
	}
	return e
}

// safeToRefetch leaves aside any Idempotency-Key, which would only bring the same answer again.
func (d *door) safeToRefetch(e *ledger.Entry) bool {
	return e.Method == "" || d.settings.Policy.Repeatable(e.Method)
}

func (d *door) referrer(e *ledger.Entry, page string) *admit.Referrer {
	return d.settings.Admission.Referrer(e.Target(), page, &e.Provenance)
}

func (d *door) answer(e *ledger.Entry) admit.Answer {
	switch {
	case d.ledger.InFlight(e) || e.Hop != nil && !e.Finished():
		return admit.InFlight
	case e.HandedOver() && e.SameAs != 0:
		return admit.HandedOver
	case e.HandedOver() || e.Cause.Reason == failure.RedirectedOutOfScope:
		return admit.PassedOver
	case e.State == v1alpha1.URLSucceeded || e.Finished() && (e.Kind == admit.External || failure.IsParse(e.Cause.Category)):
		return admit.Answered
	}
	return admit.NoPage
}

func (d *door) add(o *admit.Offer, decision *admit.Decision) *ledger.Entry {
	e := &ledger.Entry{Request: o.Request, Provenance: decision.Provenance, Omission: decision.Omission}
	e.State = v1alpha1.URLPending
	if e.Omission != admit.NotOmitted {
		e.State, e.Cause = v1alpha1.URLSkipped, omissionCause(e.Omission)
	}
	if e.Kind == admit.Listed {
		e.Generation = d.ledger.Checkpoint.Generation
		d.queue.ResetHost(o.Target.Host(), e.Generation)
	}
	d.ledger.Add(e, o.Key, o.Target.Host())
	return e
}

func (d *door) update(e *ledger.Entry, o *admit.Offer, decision *admit.Decision, now time.Time) {
	if decision.DropRows {
		d.ledger.Rows.Drop(e)
	}
	newRow := decision.AddRow && d.ledger.Rows.Add(e, o.Meta)
	if !decision.Changed && !newRow {
		return
	}
	// Format 1 stored no links, so such a page can only offer them again by being read again.
	lostLinks := decision.Depth < e.Depth && !e.HasLinks && e.State == v1alpha1.URLSucceeded && d.ledger.Checkpoint.ForgotDeepLinks
	refetch := (decision.Refetch || lostLinks && e.Kind != admit.External) && d.safeToRefetch(e)
	wasOmitted := e.Omission != admit.NotOmitted
	e.Provenance, e.Omission = decision.Provenance, decision.Omission
	if e.Omission != admit.NotOmitted {
		d.omit(e)
		return
	}
	switch {
	case !e.Finished() && !e.HasLinks && e.Next == 0 && e.Outside == "":
		// Its answer will find it as it now is.
	case decision.Reoffer:
		d.stale.add(e)
	case newRow && d.unsettled.sources():
		e.Deferred = true
	case newRow:
		d.stale.addRow(e, o.Meta)
	}
	if refetch || wasOmitted {
		// If it is in flight, that answer is no longer wanted.
		d.queue.Reopen(e, now)
	} else {
		d.ledger.Save(e)
	}
}

func (d *door) omit(e *ledger.Entry) {
	d.ledger.Pages.Drop(e)
	d.ledger.Rows.DropDeferred(e)
	e.Hop, e.Stale, e.Deferred = nil, false, false
	d.ledger.Finish(e, v1alpha1.URLSkipped, omissionCause(e.Omission))
}

func omissionCause(o admit.Omission) failure.Cause {
	if o == admit.TooDeep {
		return failure.Cause{Reason: v1alpha1.LimitMaxDepth}
	}
	return failure.Cause{Reason: failure.AlreadyRecorded}
}

func (d *door) reached(limit string) bool {
	return slices.ContainsFunc(d.ledger.Checkpoint.Report.Limits, func(n v1alpha1.Notice) bool { return n.Reason == limit })
}

// maxExample bounds the URL in a limit's message.
const maxExample = 350

func (d *door) noteLimit(reason, field string, limit int64, example string) {
	limits := &d.ledger.Checkpoint.Report.Limits
	*limits = append(*limits, v1alpha1.Notice{Reason: reason, Message: fmt.Sprintf(
		"Links past %s (%d) were not followed, such as %s. To crawl them, raise it and start a new run.",
		field, limit, safetext.Line(example, maxExample))})
}

// noteDepthLimit names a link that is still too deep, if there is one.
func (d *door) noteDepthLimit() {
	if !d.tooDeepChanged || d.ledger.Checkpoint.ForgotDeepLinks {
		return
	}
	d.tooDeepChanged = false
	limits := &d.ledger.Checkpoint.Report.Limits
	*limits = slices.DeleteFunc(*limits, func(n v1alpha1.Notice) bool { return n.Reason == v1alpha1.LimitMaxDepth })
	for e := range d.ledger.Entries(ledger.TooDeep, 0) {
		if follow := d.settings.Crawl.Follow; follow != nil {
			d.noteLimit(v1alpha1.LimitMaxDepth, "follow.maxDepth", int64(*follow.MaxDepth), e.URL)
		}
		return
	}
}
