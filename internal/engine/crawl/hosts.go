package crawl

import (
	"net/http"
	"time"

	"crawloperator.dev/operator/internal/engine/failure"
	"crawloperator.dev/operator/internal/engine/frontier"
	"crawloperator.dev/operator/internal/engine/store/ledger"
	"crawloperator.dev/operator/internal/engine/web/extract"
)

// Only the hosts that are needed to keep the workers busy are in the frontier. The rest are parked in the ledger,
// so memory does not grow with the number of hosts, and connections are used again before they go stale.
const (
	// parkAfter is the longest that a host waits in the frontier.
	parkAfter = 2 * time.Second
	// stay is how long a host keeps its place while others have been waiting as long.
	stay = 5 * time.Second
)

// admitHost lets in the parked host that has been due for longest, and reports whether there was one.
func (c *Crawl) admitHost(now time.Time) bool {
	if !c.frontier.Admitting() {
		return false
	}
	h := c.ledger.Wake(now)
	if h != nil && !h.Admitted() {
		c.admitted[h] = now
		c.frontier.Admit(&h.Host, now)
		c.placeHost(h, now)
	}
	return h != nil
}

// settleHosts moves the hosts that have changed to where they belong.
func (c *Crawl) settleHosts(now time.Time) {
	c.ledger.EachTouched(func(h *ledger.Host) { c.placeHost(h, now) })
}

func (c *Crawl) placeHost(h *ledger.Host, now time.Time) {
	due, hasWork := c.frontier.Due(&h.Host, now)
	if h.Admitted() {
		resting := h.InFlight() == 0 && (!hasWork || due.Sub(now) > parkAfter)
		if !resting && !c.overstays(h, now) {
			c.frontier.Touch(&h.Host, now)
			return
		}
		c.frontier.Dismiss(&h.Host)
		delete(c.admitted, h)
		c.ledger.Unpark(h)
	}
	alreadyDue := h.Wake != 0 && h.Wake <= now.UnixNano()
	switch {
	case !hasWork:
		c.ledger.Unpark(h)
	case !alreadyDue && h.Wake != due.UnixNano():
		c.ledger.Park(h, due)
	}
}

func (c *Crawl) overstays(h *ledger.Host, now time.Time) bool {
	wake, ok := c.ledger.NextWake()
	return ok && now.Sub(wake) > stay && now.Sub(c.admitted[h]) > stay
}

// rescheduleHosts follows a change of settings, which may bring any host's turn forward.
func (c *Crawl) rescheduleHosts(now time.Time) {
	for h := range c.admitted {
		c.ledger.Touch(h)
	}
	c.settleHosts(now)
	for _, name := range c.ledger.Sleepers(now, maxRescheduled) {
		c.placeHost(c.ledger.Host(name), now)
	}
}

// maxRescheduled bounds the parked hosts that an edit looks at. The others follow it when they wake.
const maxRescheduled = 4096

// tellFrontier completes a result with what the task says of its host, and reports it.
func (c *Crawl) tellFrontier(t *task, r *frontier.Result, now time.Time) frontier.Ruling {
	if t.response == nil {
		c.frontier.Release(&t.turn, now)
		return frontier.Ruling{}
	}
	h := t.host
	r.Failure, r.Responded, r.SentAt = t.verdict, t.status() != 0 || t.verdict == nil, t.response.SentAt
	if t.verdict != nil {
		r.RetryAfter = t.retryAfter
		if name := t.request.URL.Host(); name != h.Name && t.retryAfter > 0 {
			// Only a hop to a robots.txt goes to another host than the turn's.
			other := c.ledger.Host(name)
			other.Health.StayAway(now.Add(t.retryAfter))
			c.ledger.Touch(other)
		}
		if t.verdict.Reason == failure.NoSuchHost && h.UnresolvedAt.IsZero() {
			h.UnresolvedAt = now
		}
	}
	if t.status()/100 == 2 && (t.verdict == nil || isParseError(t.verdict.Category)) && t.kind != robotsTask && t.kind != sourceTask {
		r.Served = true
		t.client.Served(t.response)
		if t.request.Method == http.MethodGet && t.request.Body == nil {
			r.Canary, h.CanaryHeaders, h.ForeignCanary = t.request.URL.String(), t.request.Headers, t.request.CrossOrigin
		}
	}
	switch t.harvest.ending {
	case extract.Closed:
		h.OpenEndings, h.ClosesPages = 0, true
	case extract.Open:
		h.OpenEndings = min(h.OpenEndings+1, habitPages)
	default:
	}
	ruling := c.frontier.Report(&t.turn, r, now)
	if ruling.NewRound {
		c.state.Report.Requeues++
	}
	return ruling
}
