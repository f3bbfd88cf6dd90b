package crawl

import (
	"time"

	"crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/engine/store/ledger"
	"crawloperator.dev/operator/internal/engine/web/weburl"
)

// takeRows adds a row and those that came with it.
func (c *Crawl) takeRows(r listedRow) {
	now := time.Now()
	c.takeRow(&r, now)
	for range len(c.workers.rows) {
		r = <-c.workers.rows
		c.takeRow(&r, now)
	}
}

func (c *Crawl) takeRow(r *listedRow, now time.Time) {
	from := r.task.entry
	switch {
	case r.last:
		c.settle(r.task, now)
		return
	case c.err != nil || !c.ledger.InFlight(from):
		return
	case r.Sitemap && r.Bad == nil:
		c.addSitemap(from, r.URL, now)
	default:
		c.list(r, now)
	}
	from.Source.Rows, from.Source.Digest, from.Crashes = r.count, r.digest, 0
	r.task.unsaved, c.state.Life.Progressed = true, true
}

func (c *Crawl) addSitemap(index *ledger.Entry, url weburl.URL, now time.Time) {
	level := index.Source.Level
	if index.Source.Type == ledger.Sitemap {
		level++
	}
	c.addSource(&ledger.Entry{
		URL: url.String(), Seed: seedOf(index), FoundOn: index.URL,
		Source: &ledger.Source{Type: ledger.Sitemap, Index: index.Source.Index, Level: level},
	}, now)
}

// list adds a row's request to the crawl.
func (c *Crawl) list(r *listedRow, now time.Time) {
	if id, redirected, known := c.ledger.Find(r.key); known && !redirected {
		if e := c.ledger.Entry(id); e != nil {
			c.listAgain(e, r, now)
		}
		return
	}
	from := r.task.entry
	e := &ledger.Entry{State: v1alpha1.URLPending}
	c.describe(e, r)
	if r.Bad != nil {
		e.URL, e.Method, e.State, e.FoundOn = r.Raw, ledger.BadLine, v1alpha1.URLDeadLettered, from.URL
		e.Cause = permanent(r.Bad.Reason, from.URL+", "+r.Bad.Detail)
		c.noteError(e, e.Cause, now)
		c.ledger.Add(e, r.key, "")
		return
	}
	e.URL, e.Method, e.Body, e.Appeal = r.URL.String(), r.Method, r.Body, c.state.Appeals
	c.appeal(e, r.URL.Host())
	c.ledger.Add(e, r.key, r.URL.Host())
}

// describe gives an entry all that its row says beside the request's identity.
func (c *Crawl) describe(e *ledger.Entry, r *listedRow) {
	e.Kind, e.Listing, e.Depth, e.Seed, e.Headers, e.Meta = ledger.Listed, c.state.Listing, 0, "", r.Headers, r.Meta
	e.Foreign = false
	if r.Bad != nil {
		return
	}
	e.Paginates = e.Paginates || c.settings.rules.Paginates(r.URL)
	if from := r.task.entry; from.Source.Type == ledger.Sitemap {
		e.FoundOn = from.URL
		e.Foreign = crosses(seedOf(from), r.URL)
	}
}

// listAgain deals with a row whose request is known.
func (c *Crawl) listAgain(e *ledger.Entry, r *listedRow, now time.Time) {
	firstInListing := e.Kind != ledger.Listed || e.Listing != c.state.Listing
	unrecorded := e.Records == 0 && (e.State != v1alpha1.URLSucceeded || e.Kind == ledger.External)
	switch {
	case firstInListing && unrecorded && (e.Kind == ledger.External || !c.ledger.InFlight(e)):
		// Nothing was made of what the entry said before, so the row replaces it.
		c.ledger.DropRows(e)
		c.describe(e, r)
		c.promote(e)
		return
	case firstInListing && (!e.Finished() || e.Records == 0):
		// It may yet be fetched, and must not then pass for a URL that was removed.
		e.Listing = c.state.Listing
		c.ledger.Save(e)
	}
	if r.Bad == nil && (e.Kind == ledger.Listed || r.Meta != nil) {
		c.addRow(e, r.Meta, now)
	}
}
