package crawl

import (
	"context"
	"io"
	"net/http"
	"strings"
	"time"

	"crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/engine/failure"
	"crawloperator.dev/operator/internal/engine/frontier"
	"crawloperator.dev/operator/internal/engine/retry"
	"crawloperator.dev/operator/internal/engine/store/ledger"
	"crawloperator.dev/operator/internal/engine/web/fetch"
	"crawloperator.dev/operator/internal/engine/web/robots"
)

const (
	// robotsLifetime and maxRobotsRedirects are RFC 9309's.
	robotsLifetime     = 24 * time.Hour
	maxRobotsRedirects = 5
	// maxRobotsRefusals is how many further exits are tried before a 403 is believed.
	maxRobotsRefusals = 2
	// robotsCacheSize bounds the parsed rules in memory, in bytes of their files.
	robotsCacheSize = 8 << 20
	robotsOverhead  = 512
)

var forbiddenByRobots = frontier.Cause{Reason: "RobotsTxt"}

// robotsCache holds parsed rules by origin. The ledger has the files, so it can be emptied at any time.
type robotsCache struct {
	byOrigin  map[string]knownRobots
	size      int
	userAgent string
}

type knownRobots struct {
	rules       *robots.Rules
	fetchedAt   time.Time
	provisional bool
}

// robotsRules returns an origin's rules, or nil if its robots.txt must be fetched.
func (c *Crawl) robotsRules(origin string, h *ledger.Host, now time.Time) *robots.Rules {
	cache, userAgent := &c.robots, c.settings.Crawl.Request.UserAgent
	if cache.size > robotsCacheSize || cache.userAgent != userAgent {
		*cache = robotsCache{byOrigin: map[string]knownRobots{}, userAgent: userAgent}
	}
	known, ok := cache.byOrigin[origin]
	if !ok {
		file := c.ledger.Robots(origin)
		if file == nil {
			return nil
		}
		known = knownRobots{rules: robots.Parse(file.Body, userAgent), fetchedAt: file.FetchedAt, provisional: file.Provisional}
		cache.byOrigin[strings.Clone(origin)] = known
		cache.size += len(file.Body) + robotsOverhead
	}
	if now.Sub(known.fetchedAt) > robotsLifetime || known.provisional && h.Health.Served {
		return nil
	}
	return known.rules
}

// checkRobots turns a task into the fetch of robots.txt if that comes first. If the rules forbid the page it skips
// the entry and reports false.
func (c *Crawl) checkRobots(t *task, now time.Time) bool {
	if c.settings.Crawl.Politeness.RobotsTxt == v1alpha1.IgnoreRobots {
		t.host.Health.CrawlDelay = 0
		return true
	}
	page := t.request.URL
	rules := c.robotsRules(page.Origin(), t.host, now)
	if rules == nil {
		url, _ := page.Resolve("/robots.txt") // Any URL takes an absolute path.
		t.kind, t.turn.Alone = robotsTask, true
		t.request = fetch.Request{URL: url, Method: http.MethodGet, Avoid: t.request.Avoid, CrossOrigin: t.request.CrossOrigin}
		return true
	}
	t.host.Health.CrawlDelay = rules.CrawlDelay()
	if rules.Allows(page.RequestURI()) {
		return true
	}
	e := t.entry
	if e.Hop != nil {
		e.FinalURL, e.Hop = e.Hop.URL, nil
	}
	c.ledger.DropPage(e)
	c.end(e, v1alpha1.URLSkipped, forbiddenByRobots)
	return false
}

func (c *Crawl) storeRobots(t *task, now time.Time) {
	origin := requestFor(t.entry).URL.Origin()
	provisional := t.status() == http.StatusUnauthorized && t.authenticated() && !t.host.Health.Served
	c.ledger.SetRobots(origin, &ledger.Robots{Body: t.robotsTxt, FetchedAt: now, Provisional: provisional})
	delete(c.robots.byOrigin, origin)
	if rules := c.robotsRules(origin, t.host, now); rules != nil {
		t.host.Health.CrawlDelay = rules.CrawlDelay()
	}
}

// fetchRobots leaves the file in robotsTxt, or nothing if the site has none. The user's rules are not applied, since
// they were written for pages.
func (t *task) fetchRobots(ctx context.Context) {
	r, body, f := t.client.Stream(ctx, t.request)
	if body != nil {
		defer body.Close()
		var err error
		if t.robotsTxt, err = readRobots(body); err != nil {
			t.robotsTxt, f = nil, asFailure(err)
		}
	}
	a, f := t.received(ctx, r, f)
	if f == nil && a.Redirects() && t.robotsHops < maxRobotsRedirects {
		t.redirect, _ = a.URL.Resolve(a.Header.Get("Location")) // One that leads nowhere means that there is no file.
	}
	t.verdict = robotsVerdict(a, f, t.robotsHops)
}

// readRobots reads one byte more than counts, which shows the parser that the last line may be cut.
func readRobots(body io.Reader) ([]byte, error) {
	return io.ReadAll(io.LimitReader(body, robots.MaxSize+1))
}

// followRobots sends the next hop within the same turn, so that the origin's other URLs go on waiting for it. If the
// hop's host has asked us to stay away, the origin waits as long.
func (c *Crawl) followRobots(t *task, now time.Time) {
	to := t.redirect
	if wait := c.ledger.Host(to.Host()).Health.AskedUntil.Sub(now); wait > 0 {
		t.retryAfter = wait
		t.verdict = failure.New(v1alpha1.RateLimit, "HostPaused", "robots.txt is on %s, which has asked us to wait", to.Host())
		c.settleFailure(t, now)
		return
	}
	hop := t.sequel()
	hop.robotsHops++
	hop.request.URL, hop.request.Prefer = to, t.response.Exit
	hop.request.CrossOrigin = t.request.CrossOrigin || crosses(t.request.URL.Origin(), to)
	c.workers.add(hop)
}

// doubtsRobots reports whether a refusal may be aimed at one proxy, and so says nothing of the site's rules.
func (t *task) doubtsRobots() bool {
	return t.kind == robotsTask && t.status() == http.StatusForbidden && t.client.HasProxies() && t.robotsRefusals < maxRobotsRefusals
}

func (c *Crawl) askRobotsByAnotherExit(t *task) {
	t.client.RotateProxy(t.response, true)
	again := t.sequel()
	again.robotsRefusals++
	again.request.Prefer, again.request.Avoid = 0, t.response.Exit
	c.workers.add(again)
}

// sequel is a further request for a robots.txt, in the same turn.
func (t *task) sequel() *task {
	return &task{
		turn: t.turn, entry: t.entry, host: t.host, kind: robotsTask, settings: t.settings, client: t.client,
		request: t.request, robotsHops: t.robotsHops, robotsRefusals: t.robotsRefusals,
	}
}

// robotsVerdict is a failure if the file is unreachable, which holds up the host. An answer that there is no file, or
// none that can be read, allows everything.
func robotsVerdict(a *retry.Attempt, f *failure.Failure, hops int) *failure.Failure {
	switch {
	case f != nil && f.Category == v1alpha1.Permanent && hops == 0 && a.Status == 0:
		// The pages would meet the same certificate or address.
		return f
	case f == nil && a.Status/100 == 5:
		if f = a.BuiltIn(); f.Category == v1alpha1.Permanent {
			f.Category = v1alpha1.Server
		}
	case f == nil:
		f = a.BuiltIn()
	}
	if f == nil || f.Category == v1alpha1.Permanent || a.Status == http.StatusUnauthorized || a.Status == http.StatusForbidden {
		return nil
	}
	unreachable := *f
	unreachable.Detail = joinDetails("robots.txt could not be read", f.Detail)
	return &unreachable
}
