// Package guard decides which addresses a crawl may connect to. It does no I/O.
package guard

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"code.dny.dev/ssrf"
)

var (
	public    = ssrf.New()
	sixToFour = netip.MustParsePrefix("2002::/16")
	// Clouds keep instance credentials on link-local addresses, and these three on a private one too.
	metadataServices = []netip.Addr{
		netip.MustParseAddr("fd00:ec2::254"),
		netip.MustParseAddr("fd20:ce::254"),
		netip.MustParseAddr("100.100.100.200"),
	}
)

// Guard allows public addresses, and the private ones that are in every one of its lists.
type Guard struct {
	job, cluster []netip.Prefix
	local        bool
}

// New returns the guard for a job's allowedNetworks and the manager's. A local run has no manager.
func New(job, cluster []string, local bool) (*Guard, error) {
	g := &Guard{local: local}
	var err error
	if g.job, err = parseNetworks("spec.allowedNetworks", job); err != nil {
		return nil, err
	}
	if g.cluster, err = parseNetworks("the manager's --allowed-networks", cluster); err != nil {
		return nil, err
	}
	return g, nil
}

func parseNetworks(setting string, networks []string) ([]netip.Prefix, error) {
	prefixes := make([]netip.Prefix, len(networks))
	for i, network := range networks {
		var err error
		if prefixes[i], err = netip.ParsePrefix(strings.TrimSpace(network)); err != nil {
			return nil, fmt.Errorf("%s: %q is not a network such as 10.20.0.0/16", setting, network)
		}
	}
	return prefixes, nil
}

// Refusal is the verdict on an address or name that is not allowed.
type Refusal struct {
	target string
	// Why completes a sentence about the target, and says how to allow it if that can be done.
	Why string
}

func (r *Refusal) Error() string { return r.target + " " + r.Why }

// Check returns nil if a crawl may connect to addr, and otherwise a *Refusal.
func (g *Guard) Check(addr netip.Addr) error {
	addr = destination(addr)
	contains := func(p netip.Prefix) bool { return p.Contains(addr) }
	switch {
	case Forbidden(addr):
		return &Refusal{addr.String(), "is a link-local or cloud metadata address, which is never allowed"}
	case public.SafeAddr(addr) == nil:
		return nil
	case slices.ContainsFunc(g.job, contains) && (g.local || slices.ContainsFunc(g.cluster, contains)):
		return nil
	}
	return &Refusal{addr.String(), "is not a public address; " + g.Remedy()}
}

// Forbidden reports whether addr is link-local or a cloud's metadata service, which no setting can allow.
func Forbidden(addr netip.Addr) bool {
	addr = destination(addr)
	return addr.IsLinkLocalUnicast() || addr.IsLinkLocalMulticast() || slices.Contains(metadataServices, addr)
}

// Remedy says how a private network is allowed.
func (g *Guard) Remedy() string {
	if g.local {
		return "to allow it, add its network to spec.allowedNetworks"
	}
	return "to allow it, its network must be in both spec.allowedNetworks and the manager's --allowed-networks"
}

// destination returns the IPv4 address that an IPv6 spelling leads to, or else addr.
func destination(addr netip.Addr) netip.Addr {
	addr = addr.WithZone("").Unmap()
	b := addr.As16()
	switch {
	case ssrf.IPv6NAT64Prefix.Contains(addr):
		return netip.AddrFrom4([4]byte(b[12:]))
	case sixToFour.Contains(addr):
		return netip.AddrFrom4([4]byte(b[2:6]))
	}
	return addr
}
