package crawl_test

import (
	"fmt"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	"crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/engine/web/fetch"
	"crawloperator.dev/operator/test/expect"
	"crawloperator.dev/operator/test/site"
)

var reset = []site.Reply{{Fault: site.Reset}}

// frontPages returns one URL on each of n hosts.
func frontPages(prefix string, n int) []string {
	urls := make([]string, n)
	for i := range urls {
		urls[i] = fmt.Sprintf("http://%s%d.example/", prefix, i)
	}
	return urls
}

func TestHostsThatHangKeepNoOtherWaiting(t *testing.T) {
	t.Parallel()
	for spec, wantPages := range map[string]int64{"": 50, "fetchers: {concurrency: 256}": 0} {
		inBubble(t, func(t *testing.T) {
			// The hosts that hang come first, both in the list and by name.
			j := newJob(t, spec, "", slices.Concat(frontPages("asleep", 600), frontPages("good", 50))...).on(site.InMemory())
			j.web.Delay = func(r fetch.Request) time.Duration {
				if r.URL.Host()[0] == 'a' {
					return time.Hour
				}
				return time.Millisecond
			}
			j.start()
			time.Sleep(4 * time.Second)
			expect.Equal(t, "pages with "+spec, j.progress().Counts.Succeeded, wantPages)
		})
	}
}

func TestADeadHostOfABroadListCostsFewRequests(t *testing.T) {
	t.Parallel()
	// The built-in policy has four rounds of 2 minutes, with 1, 5 and 30 minutes between them.
	const allRounds = 44 * time.Minute
	for _, robots := range []string{"Obey", "Ignore"} {
		inBubble(t, func(t *testing.T) {
			const dead = 40
			s := site.InMemory()
			for n := range dead {
				s.Add(site.Rule{Host: fmt.Sprintf("dead%d.example", n), Replies: reset})
			}
			j := newJob(t, "politeness: {robotsTxt: "+robots+"}", "", slices.Concat(frontPages("good", 80), frontPages("dead", dead))...).on(s).start()
			time.Sleep(5 * time.Minute)
			j.restart()
			p := j.finish()
			expect.Equal(t, "dead letters", p.Counts.DeadLettered, dead)
			expect.Equal(t, "unreachable", p.UnreachableHosts, v1alpha1.UnreachableHosts{Other: dead})
			for n := range dead {
				log := s.Requests(fmt.Sprintf("dead%d.example", n), "")
				atMost(t, "requests with "+robots, len(log), 10)
				if took := log[len(log)-1].Time.Sub(log[0].Time); took < allRounds || took > allRounds+5*time.Second {
					t.Fatalf("with %s a host was given up on after %s, want %s", robots, took, allRounds)
				}
			}
		})
	}
}

func TestTheEndOfAShortOutageIsNoticed(t *testing.T) {
	t.Parallel()
	const outage = 5 * time.Second
	for name, c := range map[string]struct {
		urls, otherHosts int
		within           time.Duration
	}{
		"a few hosts":                {1, 5, 2 * time.Second},
		"many URLs on a broad list":  {50, 120, 2 * time.Second},
		"just a URL on a broad list": {1, 120, 11 * time.Second},
	} {
		inBubble(t, func(t *testing.T) {
			s := site.InMemory(site.Rule{Host: "shop.example", DownFor: outage})
			j := newJob(t, "", "", slices.Concat(numbered("http://shop.example/p/", c.urls), frontPages("good", c.otherHosts))...).on(s).start()
			p := j.finish()
			expect.Equal(t, name+": pages", p.Counts.Succeeded, int64(c.urls+c.otherHosts))
			expect.Equal(t, name+": unreachable", p.UnreachableHosts, v1alpha1.UnreachableHosts{})
			first, page := s.Requests("shop.example", "")[0], s.Requests("shop.example", "/p/*")[0]
			if late := page.Time.Sub(first.Time) - outage; late > c.within {
				t.Errorf("%s: the first page was asked for %s after the outage", name, late)
			}
		})
	}
}

// TestUnreachableHostsAreCountedByCause needs the real client's sockets and timeout.
func TestUnreachableHostsAreCountedByCause(t *testing.T) {
	t.Parallel()
	s, closed := site.ForTest(t, site.Rule{Host: site.Loopback(1), Hold: true}), httptest.NewServer(nil)
	silent := s.URLOn(site.Loopback(1), "/")
	closed.Close()
	j := newJob(t, "request: {timeout: 1s}", "{circuitBreaker: {giveUpAfter: 1s}, requeue: {after: []}}", silent, closed.URL).start()
	expect.Equal(t, "unreachable", j.finish().UnreachableHosts, v1alpha1.UnreachableHosts{Refused: 1, Silent: 1})
}
