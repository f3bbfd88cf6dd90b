package intake

import (
	"time"

	"crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/engine/admit"
	"crawloperator.dev/operator/internal/engine/store/ledger"
	"crawloperator.dev/operator/internal/engine/web/weburl"
)

// chains offers the request that takes over from a page with its depth, headers and rows: the next page, or the page
// that it redirects to.
type chains struct {
	door  *door
	links *links
}

func (c *chains) referrer(e *ledger.Entry) *admit.Referrer {
	return c.door.settings.Admission.Referrer(e.Target(), e.PageURL(), &e.Provenance)
}

// pass makes the offer for each of an entry's rows. Rows stop at a listed page, so while the sources are read it makes
// one without a row, and defers the entry.
func (c *chains) pass(from *ledger.Entry, offerFor func(meta []byte) admit.Offer, now time.Time) *ledger.Entry {
	if (from.Meta != nil || from.MoreRows) && c.door.unsettled.sources() {
		from.Deferred = true
		return c.door.offer(new(offerFor(nil)), now)
	}
	to := c.door.offer(new(offerFor(from.Meta)), now)
	for _, row := range c.door.ledger.FurtherRows(from) {
		to = c.door.offer(new(offerFor(row.Meta)), now)
	}
	return to
}

// passOn repeats the offer that an entry has made before, if any.
func (c *chains) passOn(from *ledger.Entry, now time.Time) {
	id := successor(from)
	if id == 0 {
		return
	}
	if to := c.door.ledger.Entry(id); to != nil && from.HandedOver() {
		c.passToTarget(from, to.Target(), now)
	} else if to != nil {
		c.passToNext(from, to.Request, to.Target(), now)
	}
}

func (c *chains) passToNext(from *ledger.Entry, next admit.Request, url weburl.URL, now time.Time) *ledger.Entry {
	referrer := c.referrer(from)
	return c.pass(from, func(meta []byte) admit.Offer { return referrer.NextPage(next, url, meta) }, now)
}

func (c *chains) passToTarget(from *ledger.Entry, url weburl.URL, now time.Time) *ledger.Entry {
	referrer := c.referrer(from)
	return c.pass(from, func(meta []byte) admit.Offer { return referrer.Redirect(url, meta) }, now)
}

// nextPage continues a chain with the same method and body. The URL is zero if the page names no next one.
func (c *chains) nextPage(from *ledger.Entry, url weburl.URL, now time.Time) {
	next := admit.Request{URL: url.String(), Method: from.Method, Body: from.Body}
	if from.Hop != nil && from.Hop.AsGet {
		next.Method, next.Body = "", nil
	}
	if next.URL == "" || from.Next != 0 && !c.removeDeadEnd(from.Next, next.Key()) {
		c.passOn(from, now)
	} else if to := c.passToNext(from, next, url, now); to != nil {
		from.Next = to.ID
		c.checkLoop(from, to)
	}
}

// removeDeadEnd is for a page that was fetched again and names a next page. If the chain broke at the one that it
// named before, and this is another, it removes the earlier one. It reports whether that is gone.
func (c *chains) removeDeadEnd(id ledger.ID, replacement admit.Key) bool {
	e := c.door.ledger.Entry(id)
	if e == nil {
		return true
	}
	deadEnd := e.Finished() && e.State != v1alpha1.URLSucceeded && successor(e) == 0 && e.Records == 0
	if !deadEnd || e.MayHaveActed || e.Kind != admit.NextPage || e.Key() == replacement {
		return false
	}
	c.links.remove(e)
	return true
}

// handOver offers the page that a GET was redirected to, and returns its entry. It returns nil if the GET records the
// page itself.
func (c *chains) handOver(from *ledger.Entry, page weburl.URL, now time.Time) *ledger.Entry {
	if page.String() == from.URL || from.Method != "" || from.Records > 0 || !c.referrer(from).HandsOver(page) {
		return nil
	}
	to := c.passToTarget(from, page, now)
	if to == nil || to == from {
		return nil
	}
	from.SameAs = to.ID
	c.checkLoop(from, to)
	return to
}

// listedRedirect tells the page that a listed URL was redirected to that it has its records.
func (c *chains) listedRedirect(from *ledger.Entry, page weburl.URL, now time.Time) {
	if page.String() == from.URL || from.Method != "" && (from.Hop == nil || !from.Hop.AsGet) {
		return
	}
	o, ok := c.referrer(from).ListedRedirect(page)
	if !ok {
		return
	}
	if to := c.door.offer(&o, now); to != nil && to.Omission == admit.Duplicate && to.SameAs != from.ID {
		to.SameAs = from.ID
		c.checkLoop(to, from)
		c.door.ledger.Save(to)
	}
}

// successor is where a chain goes on from an entry, or 0.
func successor(e *ledger.Entry) ledger.ID {
	if e.HandedOver() || e.Omission == admit.Duplicate {
		return e.SameAs
	}
	return e.Next
}

// checkLoop marks an entry whose new successor leads back to it. Pieces of a chain are found in any order, so it walks
// along the successors, unless nothing leads to the entry at all.
func (c *chains) checkLoop(from, to *ledger.Entry) {
	if !from.Continues && from.Kind != admit.NextPage {
		return
	}
	walked := map[ledger.ID]bool{}
	for e := to; e != nil && !e.Loops && !walked[e.ID]; e = c.door.ledger.Entry(successor(e)) {
		walked[e.ID], from.Loops = true, from.Loops || e.ID == from.ID
		if from.Loops || successor(e) == 0 {
			return
		}
	}
}
