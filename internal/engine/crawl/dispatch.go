package crawl

import (
	"cmp"
	"net/http"
	"time"

	"crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/engine/frontier"
	"crawloperator.dev/operator/internal/engine/store/ledger"
	"crawloperator.dev/operator/internal/engine/web/fetch"
	"crawloperator.dev/operator/internal/engine/web/weburl"
)

// dispatch turns what is due into tasks. It reports whether it stopped with more to do.
func (c *Crawl) dispatch(now time.Time) bool {
	for range stepSize {
		if !c.hasRoom(now) || c.ledger.Err() != nil {
			return false
		}
		if c.relisting() {
			return c.dispatchLocal(now)
		}
		if len(c.admitted) < int(c.settings.Concurrency) && c.admitHost(now) {
			continue
		}
		if turn, ok := c.frontier.Next(now); ok {
			c.takeTurn(turn, now)
		} else if !c.admitHost(now) {
			return false
		}
	}
	return true
}

func (c *Crawl) hasRoom(now time.Time) bool {
	flights := len(c.workers.flights)
	if c.isolation.active(now) {
		return flights == 0
	}
	return flights < int(c.settings.Concurrency) && !c.reachedLimit(flights-len(c.workers.sources))
}

// dispatchLocal starts the next piece of work that sends nothing to a site, whatever the other hosts have due.
func (c *Crawl) dispatchLocal(now time.Time) bool {
	h := c.ledger.Host("")
	if h.Backlog.Ready == 0 {
		return false
	}
	c.takeTurn(frontier.Turn{Host: &h.Host, Lane: frontier.Ready}, now)
	return true
}

func (c *Crawl) takeTurn(turn frontier.Turn, now time.Time) {
	h := c.ledger.Host(turn.Host.Name)
	c.ledger.Touch(h)
	defer c.settleHosts(now)
	if turn.Lane == frontier.Abandon {
		c.abandon(h)
		return
	}
	t := &task{turn: turn, host: h, settings: c.settings, client: c.inputs.client, memory: &c.memory}
	if turn.Lane == frontier.Canary {
		url, _ := weburl.Parse(h.Health.Canary) // It was fetched, so it parses.
		t.kind = canaryTask
		t.request = fetch.Request{URL: url, Method: http.MethodGet, Headers: h.CanaryHeaders, CrossOrigin: h.ForeignCanary, HeadOnly: true}
	} else if t.entry = c.ledger.Take(h, turn.Lane, turn.Spot); t.entry == nil || !c.prepare(t, now) {
		return
	}
	t.isolated = c.isolation.active(now)
	c.frontier.Start(&t.turn, now)
	c.workers.add(t)
}

// prepare fills in a task for its entry. It reports false if it has dealt with the entry and nothing need be sent.
func (c *Crawl) prepare(t *task, now time.Time) bool {
	e := t.entry
	t.subject = subjectOf(e, t.host)
	if t.host.Name != "" {
		t.request = requestFor(e)
	}
	switch {
	case e.Source != nil:
		c.prepareSource(t)
	case t.host.Name == "":
		t.kind, t.kept = reparseTask, c.ledger.Page(e)
		t.subject.omitsClosingTag = e.Cause.Category == v1alpha1.ParseStructural
	case c.unlisted(e):
		c.drop(e)
		return false
	default:
		t.kind = pageTask
		if !c.checkRobots(t, now) {
			return false
		}
		t.unrepeatable = t.kind == pageTask && !c.repeatable(t.request.Method, e)
	}
	return true
}

func (c *Crawl) repeatable(method string, e *ledger.Entry) bool {
	return c.settings.policy.Repeatable(cmp.Or(method, http.MethodGet), e.Headers, c.settings.Crawl.Request.Headers)
}

// requestFor is an entry's next request: its own, or the one that a redirect has led to.
func requestFor(e *ledger.Entry) fetch.Request {
	url, _ := weburl.Parse(e.URL) // An entry with a bad URL is never queued.
	r := fetch.Request{
		URL: url, Method: cmp.Or(e.Method, http.MethodGet), Headers: e.Headers, Body: e.Body,
		Avoid: fetch.Exit(e.Avoid), HeadOnly: e.Kind == ledger.External,
	}
	own := e.Seed
	if hop := e.Hop; hop != nil {
		own = cmp.Or(own, url.Origin())
		r.URL, _ = weburl.Parse(hop.URL)
		r.Prefer = fetch.Exit(hop.Exit)
		if hop.AsGet {
			r.Method, r.Body = http.MethodGet, nil
		}
	}
	r.CrossOrigin = e.Foreign || own != "" && crosses(own, r.URL)
	return r
}

// crosses reports whether a URL lies outside an origin that the user named, and so gets none of their sensitive
// headers. The step up to https does not count.
func crosses(origin string, to weburl.URL) bool {
	return origin != to.Origin() && (origin != "http://"+to.Host() || to.Origin() != "https://"+to.Host())
}

// hostOf is the host that an entry's next request goes to.
func hostOf(e *ledger.Entry) string {
	if e.Source != nil && !isRemote(e.Source) {
		return ""
	}
	return requestFor(e).URL.Host()
}

// putBack returns an entry whose attempt did not take place.
func (c *Crawl) putBack(e *ledger.Entry, now time.Time) {
	c.ledger.Queue(e, e.Place.Host, frontier.Ready, now)
}

// abandon makes dead letters of some of the URLs of a host that was given up on.
func (c *Crawl) abandon(h *ledger.Host) {
	for range min(h.Backlog.Len(), stepSize/16) {
		lane := frontier.Fresh
		if h.Backlog.Ready > 0 {
			lane = frontier.Ready
		} else if h.Backlog.Retries > 0 {
			lane = frontier.Retry
		}
		if e := c.ledger.Take(h, lane, 0); e != nil {
			c.end(e, v1alpha1.URLDeadLettered, h.Health.GaveUp)
		}
	}
}
