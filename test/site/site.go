// Package site is a web site that fails as it is told to and records what it received.
//
// With no rule, every path of every host is a 4 KB HTML page whose h1 is the host and path and whose last element,
// .price, is a number; /robots.txt is a 404. Rules change that:
//
//	s := site.ForTest(t)
//	s.Add(site.Rule{Path: "/flaky", Replies: []site.Reply{{Status: 503}, {Fault: site.Reset}, {}}})
//	s.Add(site.Rule{Host: "127.0.0.2", Limit: &site.Limit{PerSecond: 50, Burst: 20, RetryAfter: "2"}})
//	crawl(s.URL("/flaky"), s.URLOn("127.0.0.2", "/p/1"))
//	for _, r := range s.Log() { ... }
//
// Hosts are told apart by the Host header. A host is a 127.x.y.z address, on which URLOn starts listening, or any name
// that resolves to the site. Storm is a ready-made set of rules, with a score.
//
// InMemory makes a site with the same rules and no network, for tests under testing/synctest.
//
// Every host also serves the log as JSON Lines at /_site/log, and does not record that request.
package site

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"strconv"
	"sync"
	"testing"
)

// Site is a running site. It is safe for concurrent use.
type Site struct {
	// address is zero for a site in memory.
	address netip.AddrPort

	mu      sync.Mutex
	servers map[netip.Addr]*http.Server
	rules   []*activeRule // newest first
	tokens  tokens
	log     []Request
}

// Start listens on address, such as "127.0.0.1:0".
func Start(address string) (*Site, error) {
	l, err := net.Listen("tcp4", address)
	if err != nil {
		return nil, err
	}
	s := &Site{address: l.Addr().(*net.TCPAddr).AddrPort(), servers: map[netip.Addr]*http.Server{}, tokens: tokens{}}
	s.serve(s.address.Addr(), l)
	return s, nil
}

// ForTest starts a site on 127.0.0.1 that ends with the test.
func ForTest(t testing.TB, rules ...Rule) *Site {
	t.Helper()
	s, err := Start("127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	s.Add(rules...)
	return s
}

// Close stops listening and drops every connection.
func (s *Site) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, server := range s.servers {
		server.Close()
	}
}

// URL returns the address of path on the host that the site was started on.
func (s *Site) URL(path string) string {
	if !s.address.IsValid() {
		return s.URLOn(DefaultHost, path)
	}
	return "http://" + s.address.String() + path
}

// URLOn returns the address of path on another host. If that is a loopback address, the site listens there from now on.
// It panics if it cannot, as on macOS, which has only 127.0.0.1 until aliases are added.
func (s *Site) URLOn(host, path string) string {
	if !s.address.IsValid() {
		return "http://" + host + path
	}
	if ip, err := netip.ParseAddr(host); err == nil && ip.IsLoopback() && !s.address.Addr().IsUnspecified() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if _, known := s.servers[ip]; !known {
			if err := s.listen(ip); err != nil {
				panic(err)
			}
		}
	}
	return "http://" + net.JoinHostPort(host, strconv.Itoa(int(s.address.Port()))) + path
}

// Loopback returns the nth of many distinct hosts, from 127.1.0.1.
func Loopback(n int) string { return fmt.Sprintf("127.%d.%d.%d", 1+n/250/250, n/250%250, 1+n%250) }

func (s *Site) listen(ip netip.Addr) error {
	l, err := net.Listen("tcp4", netip.AddrPortFrom(ip, s.address.Port()).String())
	if err != nil {
		return err
	}
	s.serve(ip, l)
	return nil
}

func (s *Site) serve(ip netip.Addr, l net.Listener) {
	server := &http.Server{Handler: s}
	s.servers[ip] = server
	go func() {
		if err := server.Serve(l); !errors.Is(err, http.ErrServerClosed) {
			panic(err)
		}
	}()
}
