package guard

import (
	"net/netip"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"
)

var internalSuffixes = []string{"svc", "pod", "local", "internal", "localhost", "localdomain"}

// NeedsLookup reports whether CheckProxied wants this host's addresses: it is a name that public DNS cannot hold,
// such as service.namespace. Public names are left to the proxy, so that they cause no lookup here.
func NeedsLookup(host string) bool {
	if _, ok := literal(host); ok {
		return false
	}
	suffix, icann := publicsuffix.PublicSuffix(strings.TrimSuffix(host, "."))
	return isClusterName(host) || !icann && !strings.Contains(suffix, ".")
}

// CheckProxied is Check for a host that a proxy will resolve and connect to. resolved is what the host resolves to
// on this machine, if NeedsLookup says so and it does.
func (g *Guard) CheckProxied(host string, resolved []netip.Addr) error {
	if addr, ok := literal(host); ok {
		return g.Check(addr)
	}
	if len(resolved) == 0 && isClusterName(host) {
		return &Refusal{host, "is a cluster or local name with no known address; " + g.Remedy()}
	}
	for _, addr := range resolved {
		if err := g.Check(addr); err != nil {
			return err
		}
	}
	return nil
}

func literal(host string) (netip.Addr, bool) {
	addr, err := netip.ParseAddr(strings.Trim(host, "[]"))
	return addr, err == nil
}

func isClusterName(host string) bool {
	name := strings.TrimSuffix(host, ".")
	dot := strings.LastIndexByte(name, '.')
	return dot < 0 || slices.Contains(internalSuffixes, name[dot+1:])
}
