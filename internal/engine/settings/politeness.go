package settings

import (
	"cmp"
	"time"
)

// Politeness returns the user's limits for a host: the most requests in flight to it and to its whole site, and the
// least time between two to it. The hosts of a site can differ in perSite, which is never below perHost.
func (s *Settings) Politeness(host string) (perHost, perSite int, delay time.Duration) {
	job, own := &s.Crawl.Politeness, s.hosts.For(host).Politeness
	hostLimit := cmp.Or(own.ConcurrencyPerHost, job.ConcurrencyPerHost)
	siteLimit := job.SiteConcurrency(hostLimit)
	return int(min(hostLimit, siteLimit)), int(siteLimit), cmp.Or(own.Delay, job.Delay).Duration
}
