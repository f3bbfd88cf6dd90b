package crawl

import (
	"context"
	"errors"
	"slices"
	"time"

	"crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/engine/store/ledger"
)

// edit carries new settings to the loop.
type edit struct {
	settings *settings
	done     chan error
}

// Apply changes the plan of a crawl that is running. When it returns, the change is committed.
func (c *Crawl) Apply(ctx context.Context, plan *v1alpha1.CrawlShardSpec) error {
	s, err := compile(plan)
	if err != nil {
		return err
	}
	e := edit{settings: s, done: make(chan error, 1)}
	select {
	case c.edits <- e:
		return <-e.done
	case <-c.ended:
		return errors.New("the crawl has stopped")
	case <-ctx.Done():
		return ctx.Err()
	}
}

// apply makes s the settings, and starts whatever its differences from the last call for.
func (c *Crawl) apply(s *settings, now time.Time) {
	c.settings = s
	c.frontier.Configure(s.policy, s.limits())
	c.rescheduleHosts(now)
	c.inputs.listsRead = false
	c.loadInputs(now)

	if was := c.state.ExtractDigest; was != "" && was != s.extractDigest {
		c.extractEdited()
	}
	c.state.ExtractDigest = s.extractDigest
	for _, r := range s.Redrives {
		if !slices.Contains(c.state.Redrives, r.ID) {
			c.state.Appeals++
			c.state.Redrives = append(c.state.Redrives, r.ID)
			c.state.Sweeps = append(c.state.Sweeps, ledger.Sweep{Kind: ledger.SweepRedrive, Over: ledger.DeadLetters, Redrive: &r})
		}
	}
	c.commit(now)
}
