package crawl

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"sync"
	"time"

	"crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/engine/failure"
	"crawloperator.dev/operator/internal/engine/retry"
	"crawloperator.dev/operator/internal/engine/store/ledger"
	"crawloperator.dev/operator/internal/engine/store/output"
	"crawloperator.dev/operator/internal/engine/web/extract"
	"crawloperator.dev/operator/internal/engine/web/weburl"
)

// harvest is what a worker made of a response.
type harvest struct {
	// lines holds the page's records, from linePool.
	lines     *[]byte
	records   int
	unmatched bool
	ending    extract.Ending
	links     []link
	next      weburl.URL
	warc      []byte
	// keep is the page, if it could not be parsed.
	keep *ledger.KeptPage
}

var linePool = sync.Pool{New: func() any { return new([]byte) }}

// maxPooledLines keeps a few large pages from filling the pool with large buffers.
const maxPooledLines = 256 << 10

func (h *harvest) release() {
	if h.lines != nil && cap(*h.lines) <= maxPooledLines {
		linePool.Put(h.lines)
	}
}

func (t *task) fetchPage(ctx context.Context) {
	r, f := t.client.Do(ctx, t.request)
	a, f := t.received(ctx, r, f)
	switch {
	case t.interrupted:
		return
	case f != nil:
		t.verdict, t.rule = t.settings.policy.Classify(a, f)
		return
	}
	t.examine(ctx, a, r.Body, t.began)
	if t.kind != pageTask || t.request.HeadOnly || t.verdict != nil && !isParseError(t.verdict.Category) {
		return
	}
	if t.verdict != nil {
		t.harvest.keep = ledger.NewKeptPage(a.URL.String(), a.Status, a.Header, r.Body, t.began)
	}
	if t.settings.Crawl.Output.WARC {
		t.archive()
	}
}

func (t *task) reparse(ctx context.Context) {
	body, err := t.kept.Body()
	if err != nil {
		t.verdict = failure.New(v1alpha1.ParseTransient, "KeptBodyUnreadable", "%v", err)
		return
	}
	url, _ := weburl.Parse(t.kept.URL) // It was fetched, so it parses.
	t.request.URL = url
	t.subject.attempts--
	t.examine(ctx, &retry.Attempt{URL: url, Method: http.MethodGet, Status: t.kept.Status, Header: t.kept.Header}, body, t.kept.FetchedAt)
}

func isParseError(c v1alpha1.Category) bool {
	return c == v1alpha1.ParseTransient || c == v1alpha1.ParseStructural
}

// smallPage is a parsing cost that is not worth queueing for.
const smallPage = 1 << 20

// examine gives the verdict on a whole response, and harvests it.
func (t *task) examine(ctx context.Context, a *retry.Attempt, body []byte, fetchedAt time.Time) {
	a.Page = extract.NewPage(a.URL, a.Header, body, t.settings.Crawl.Request.Charset)
	if cost := min(a.Page.Cost(), t.memory.parsingMax); cost > smallPage {
		// The page is here, and may be the answer to a request that cannot be repeated, so it is seen through.
		_ = t.memory.parsing.Acquire(context.WithoutCancel(ctx), cost)
		defer t.memory.parsing.Release(cost)
	}
	f := a.BuiltIn()
	switch {
	case f != nil || t.kind == canaryTask:
	case a.Redirects():
		f = t.followRedirect(a)
	case a.Status/100 == 2 && !t.request.HeadOnly:
		f = t.parse(a, body, fetchedAt)
	}
	t.verdict, t.rule = t.settings.policy.Classify(a, f)
}

// parse takes a page's records, links and next page. A page whose fields are missing still gives the other two, so
// that one bad selector does not cut the crawl short.
func (t *task) parse(a *retry.Attempt, body []byte, fetchedAt time.Time) *failure.Failure {
	spec, h := &t.settings.Crawl, &t.harvest
	if len(spec.Extract) > 0 || spec.Paginate != nil {
		h.ending = a.Page.Ending()
	}
	f := t.render(a, body, fetchedAt)
	if spec.Follow != nil {
		h.links = t.scopeLinks(t.settings.rules.Links(a.Page))
		// A page whose links could not be read must not pass for one that has none.
		f = cmp.Or(f, a.Page.Unreadable())
	}
	if t.settings.rules.Paginates(a.URL) {
		if broken := t.findNextPage(a.Page); f == nil {
			f = broken
		}
	}
	if f != nil && t.looksUnfinished() && extract.MayBeUnfinished(f.Reason) {
		return failure.New(v1alpha1.ParseTransient, f.Reason, "%s; the page looks unfinished", f.Detail)
	}
	return f
}

func (t *task) looksUnfinished() bool {
	return t.harvest.ending == extract.Cut || t.harvest.ending == extract.Open && !t.subject.omitsClosingTag
}

func (t *task) render(a *retry.Attempt, body []byte, fetchedAt time.Time) *failure.Failure {
	spec, h := &t.settings.Crawl, &t.harvest
	record := output.Record{
		URL: t.subject.url, FinalURL: a.URL.String(), StatusCode: a.Status, FetchedAt: fetchedAt, Run: t.settings.Run,
		Attempts: t.subject.attempts + 1, Meta: t.subject.meta,
	}
	fields := []json.RawMessage{nil}
	if len(spec.Extract) > 0 {
		var matched bool
		var f *failure.Failure
		if fields, matched, f = t.settings.rules.Records(a.Page); f != nil || !matched {
			h.unmatched = f == nil
			return f
		}
	}
	if len(spec.Extract) == 0 || spec.Output.Bodies {
		record.HasBody, record.ContentType = true, a.Header.Get("Content-Type")
		if record.Body, record.BodyIsText = a.Page.Text(); !record.BodyIsText {
			record.Body = body
		}
	}
	h.lines, h.records = linePool.Get().(*[]byte), len(fields) //nolint:forcetypeassert // the pool holds nothing else
	lines := (*h.lines)[:0]
	for _, record.Fields = range fields {
		lines = record.AppendJSON(lines)
		// A page with a thousand items must not be stored a thousand times.
		record.HasBody = false
	}
	*h.lines = lines
	return nil
}

func (t *task) archive() {
	r := t.response
	exchange := output.Exchange{
		URL: t.request.URL.String(), Method: t.request.Method, RequestHeader: r.RequestHeader, RequestBody: t.request.Body,
		Proto: r.Proto, Status: r.Status, Header: r.Header, Body: r.Body, Truncated: r.Partial, Time: t.began,
	}
	var err error
	if t.harvest.warc, err = exchange.AppendWARC(nil); err != nil {
		t.verdict = failure.New(v1alpha1.Permanent, "NotArchivable", "the response cannot be written as WARC: %v", err)
	}
}
