package fetch

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/test/expect"
)

func TestPoolSpreadsEveryProtocolOverEveryKindOfProxy(t *testing.T) {
	for _, protocol := range protocols {
		s := newSite(t, protocol, hello)
		proxies := []*testProxy{newProxy(t, plain, "a:can@ry/1"), newProxy(t, h1, "b:canary"), newProxy(t, socks5, "c:canary")}
		c := newClient(t, through(proxies[0].url, proxies[1].url, proxies[2].url))
		for range 6 {
			r := mustDo(t, c, post(s.URL+"/a|b"))
			expect.Equal(t, "is HTTP/2", r.Proto == "HTTP/2.0", protocol == h2)
			expect.Equal(t, "the site saw a login", s.last().Header.Get("Proxy-Authorization"), "")
		}
		for _, p := range proxies {
			carried := 0
			for _, r := range s.seen() {
				if p.carried(r) {
					carried++
				}
			}
			expect.Equal(t, protocol+" requests through "+p.url, carried, 2)
		}
		if protocol == plain {
			expect.Equal(t, "request line at the proxy", proxies[0].last().RequestURI, s.URL+"/a|b")
		}
	}
}

func TestProxyFailuresAreTheProxysAndNothingGoesDirect(t *testing.T) {
	secure, open := newSite(t, h1, hello), newSite(t, plain, hello)
	wrongLogin := func(scheme string) string {
		return strings.Replace(newProxy(t, scheme, "a:b").url, "a:b", "a:canary", 1)
	}
	busy := func(scheme string) string {
		p := newProxy(t, scheme, "a:canary")
		p.refuse.Store(true)
		return p.url
	}
	for _, tc := range []struct{ proxy, site, want string }{
		{refusing(t), open.URL, "ProxyUnreachable"},
		{"canary.example:3128", open.URL, "ProxyUnreachable"},
		{strings.Replace(open.URL, "http", "https", 1), secure.URL, "ProxyUnreachable"},
		{wrongLogin(plain), secure.URL, "ProxyAuthRequired"},
		{wrongLogin(plain), open.URL, "ProxyAuthRequired"},
		{wrongLogin(socks5), open.URL, "ProxyAuthRequired"},
		{replying(t, "HTTP/1.0 401 No\r\nWWW-Authenticate: Basic realm=\"Tinyproxy\"\r\n\r\n"), open.URL, "ProxyAuthRequired"},
		{busy(plain), secure.URL, "ProxyRefused"},
		{busy(socks5), secure.URL, "ProxyRefused"},
		{replying(t, "canary\r\n"), secure.URL, "ProxyRefused"},
	} {
		c := newClient(t, through(tc.proxy))
		for range 2 {
			detail := mustFail(t, c, post(tc.site), "Proxy/"+tc.want+" unsent ourSide")
			expect.Equal(t, "names the proxy", strings.Contains(detail, `line 1 of Secret "proxies"`), true)
		}
	}
	o := through(listen(t, func(c net.Conn) { _, _ = io.Copy(io.Discard, c) }))
	o.Crawl.Request.Timeout.Duration = 500 * time.Millisecond
	mustFail(t, newClient(t, o), post(secure.URL), "Proxy/Timeout unsent ourSide")
	expect.Equal(t, "requests", len(secure.seen())+len(open.seen()), 0)
}

func TestProxyConnectionIsReusedOnlyIfTheProxyOffersIt(t *testing.T) {
	for offer, want := range map[string]int64{"": 3, "Keep-Alive": 1} {
		p := newSite(t, plain, func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Connection", offer) })
		c := newClient(t, through(p.URL))
		for range 3 {
			mustDo(t, c, get("http://a.example.com"))
		}
		expect.Equal(t, "connections", p.opened.Load(), want)
	}
}

func TestEveryURLSucceedsWithOneDeadOneBannedAndOneGoodProxy(t *testing.T) {
	// With no backoff the bad proxies are always due for a trial, which is the hardest case.
	for _, backoff := range []time.Duration{0, time.Hour} {
		banned, good := newProxy(t, plain, ""), newProxy(t, socks5, "a:b")
		s := newSite(t, plain, func(w http.ResponseWriter, r *http.Request) {
			if !good.carried(r) {
				w.WriteHeader(http.StatusForbidden)
			}
		})
		o := through(refusing(t), banned.url, good.url)
		o.ProxyBackoff = func(int) time.Duration { return backoff }
		c := newClient(t, o)
		var wg sync.WaitGroup
		for range 300 {
			wg.Go(func() { crawlPastBlocks(t, c, get(s.URL)) })
		}
		wg.Wait()
		before := len(banned.seen())
		for range 10 {
			crawlPastBlocks(t, c, get(s.URL))
		}
		expect.Equal(t, "the banned proxy was tried again", len(banned.seen()) > before, backoff == 0)
	}
}

// crawlPastBlocks acts as the built-in policy does: two retries when blocked, and a proxy's failures are free.
func crawlPastBlocks(t *testing.T, c *Client, request Request) {
	for blocks, tries := 0, 0; blocks <= 2 && tries < 10; tries++ {
		r, f := c.Do(t.Context(), request)
		r.Release()
		if r.Status == http.StatusOK {
			c.Served(r)
			return
		}
		if f == nil {
			blocks++
		} else {
			expect.Equal(t, "failure", describe(f), "Proxy/ProxyUnreachable unsent")
		}
		c.RotateProxy(r, f == nil)
		request.Avoid = r.Exit
	}
	t.Error("the URL ran out of retries")
}

func cookiePerConnection(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Set-Cookie", "from="+r.RemoteAddr)
}

func TestCookiesStayWithTheirProxy(t *testing.T) {
	s := newSite(t, h2, cookiePerConnection)
	c := newClient(t, through(newProxy(t, plain, "").url, newProxy(t, plain, "").url))
	request := get(s.URL)
	first := mustDo(t, c, request)
	request.Prefer = mustDo(t, c, request).Exit
	expect.Equal(t, "cookie through the second proxy", s.last().Header.Get("Cookie"), "")
	expect.Equal(t, "exits differ", request.Prefer != first.Exit, true)
	mustDo(t, c, request)
	expect.Equal(t, "cookie on the next hop", s.last().Header.Get("Cookie"), "from="+s.seen()[1].RemoteAddr)
}

func TestGatewayRotatesToANewConnectionAndJar(t *testing.T) {
	s, p := newSite(t, h2, cookiePerConnection), newProxy(t, plain, "")
	o := through(p.url)
	o.Crawl.Proxies.Rotation = v1alpha1.RotateGateway
	c, request := newClient(t, o), get(s.URL)
	for session := 1; session <= 5; session++ {
		first := mustDo(t, c, request)
		expect.Equal(t, "cookie in a new session", s.last().Header.Get("Cookie"), "")
		second := mustDo(t, c, request)
		expect.Equal(t, "cookie later on", s.last().Header.Get("Cookie"), "from="+s.last().RemoteAddr)
		expect.Equal(t, "tunnels", len(p.seen()), session)
		c.RotateProxy(first, true)
		c.RotateProxy(second, true)
	}
	p.refuse.Store(true)
	mustFail(t, c, request, "Proxy/ProxyRefused unsent")
}

func TestEgressProxy(t *testing.T) {
	egress := newProxy(t, plain, "admin:canary")
	t.Setenv("HTTP_PROXY", egress.url)
	t.Setenv("HTTPS_PROXY", egress.url)
	t.Setenv("NO_PROXY", "near.example.com")
	secure, open := newSite(t, h2, hello), newSite(t, plain, hello)

	o := options(nil)
	o.Crawl.AllowedNetworks = nil
	c := newClient(t, o)
	for _, s := range []*site{secure, open} {
		mustDo(t, c, get(s.as("far.example.com")))
		expect.Equal(t, "went through an egress proxy that no list allows", egress.carried(s.last()), true)
	}
	expect.Equal(t, "HasProxies", c.HasProxies(), false)
	mustFail(t, c, get(open.as("db.prod.svc")), "Permanent/AddressNotAllowed unsent")
	expect.Equal(t, "requests at the proxy", len(egress.seen()), 2)

	mustDo(t, newClient(t, options(nil)), get(open.as("near.example.com")))
	expect.Equal(t, "a host on the bypass list went through", egress.carried(open.last()), false)

	own := newProxy(t, plain, "job:canary")
	mustDo(t, newClient(t, through(strings.Replace(own.url, "127.0.0.1", "own.example.com", 1))), get(secure.URL))
	expect.Equal(t, "the site saw the job's proxy", own.carried(secure.last()), true)
	expect.Equal(t, "the egress proxy was asked for", egress.last().URL.Hostname(), "own.example.com")

	egress.refuse.Store(true)
	mustFail(t, c, get(secure.as("other.example.com")), "Proxy/ProxyRefused unsent ourSide")

	t.Setenv("HTTPS_PROXY", "ftp://canary")
	_, err := New(o)
	expect.Equal(t, "a bad address is named", strings.Contains(fmt.Sprint(err), "HTTPS_PROXY"), true)
}

// The guard's verdicts are tested in its own package. This shows that each kind of connection asks for one.
func TestGuardIsAskedBeforeConnecting(t *testing.T) {
	s, p, o := newSite(t, plain, hello), newProxy(t, plain, ""), options(nil)
	c := newClient(t, o)
	mustDo(t, c, get(s.URL))
	o.Local = false
	expect.Equal(t, "Update", c.Update(o), nil)
	for _, url := range []string{s.URL, s.as("a.example.com")} {
		mustFail(t, c, get(url), "Permanent/AddressNotAllowed unsent")
	}
	expect.Equal(t, "requests", len(s.seen()), 1)
	expect.Equal(t, "connections", s.opened.Load(), 1)

	o = through(p.url)
	o.Crawl.AllowedNetworks = nil
	c = newClient(t, o)
	mustFail(t, c, get(s.URL), "Permanent/AddressNotAllowed unsent")
	mustFail(t, c, get(s.as("a.example.com")), "Proxy/AddressNotAllowed unsent ourSide")
	expect.Equal(t, "requests at the proxy", len(p.seen()), 0)
}
