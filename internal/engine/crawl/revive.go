package crawl

import (
	"time"

	"crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/engine/frontier"
	"crawloperator.dev/operator/internal/engine/retry"
	"crawloperator.dev/operator/internal/engine/store/ledger"
)

// revive puts a finished entry back in the queue with a whole budget. It goes among the retries, so that it cannot
// hold up its host's fresh URLs.
func (c *Crawl) revive(e *ledger.Entry, now time.Time) {
	e.Budget, e.Crashes, e.MayHaveActed, e.State, e.Appeal = retry.Budget{}, 0, false, v1alpha1.URLRetrying, c.state.Appeals
	if len(e.History) == 0 || e.Cause.Category == "" {
		e.State, e.Cause = v1alpha1.URLPending, frontier.Cause{}
	}
	c.rewind(e)
	host := hostOf(e)
	c.appeal(e, host)
	c.ledger.Queue(e, host, frontier.Retry, now)
}

// rewind makes an entry's next attempt start before its redirects, since their targets may be signed and expire. But
// a request that was answered with a redirect may have been acted on.
func (c *Crawl) rewind(e *ledger.Entry) {
	if e.Hop != nil && !e.Hop.AsGet && c.repeatable(e.Method, e) {
		e.Hop = nil
	}
}

// appeal gives a host that was given up on another chance, once for each time that a user asks for requests to it.
func (c *Crawl) appeal(e *ledger.Entry, host string) {
	if e.Appeal == 0 {
		return
	}
	if h := c.ledger.Host(host); e.Appeal > h.Appeal {
		h.Forgive()
		h.Appeal, h.UnresolvedAt = e.Appeal, time.Time{}
		c.ledger.Touch(h)
	}
}
