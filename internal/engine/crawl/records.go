package crawl

import (
	"bytes"
	"time"

	"crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/engine/store/ledger"
	"crawloperator.dev/operator/internal/engine/store/output"
)

func (c *Crawl) write(log *output.Log, p []byte) {
	if len(p) > 0 {
		c.fail(log.Append(p))
	}
}

func (c *Crawl) writeRecords(lines []byte) {
	c.write(c.records, lines)
	c.state.Report.Counts.Records += int64(bytes.Count(lines, []byte{'\n'}))
}

// record writes a page's records, once for each row that lists it.
func (c *Crawl) record(t *task) {
	e, h := t.entry, &t.harvest
	e.Unmatched = h.unmatched
	if h.records == 0 {
		return
	}
	lines, counts := *h.lines, &c.state.Report.Counts
	before := counts.Records
	// An entry that has records was fetched again only for a row that came later.
	if e.Records == 0 {
		c.writeRecords(lines)
	}
	e.Records = h.records
	c.recordRows(e, lines)
	if c.predatesExtractEdit(t) {
		counts.RecordsBeforeEdit += counts.Records - before
	}
	if e.Kind == ledger.Link {
		return
	}
	if !c.repeatable(e.Method, e) {
		c.ledger.KeepLines(e, lines, true)
	} else if e.Meta != nil && c.state.OpenSources > 0 {
		c.ledger.KeepLines(e, lines, false)
	}
}

func (c *Crawl) recordRows(e *ledger.Entry, lines []byte) {
	_, unrecorded := c.ledger.Rows(e)
	for _, meta := range unrecorded {
		c.recordRow(e, lines, meta)
	}
}

func (c *Crawl) recordRow(e *ledger.Entry, lines, meta []byte) {
	c.writeRecords(output.WithMeta(nil, lines, meta))
	c.ledger.RowRecorded(e, meta)
}

// addRow deals with a row that repeats a known request, and so also the pages that were paginated from it. If a
// page's records are no longer at hand, as for a row that an edit adds, the page is fetched again.
func (c *Crawl) addRow(e *ledger.Entry, meta []byte, now time.Time) {
	for ; e != nil && c.ledger.AddRow(e, meta); e = c.nextPage(e) {
		if e.State != v1alpha1.URLSucceeded || e.Records == 0 {
			continue
		}
		if lines := c.ledger.Lines(e); lines != nil {
			c.recordRow(e, lines, meta)
		} else if c.repeatable(e.Method, e) {
			c.revive(e, now)
		}
	}
}
