package crawl

import (
	"cmp"
	"time"

	"crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/engine/frontier"
	"crawloperator.dev/operator/internal/engine/store/ledger"
	"crawloperator.dev/operator/internal/engine/web/weburl"
)

// keepUnparsed takes what it can from a page that could not be parsed, and keeps the page while there is room.
func (c *Crawl) keepUnparsed(t *task) {
	c.write(c.warc, t.harvest.warc)
	c.spread(t)
	e, page := t.entry, t.harvest.keep
	// A third of what is free is a quarter of the room that results and earlier runs leave.
	if page != nil && c.state.KeptBytes-e.KeptBytes+int64(len(page.Packed)) <= c.volume.free/3 {
		c.ledger.KeepPage(e, page)
	} else {
		c.ledger.DropPage(e)
	}
}

// extractEdited starts the search for pages that the new rules may get records from.
func (c *Crawl) extractEdited() {
	counts := &c.state.Report.Counts
	counts.RecordsBeforeEdit = counts.Records
	c.state.Appeals++
	classes := []ledger.Class{ledger.Retrying, ledger.DeadLetters}
	if counts.Unmatched > 0 {
		classes = []ledger.Class{ledger.All}
	}
	for _, class := range classes {
		c.state.Sweeps = append(c.state.Sweeps, ledger.Sweep{Kind: ledger.SweepReparse, Over: class})
	}
}

// newlyMatches reports whether a page that no urlPattern matched should be fetched again, since one now does.
func (c *Crawl) newlyMatches(e *ledger.Entry) bool {
	if e.State != v1alpha1.URLSucceeded || !e.Unmatched || c.unlisted(e) || !c.repeatable(e.Method, e) {
		return false
	}
	url, _ := weburl.Parse(cmp.Or(e.FinalURL, e.URL)) // It was fetched, so it parses.
	return c.settings.rules.Extracts(url)
}

// queueReparse gives an entry that the earlier rules failed on or passed over another chance with the present ones:
// from its kept page, or else by fetching it again.
func (c *Crawl) queueReparse(e *ledger.Entry, now time.Time) {
	if c.newlyMatches(e) {
		c.revive(e, now)
		return
	}
	if !isParseError(e.Cause.Category) || e.Source != nil {
		return
	}
	if e.KeptBytes > 0 {
		e.State = v1alpha1.URLRetrying
		c.ledger.Queue(e, "", frontier.Ready, now)
	} else if e.Finished() && !e.MayHaveActed {
		c.revive(e, now)
	}
}

func (c *Crawl) predatesExtractEdit(t *task) bool {
	return t.settings.extractDigest != c.settings.extractDigest
}

// catchUpWithEdit does for a task that was in flight during an edit what the sweep could not.
func (c *Crawl) catchUpWithEdit(t *task, now time.Time) {
	if c.predatesExtractEdit(t) {
		c.queueReparse(t.entry, now)
	}
}

func (c *Crawl) settleReparse(t *task, now time.Time) {
	e := t.entry
	switch {
	case t.verdict == nil:
		e.History[len(e.History)-1].Next = "recovered from the kept body"
		c.settleAnswer(t, now)
	case c.predatesExtractEdit(t):
		c.putBack(e, now)
	case t.verdict.Category != v1alpha1.ParseStructural && !e.MayHaveActed:
		// No selector can mend half a page.
		c.ledger.Queue(e, hostOf(e), frontier.Retry, now)
	default:
		c.spread(t)
		cause := t.cause()
		tally := c.state.Tally(cause.Category)
		tally.LastURL, tally.LastReason, tally.LastDetail = e.URL, cause.Reason, cause.Detail
		c.end(e, v1alpha1.URLDeadLettered, cause)
	}
}
