package crawl

import (
	"time"

	"crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/frontier"
	"crawloperator.dev/operator/internal/ledger"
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

// queueReparse gives an entry that stands failed in parsing another chance with the present selectors: from its kept
// page, or else by fetching it again.
func (c *Crawl) queueReparse(e *ledger.Entry, now time.Time) {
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

func (c *Crawl) settleReparse(t *task, now time.Time) {
	e := t.entry
	switch {
	case t.verdict == nil:
		e.History[len(e.History)-1].Next = "recovered from the kept body"
		c.settleAnswer(t, now)
	case t.settings.extractDigest != c.settings.extractDigest:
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
