package daemon

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"crawloperator.dev/operator/test/site"
)

// startTinyproxy starts an HTTP proxy at the IP address host. Each setting is a line of its configuration.
func startTinyproxy(t testing.TB, host string, settings ...string) *Process {
	t.Helper()
	address := freeAddresses(t, host, 1)[0]
	p := newProcess(t, address.String(), "tinyproxy", "-d", "-c", "tinyproxy.conf")
	p.write("tinyproxy.conf", fmt.Appendf(nil, "Listen %s\nPort %d\nTimeout 600\nLogLevel Warning\n%s\n",
		address.IP, address.Port, strings.Join(settings, "\n")))
	p.Start()
	return p
}

// TroubledPool is three proxies that need a login, of which one is dead and one is banned by a site.
type TroubledPool struct {
	// Dead, Banned and Healthy are their URLs, each with Password in it.
	Dead, Banned, Healthy string
	Password              string

	t    testing.TB
	site *site.Site
}

// StartTroubledPool starts the proxies at the IP address host, and puts the ban ahead of the site's rules.
func StartTroubledPool(t testing.TB, host string, s *site.Site) *TroubledPool {
	t.Helper()
	pool := &TroubledPool{Password: "canary-of-the-proxies", t: t, site: s}
	start := func(name string) (*Process, string) {
		p := startTinyproxy(t, host, fmt.Sprintf("ViaProxyName %q", name), "BasicAuth crawler "+pool.Password)
		return p, "http://crawler:" + pool.Password + "@" + p.Address
	}
	var dead *Process
	dead, pool.Dead = start("dead")
	_, pool.Banned = start("banned")
	_, pool.Healthy = start("healthy")
	dead.Stop()
	s.Add(site.Rule{Banned: []string{"banned"}})
	return pool
}

// ExpectServed checks in the site's log that the healthy proxy fetched each of that many pages under /p/ once, that
// the banned one was tried and then left alone, and that no request came direct.
func (p *TroubledPool) ExpectServed(pages int) {
	p.t.Helper()
	served, refused := 0, 0
	for _, r := range p.site.Log() {
		switch {
		case !strings.Contains(r.Header.Get("Via"), "tinyproxy"):
			p.t.Errorf("%s came direct", r.Path)
		case r.Status == http.StatusForbidden:
			refused++
		case strings.HasPrefix(r.Path, "/p/"):
			served++
		}
	}
	if served != pages || refused == 0 || refused > pages/10 {
		p.t.Errorf("for %d pages the site served %d requests and refused %d", pages, served, refused)
	}
	p.t.Logf("%d pages cost %d requests through the banned proxy", pages, refused)
}
