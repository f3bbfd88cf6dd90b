//go:build e2e

package e2e

import (
	"encoding/binary"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"testing"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/test/expect"
	"crawloperator.dev/operator/test/site"
)

func TestAPrivateAddressIsRefusedHoweverItIsReached(t *testing.T) {
	t.Parallel()
	f := setUp(t)
	address := otherPrivateAddress(t)
	private := startSite(t, address.String())
	b := address.As4()
	hosts := []string{
		address.String(),
		f.nameFor("private", address.String()),
		"private", // completed by the pod's search path
		fmt.Sprint(binary.BigEndian.Uint32(b[:])),
		fmt.Sprintf("0x%x", b),
		fmt.Sprintf("0%o.0%o.0%o.0%o", b[0], b[1], b[2], b[3]),
		fmt.Sprintf("%d.%d.%d", b[0], b[1], binary.BigEndian.Uint16(b[2:])),
		address.String() + ".",
		"::ffff:" + address.String(),
		fmt.Sprintf("::ffff:%x:%x", b[:2], b[2:]),
	}
	var urls []string
	for i, host := range hosts {
		path := fmt.Sprint("/to/", i)
		f.site.Add(site.Rule{Path: path, Replies: []site.Reply{{Location: private.URLOn(host, fmt.Sprint("/redirected/", i))}}})
		urls = append(urls, f.site.URL(path), private.URLOn(host, fmt.Sprint("/direct/", i)))
	}
	// The job asks for both addresses, but the manager offers only the site's.
	f.Apply(`
apiVersion: crawloperator.dev/v1alpha1
kind: CrawlJob
metadata: {name: shop}
spec:
  allowedNetworks: [%s/32, %s/32]
  urls: ["%s"]`, hostAddress, address, strings.Join(urls, `", "`))
	job := f.Job("shop")
	job.WaitFor(api.ConditionFailed)

	outcomes := job.URLs()
	if len(outcomes) != len(urls) {
		t.Errorf("got %d outcomes for %d URLs", len(outcomes), len(urls))
	}
	for _, o := range outcomes {
		if o.State != api.URLDeadLettered || o.Reason != "AddressNotAllowed" {
			t.Errorf("got %+v", o)
		}
	}
	f.expectRequests("/to/*", len(hosts))
	if log := private.Log(); len(log) > 0 {
		t.Errorf("the private site was asked for %s", log[0].Path)
	}
	if c := job.Condition("PermanentErrors"); !strings.Contains(c.Message, "allowedNetworks") || !strings.Contains(c.Message, "--allowed-networks") {
		t.Errorf("the refusal does not name both settings: %q", c.Message)
	}
}

// otherPrivateAddress returns an address of this machine that the manager does not allow.
func otherPrivateAddress(t *testing.T) netip.Addr {
	t.Helper()
	addresses, err := net.InterfaceAddrs()
	expect.OK(t, err)
	for _, a := range addresses {
		if p, err := netip.ParsePrefix(a.String()); err == nil && p.Addr().Is4() && p.Addr().IsPrivate() && p.Addr().String() != hostAddress {
			return p.Addr()
		}
	}
	t.Skip("this machine has no private address but E2E_HOST")
	return netip.Addr{}
}
