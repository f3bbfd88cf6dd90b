package crawl

import (
	"context"
	"log/slog"
	"runtime/debug"
	"time"

	"crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/engine/failure"
	"crawloperator.dev/operator/internal/engine/frontier"
	"crawloperator.dev/operator/internal/engine/retry"
	"crawloperator.dev/operator/internal/engine/store/ledger"
	"crawloperator.dev/operator/internal/engine/web/fetch"
	"crawloperator.dev/operator/internal/engine/web/weburl"
)

type taskKind int

const (
	pageTask taskKind = iota
	// robotsTask fetches the robots.txt that its entry is waiting for.
	robotsTask
	// canaryTask has no entry.
	canaryTask
	sourceTask
	reparseTask
)

// task is one piece of work for a worker.
type task struct {
	// The loop's part, which the worker must not touch.
	turn  frontier.Turn
	entry *ledger.Entry
	host  *ledger.Host
	// unrepeatable and isolated requests go out only once the intent to send them is on disk.
	unrepeatable, isolated bool
	// unsaved is set while a source's position is ahead of the ledger's.
	unsaved bool

	// The worker's inputs.
	kind     taskKind
	settings *settings
	client   Client
	memory   *memory
	request  fetch.Request
	subject  subject
	kept     *ledger.KeptPage
	source   *sourceInput
	// robotsHops and robotsRefusals count the redirects and the 403s that led to this request for a robots.txt.
	robotsHops, robotsRefusals int

	// The worker's results.
	began time.Time
	took  time.Duration
	// response is nil if no request was made.
	response *fetch.Response
	// interrupted is set if the crawl cut the task short.
	interrupted bool
	verdict     *failure.Failure
	rule        string
	// refused is set if the server provably did not act.
	refused    bool
	retryAfter time.Duration
	redirect   weburl.URL
	harvest    harvest
	robotsTxt  []byte
}

// subject is what a worker knows of the entry and its host: a copy, since the loop may change them meanwhile.
type subject struct {
	url, seed string
	meta      []byte
	attempts  int
	via       []uint32
	// omitsClosingTag is set for a host whose pages are whole without one, and closesPages for one seen to write it.
	omitsClosingTag, closesPages bool
	// unresolvedAt is when a host that has never served us was first found not to exist.
	unresolvedAt time.Time
}

// habitPages is how many pages in a row must lack a closing tag before that says nothing about them.
const habitPages = 10

func subjectOf(e *ledger.Entry, h *ledger.Host) subject {
	s := subject{
		url: e.URL, seed: e.Seed, meta: e.Meta, attempts: len(e.History),
		omitsClosingTag: h.OpenEndings >= habitPages, closesPages: h.ClosesPages,
	}
	if e.Hop != nil {
		s.via = e.Hop.Via
	}
	if !h.Health.Served {
		s.unresolvedAt = h.UnresolvedAt
	}
	return s
}

func (t *task) run(ctx context.Context) {
	t.began = time.Now()
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("a page caused a panic", "cause", cause, "stack", string(debug.Stack()))
			t.harvest, t.redirect = harvest{}, weburl.URL{}
			t.verdict = failure.New(v1alpha1.Permanent, failure.FetcherCrashed, "it caused a fault in the fetcher: %v", cause)
		}
	}()
	switch t.kind {
	case pageTask, canaryTask:
		t.fetchPage(ctx)
	case robotsTask:
		t.fetchRobots(ctx)
	case sourceTask:
		t.readSource(ctx)
	case reparseTask:
		t.reparse(ctx)
	}
}

// secondLook is how much later DNS must deny a name again before it is believed.
const secondLook = 300 * time.Millisecond

// received notes how an exchange ended. It returns the attempt for the rules to see, and the failure as they are to
// see it.
func (t *task) received(ctx context.Context, r *fetch.Response, f *failure.Failure) (*retry.Attempt, *failure.Failure) {
	now := time.Now()
	t.response, t.took, t.interrupted = r, now.Sub(t.began), f != nil && ctx.Err() != nil
	a := &retry.Attempt{URL: t.request.URL, Method: t.request.Method, Status: r.Status, Header: r.Header}
	t.refused = a.Refused() || f != nil && f.Unsent
	if r.Status != 0 {
		t.retryAfter = retry.RetryAfter(r.Header, now)
	}
	if first := t.subject.unresolvedAt; f != nil && f.Reason == failure.NoSuchHost && !first.IsZero() && t.began.Sub(first) > secondLook {
		again := *f
		again.Category = v1alpha1.Permanent
		return a, &again
	}
	return a, f
}

func (t *task) status() int {
	if t.response == nil {
		return 0
	}
	return t.response.Status
}
