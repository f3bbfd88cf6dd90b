package proxy

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

// script drives a Pool whose proxies are named by letters and whose backoff is a minute for each ejection.
type script struct {
	*testing.T
	*Pool
	now time.Time
}

func newScript(t *testing.T, names string, gateway bool) *script {
	s := &script{t, NewPool(), time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)}
	s.SetBackoff(func(ejections int) time.Duration { return time.Duration(ejections) * time.Minute })
	s.list(names, gateway)
	return s
}

func (s *script) list(names string, gateway bool) {
	var addresses []Address
	for i, name := range names {
		addresses = append(addresses, Address{Name: fmt.Sprint("line ", i), HostPort: string(name)})
	}
	s.Configure(addresses, gateway)
}

func (s *script) wait(d time.Duration) { s.now = s.now.Add(d) }

func (s *script) lease(site, name string) Lease {
	i := slices.IndexFunc(s.members, func(m *member) bool { return m.address.HostPort == name })
	return Lease{s.members[i].address, s.members[i].exit, s.members[i], site}
}

// expect makes as many picks as want has letters, and compares them in any order.
func (s *script) expect(site string, prefer, avoid uint32, want string) {
	s.Helper()
	var got []string
	for range want {
		got = append(got, s.Pick(site, prefer, avoid, s.now).Address.HostPort)
	}
	if slices.Sort(got); strings.Join(got, "") != want {
		s.Errorf("%s got %s, want %s", site, got, want)
	}
}

func TestBanHoldsForOneSiteUntilAProbeSucceeds(t *testing.T) {
	s := newScript(t, "ab", false)
	a, sent := s.lease("shop", "a"), s.now
	s.wait(time.Second)
	for range 100 {
		s.Rotate(a, true, sent, s.now)
	}
	s.Served(a, sent)
	s.expect("shop", a.Exit, 0, "bbbb")
	s.expect("news", 0, 0, "aabb")

	s.wait(time.Minute)
	s.expect("shop", 0, s.lease("shop", "b").Exit, "bb")
	s.expect("shop", 0, 0, "abbbbb")
	s.expect("shop", a.Exit, 0, "aa")
	s.Rotate(a, true, s.now, s.now)
	s.wait(time.Minute)
	s.expect("shop", 0, 0, "bbbb")
	s.wait(time.Minute)
	s.expect("shop", 0, 0, "abbb")
	s.Served(a, s.now)
	s.expect("shop", 0, 0, "aabb")
}

func TestNetworkFailuresEjectOnlyInARow(t *testing.T) {
	s := newScript(t, "ab", false)
	a := s.lease("shop", "a")
	for range 2 {
		s.Served(a, s.now)
		for range maxNetworkFailures - 1 {
			s.Rotate(a, false, s.now, s.now)
		}
	}
	s.expect("shop", 0, 0, "aabb")
	s.Rotate(a, false, s.now, s.now)
	s.expect("shop", 0, 0, "bbbb")
}

func TestRetriesGoToAProxyThatHasServedTheSite(t *testing.T) {
	s := newScript(t, "abcd", false)
	a, c := s.lease("shop", "a"), s.lease("shop", "c")
	s.Served(c, s.now)
	s.expect("shop", 0, a.Exit, "cccc")

	// A forbidden section ejects them all, and the site's other pages must not suffer for it.
	for _, name := range []string{"a", "b", "c", "d"} {
		s.Rotate(s.lease("shop", name), true, s.now, s.now)
		s.wait(time.Second)
	}
	s.expect("shop", 0, 0, "cc")
	s.expect("shop", 0, c.Exit, "aa")
}

func TestDeadProxyIsOutForEverySiteAndAcrossEdits(t *testing.T) {
	s := newScript(t, "ab", false)
	if !s.Failed(s.lease("shop", "b"), true, s.now, s.now) {
		t.Error("no healthy proxy is left")
	}
	s.list("baa", false)
	s.expect("news", 0, 0, "aaaa")
	s.wait(time.Second)
	if s.Failed(s.lease("shop", "a"), true, s.now, s.now) {
		t.Error("a healthy proxy is left")
	}
	s.expect("news", 0, 0, "bb")
	s.Reached(s.lease("news", "a"), s.now)
	s.expect("shop", 0, 0, "aa")
}

func TestProxyThatReachesNoSiteIsOutForAll(t *testing.T) {
	s := newScript(t, "ab", false)
	for range 2 * maxFailedSites {
		s.Failed(s.lease("gone", "a"), false, s.now, s.now)
	}
	s.expect("shop", 0, 0, "aabb")
	for i := range maxFailedSites {
		s.Failed(s.lease(fmt.Sprint(i), "a"), false, s.now, s.now)
	}
	s.expect("shop", 0, 0, "bbbb")
}

func TestGatewayRotatesOnceForRequestsInFlight(t *testing.T) {
	s := newScript(t, "g", true)
	first, elsewhere := s.Pick("shop", 0, 0, s.now), s.Pick("news", 0, 0, s.now)
	s.Rotate(first, true, s.now, s.now)
	second := s.Pick("shop", first.Exit, 0, s.now)
	s.Rotate(first, true, s.now, s.now)
	if second == first || s.Pick("shop", 0, first.Exit, s.now) != second || s.Pick("news", 0, 0, s.now) != elsewhere {
		t.Error("want one new session, for that site alone")
	}
}

func TestRememberedHealthIsBounded(t *testing.T) {
	s := newScript(t, "ab", false)
	s.Rotate(s.lease("shop", "a"), true, s.now, s.now)
	for i := range maxRemembered / siteCost {
		s.Served(s.Pick(fmt.Sprint(i), 0, 0, s.now), s.now)
	}
	s.expect("shop", 0, 0, "aabb")
}
