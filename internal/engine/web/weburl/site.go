package weburl

import (
	"strings"

	"golang.org/x/net/publicsuffix"
)

// Site returns the registrable domain of a host. An address, a single label or a public suffix is its own site.
func Site(host string) string {
	name := strings.TrimSuffix(host, ".")
	if site, err := publicsuffix.EffectiveTLDPlusOne(name); err == nil {
		return site
	}
	return name
}
