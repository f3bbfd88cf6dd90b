package crawl

import (
	"cmp"

	"crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/engine/failure"
	"crawloperator.dev/operator/internal/engine/store/ledger"
	"crawloperator.dev/operator/internal/engine/web/extract"
	"crawloperator.dev/operator/internal/engine/web/weburl"
)

func (t *task) findNextPage(page *extract.Page) *failure.Failure {
	next, ok, f := t.settings.rules.NextPage(page)
	if ok {
		t.harvest.next = next
	}
	// Half a page has no link to the next either. Without a sign that this host closes its pages, a response whose end
	// was marked is taken as whole.
	suspect := t.harvest.ending == extract.Cut || t.subject.closesPages || t.response != nil && !t.response.Delimited
	if f == nil && !ok && t.settings.Crawl.Paginate.CSS != "" && t.looksUnfinished() && suspect {
		return failure.New(v1alpha1.ParseTransient, "PageUnfinished", "the page stops before any link to a next page")
	}
	return f
}

// addNextPage continues a pagination chain, with the same request and rows, and notes if it comes round to itself.
func (c *Crawl) addNextPage(from *ledger.Entry, foundOn string, url weburl.URL) {
	next := &ledger.Entry{
		URL: url.String(), Method: from.Method, Body: from.Body, Headers: from.Headers, Meta: from.Meta,
		Kind: ledger.NextPage, State: v1alpha1.URLPending, Depth: from.Depth, Seed: seedOf(from), FoundOn: foundOn,
		Chain: cmp.Or(from.Chain, from.ID), Paginates: true, Foreign: from.Foreign,
	}
	if from.Hop != nil && from.Hop.AsGet {
		next.Method, next.Body = "", nil
	}
	if from.Next != 0 && !c.replaceNextPage(from, next) {
		return
	}
	id, _, known := c.ledger.Find(next.Key())
	if !known {
		c.ledger.Add(next, next.Key(), url.Host())
		from.Next = next.ID
		rows, _ := c.ledger.Rows(from)
		for _, meta := range rows {
			c.ledger.AddRow(next, meta)
		}
		return
	}
	switch other := c.ledger.Entry(id); {
	case other == nil:
	case id == from.ID, id == next.Chain, other.Chain == next.Chain:
		from.Loops = true
	case other.Chain == 0 && other.Kind != ledger.Listed:
		wasExternal := other.Kind == ledger.External
		from.Next, other.Kind, other.Chain, other.Paginates = id, ledger.NextPage, next.Chain, true
		if wasExternal {
			c.promote(other)
		} else {
			c.ledger.Save(other)
		}
	}
}

// replaceNextPage deals with a page that was fetched again. If it now names another next page, and the chain broke at
// the earlier one, that one goes.
func (c *Crawl) replaceNextPage(from, next *ledger.Entry) bool {
	earlier := c.ledger.Entry(from.Next)
	if earlier == nil {
		return true
	}
	deadEnd := earlier.Finished() && earlier.State != v1alpha1.URLSucceeded && earlier.Next == 0 && earlier.Records == 0
	if !deadEnd || earlier.MayHaveActed || earlier.Kind != ledger.NextPage || earlier.Key() == next.Key() {
		return false
	}
	c.drop(earlier)
	return true
}

// nextPage returns the page that a chain went on to after e, or nil.
func (c *Crawl) nextPage(e *ledger.Entry) *ledger.Entry {
	if e.Next == 0 {
		return nil
	}
	return c.ledger.Entry(e.Next)
}
