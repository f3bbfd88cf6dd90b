package crawl

import (
	"slices"
	"strings"
	"time"

	"crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/engine/store/ledger"
	"crawloperator.dev/operator/internal/engine/web/weburl"
)

// sweep takes the first sweep one step further, and reports whether there is more to do.
func (c *Crawl) sweep(now time.Time) bool {
	if len(c.state.Sweeps) == 0 || c.stopping || c.volume.full {
		return false
	}
	s := &c.state.Sweeps[0]
	step := make([]*ledger.Entry, 0, stepSize)
	for e := range c.ledger.Entries(s.Over, s.Next) {
		if step = append(step, e); len(step) == stepSize {
			break
		}
	}
	for _, e := range step {
		if s.Next = e.ID + 1; !c.ledger.InFlight(e) {
			c.visit(s, e, now)
		}
	}
	if len(step) < stepSize {
		c.state.Sweeps = c.state.Sweeps[1:]
	}
	return true
}

func (c *Crawl) visit(s *ledger.Sweep, e *ledger.Entry, now time.Time) {
	switch s.Kind {
	case ledger.SweepRedrive:
		if redrives(s.Redrive, e) {
			c.revive(e, now)
		}
	case ledger.SweepReparse:
		c.queueReparse(e, now)
	case ledger.SweepUnlisted:
		if c.unlisted(e) && (e.Method == ledger.BadLine || !e.Finished()) {
			c.drop(e)
		}
	case ledger.SweepDeadline:
		if !e.Finished() && c.settings.pastDeadline(now) {
			c.expire(e)
		}
	}
}

// redrives reports whether a redrive asks for a dead letter.
func redrives(r *v1alpha1.Redrive, e *ledger.Entry) bool {
	url, err := weburl.Parse(e.URL)
	hasRequest := e.Method != ledger.BadLine && (err == nil || e.Source != nil && !isRemote(e.Source))
	onHost := func(name string) bool {
		return strings.EqualFold(name, url.Host()) || strings.EqualFold(name, e.Place.Host)
	}
	named := slices.Contains(r.Reasons, e.Cause.Reason)
	return hasRequest && (named || len(r.Reasons) == 0 && !e.MayHaveActed) &&
		(len(r.Categories) == 0 || slices.Contains(r.Categories, e.Cause.Category)) &&
		(len(r.Hosts) == 0 || slices.ContainsFunc(r.Hosts, onHost))
}
