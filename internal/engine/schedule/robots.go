package schedule

import (
	"strings"
	"time"

	"crawloperator.dev/operator/internal/engine/store/ledger"
	"crawloperator.dev/operator/internal/engine/web/robots"
)

const (
	// robotsLifetime is RFC 9309's.
	robotsLifetime = 24 * time.Hour
	// robotsCacheSize bounds the parsed rules in memory, in bytes of their files.
	robotsCacheSize = 8 << 20
	robotsOverhead  = 512
)

// robotsCache holds parsed rules by origin, for one user agent. The ledger has the files, so it can be emptied at any time.
type robotsCache struct {
	hosts     *ledger.Hosts
	userAgent string
	byOrigin  map[string]knownRobots
	size      int
}

type knownRobots struct {
	rules       *robots.Rules
	fetchedAt   time.Time
	provisional bool
}

// rules returns an origin's rules, and gives the host their delay. It returns nil if the robots.txt must be fetched.
func (c *robotsCache) rules(origin string, h *ledger.Host, now time.Time) *robots.Rules {
	if c.byOrigin == nil || c.size > robotsCacheSize {
		c.byOrigin, c.size = map[string]knownRobots{}, 0
	}
	known, ok := c.byOrigin[origin]
	if !ok {
		file := c.hosts.Robots(origin)
		if file == nil {
			return nil
		}
		known = knownRobots{rules: robots.Parse(file.Body, c.userAgent), fetchedAt: file.FetchedAt, provisional: file.Provisional}
		c.byOrigin[strings.Clone(origin)] = known
		c.size += len(file.Body) + robotsOverhead
	}
	if now.Sub(known.fetchedAt) > robotsLifetime || known.provisional && h.Health.Served {
		return nil
	}
	h.Health.CrawlDelay = known.rules.CrawlDelay()
	return known.rules
}

func (c *robotsCache) store(origin string, h *ledger.Host, file *ledger.Robots) {
	c.hosts.SetRobots(origin, file)
	delete(c.byOrigin, origin)
	c.rules(origin, h, file.FetchedAt)
}
