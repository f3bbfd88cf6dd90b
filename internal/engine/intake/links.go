package intake

import (
	"time"

	"crawloperator.dev/operator/internal/engine/admit"
	"crawloperator.dev/operator/internal/engine/store/ledger"
	"crawloperator.dev/operator/internal/engine/web/weburl"
)

// links offers the links of pages.
type links struct {
	door   *door
	recent *recentLinks
	ids    []ledger.ID
}

// offer offers the links that were found on a page, and stores those that a shorter way to the page would affect.
func (l *links) offer(from *ledger.Entry, found []admit.Link, now time.Time) {
	own, rules := from.Target(), &l.door.settings.Admission
	referrer := l.door.referrer(from, from.PageURL())
	canImprove := from.Depth > 0 || !from.Seed(own).Trusts(own)
	if l.ids = l.ids[:0]; l.recent == nil {
		l.recent = new(recentLinks)
	}
	var o admit.Offer
	for i := range found {
		if !referrer.Link(&found[i], &o) {
			continue
		}
		slot := l.recent.slot(o.Key)
		if slot.key != o.Key || !rules.Covers(&slot.summary, &o) {
			id, merged := ledger.ID(0), &o.Provenance
			if e := l.door.offer(&o, now); e != nil {
				id, merged = e.ID, &e.Provenance
			}
			*slot = recentLink{key: o.Key, id: id, summary: rules.Summarize(&o, merged)}
		}
		if canImprove && slot.id != 0 && !slot.summary.CoversForGood(&o) {
			l.ids = append(l.ids, slot.id)
		}
	}
	l.door.ledger.Pages.SetLinks(from, l.ids)
}

// reoffer offers the stored links of a page whose provenance has changed.
func (l *links) reoffer(from *ledger.Entry, now time.Time) {
	l.offerOutside(from, now)
	referrer := l.door.referrer(from, from.PageURL())
	var o admit.Offer
	for _, id := range l.door.ledger.Pages.Links(from) {
		e := l.door.ledger.Entry(id)
		if e == nil {
			continue
		}
		// The job's patterns may have been edited since the page was read.
		if link := admit.LinkTo(e.Target()); l.door.settings.Extract.Follows(link.URL) && referrer.Link(&link, &o) {
			l.door.merge(e, &o, now)
		}
	}
}

// offerOutside offers the URL out of scope that an entry was redirected to, if any, as its link.
func (l *links) offerOutside(from *ledger.Entry, now time.Time) {
	url, err := weburl.Parse(from.Outside)
	var o admit.Offer
	if err == nil && l.door.referrer(from, from.URL).Link(new(admit.LinkTo(url)), &o) {
		l.door.offer(&o, now)
	}
}

// remove forgets an entry, which a link may yet bring back.
func (l *links) remove(e *ledger.Entry) {
	l.door.ledger.Remove(e)
	if l.recent != nil {
		*l.recent.slot(e.Key()) = recentLink{}
	}
}
