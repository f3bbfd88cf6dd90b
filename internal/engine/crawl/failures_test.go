package crawl_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/test/expect"
	"crawloperator.dev/operator/test/site"
)

func TestEachFailureIsRetriedByItsCause(t *testing.T) {
	t.Parallel()
	ok := site.Reply{}
	cases := []struct {
		replies  []site.Reply
		outcome  string
		requests int
	}{
		{[]site.Reply{ok}, "Succeeded", 1},
		{[]site.Reply{{Status: 404}}, "Gone NotFound", 1},
		{[]site.Reply{{Status: 503}, {Fault: site.Reset}, {Fault: site.Cut}, {Fault: site.Half}, {Fault: site.HalfUnframed}, ok}, "Succeeded", 6},
		{[]site.Reply{{Status: 500}}, "DeadLettered Server InternalServerError", 12},
		{[]site.Reply{{Fault: site.Reset}}, "DeadLettered Network ConnectionReset", 12},
		{[]site.Reply{{Fault: site.Half}}, "DeadLettered ParseTransient FieldMissing", 6},
		{[]site.Reply{{Changed: true}}, "DeadLettered ParseStructural FieldMissing", 1},
		{[]site.Reply{{Status: 429, RetryAfter: "0.5"}, ok}, "Succeeded", 2},
		{[]site.Reply{{Status: 429, RetryAfter: "99999999999999999999"}}, "DeadLettered RateLimit RetryAfterTooLong", 1},
		{[]site.Reply{{Status: 403}}, "DeadLettered Blocked Forbidden", 1},
		{[]site.Reply{{Status: 401}}, "DeadLettered Auth Unauthorized", 1},
		{[]site.Reply{{Status: 400}}, "DeadLettered Permanent BadRequest", 1},
		{[]site.Reply{{Location: "/page"}}, "DeadLettered Permanent RedirectLoop", 3},
		{[]site.Reply{{Location: "ftp://files.example/"}}, "DeadLettered Permanent BadRedirect", 1},
	}
	s := site.ForTest(t)
	var urls []string
	for n, c := range cases {
		s.Add(site.Rule{Host: site.Loopback(n), Path: "/page", Replies: c.replies})
		urls = append(urls, s.URLOn(site.Loopback(n), "/page"))
	}
	j := newJob(t, prices, quick, urls...).start()
	p := j.finish()
	for n, c := range cases {
		j.wantOutcome(urls[n], c.outcome)
		expect.Equal(t, c.outcome+": requests", len(s.Requests(site.Loopback(n), "/page")), c.requests)
	}
	j.wantRecords(urls[0], urls[2], urls[7])
	expect.Equal(t, "categories", len(p.Errors), 8)
	asked := s.Requests(site.Loopback(7), "/page")
	if gap := asked[1].Time.Sub(asked[0].Answered); gap < time.Second {
		t.Errorf("came back %s after Retry-After: 0.5", gap)
	}
}

func TestRetryAfterHoldsTheHostAcrossRestarts(t *testing.T) {
	t.Parallel()
	s := site.ForTest(t, site.Rule{Path: "/p/1", Replies: []site.Reply{{Status: 429, RetryAfter: "3"}, {}}})
	urls := numbered(s.URL("/p/"), 6)
	j := newJob(t, "{politeness: {concurrencyPerHost: 1}, fetchers: {exitAfterIdle: 100ms}}", "", urls...).start()
	p := j.until(v1alpha1.Idle)
	j.stop()
	refusal := s.Requests("", "/p/1")[0].Answered
	if wait := p.NextAttemptTime.Sub(refusal); wait < 3*time.Second || len(p.Hosts) != 1 || p.Hosts[0].PausedUntil == nil {
		t.Errorf("the next attempt is after %s, with hosts %+v", wait, p.Hosts)
	}
	j.start().finish()
	j.wantRecords(urls...)
	expect.Equal(t, "early requests", site.Judge(s.Log()).Early, 0)
	expect.Equal(t, "requests", len(s.Requests("", "/p/*")), 7)
}

func TestHostThatIsDownCostsFewRequestsAndLosesNothing(t *testing.T) {
	t.Parallel()
	for _, robots := range []string{"Obey", "Ignore"} {
		t.Run(robots, func(t *testing.T) {
			t.Parallel()
			s := site.ForTest(t)
			restore := s.Add(site.Rule{DownFor: time.Hour})
			urls := numbered(s.URL("/p/"), 2000)
			j := newJob(t, "politeness: {robotsTxt: "+robots+"}", "{circuitBreaker: {giveUpAfter: 1s}, requeue: {after: [1s, 1s, 1s, 1s, 1s, 1s]}}", urls...).start()
			p := j.await("a round", func(p *v1alpha1.Progress) bool { return p.Requeues > 0 })
			expect.Equal(t, "breaker", p.Hosts[0].Breaker, "Open")
			atMost(t, "requests while down", len(s.Log()), 20)
			restore()
			j.finish()
			j.wantRecords(urls...)
		})
	}
}

func TestHostThatNeverReturnsIsGivenUpAndRedriven(t *testing.T) {
	t.Parallel()
	s := site.ForTest(t)
	restore := s.Add(site.Rule{Path: "/p/*", Replies: []site.Reply{{Status: 502}}})
	urls := numbered(s.URL("/p/"), 500)
	j := newJob(t, "", "{circuitBreaker: {giveUpAfter: 1s}, requeue: {after: []}}", urls...).start()
	expect.Equal(t, "dead letters", j.finish().Counts.DeadLettered, 500)
	j.wantOutcome(urls[250], "DeadLettered Server HostUnavailable")
	atMost(t, "requests", len(s.Log()), 20)

	restore()
	expect.Equal(t, "after a redrive of another category", j.redrive(v1alpha1.Redrive{ID: "1", Categories: []v1alpha1.Category{v1alpha1.Blocked}}).finish().Counts.DeadLettered, 500)
	expect.Equal(t, "after a redrive of another host", j.redrive(v1alpha1.Redrive{ID: "2", Hosts: []string{"other.example"}}).finish().Counts.DeadLettered, 500)
	j.redrive(v1alpha1.Redrive{ID: "3", Reasons: []string{"HostUnavailable"}, Hosts: []string{"127.0.0.1"}}).finish()
	j.wantRecords(urls...)
}

func TestRedriveFiresOnce(t *testing.T) {
	t.Parallel()
	s := site.ForTest(t, site.Rule{Path: "/bad", Replies: []site.Reply{{Status: 400}}})
	j := newJob(t, "", "", s.URL("/bad")).start()
	j.finish()
	j.redrive(v1alpha1.Redrive{ID: "1"}).finish()
	j.apply().finish()
	j.stop()
	j.start().finish()
	expect.Equal(t, "requests", len(s.Requests("", "/bad")), 2)
	expect.Equal(t, "attempts kept", len(j.wantOutcome(s.URL("/bad"), "DeadLettered Permanent BadRequest").History), 2)
}

func TestForbiddenSectionDoesNotCondemnItsSite(t *testing.T) {
	t.Parallel()
	s := site.ForTest(t, site.Rule{Path: "/private/*", Replies: []site.Reply{{Status: 403}}})
	open := numbered(s.URL("/p/"), 100)
	j := newJob(t, "", "", slices.Concat(numbered(s.URL("/private/"), 1000), open)...).start()
	expect.Equal(t, "dead letters", j.finish().Counts.DeadLettered, 1000)
	j.wantRecords(open...)
	atMost(t, "requests", len(s.Log()), 1150)
}

func TestFixedSelectorRecoversPagesWithNoRequest(t *testing.T) {
	t.Parallel()
	for _, minified := range []bool{false, true} {
		t.Run(fmt.Sprint("minified=", minified), func(t *testing.T) {
			t.Parallel()
			s := site.ForTest(t, site.Rule{Path: "/p/*", Replies: []site.Reply{{Changed: true, Minified: minified}}})
			urls := numbered(s.URL("/p/"), 1000)
			j := newJob(t, prices, "", urls...).start()
			expect.Equal(t, "dead letters", j.finish().Counts.DeadLettered, 1000)
			requests := len(s.Requests("", "/p/*"))
			atMost(t, "requests", requests, 1012)
			j.stop()

			j.configure("extract: [{fields: [{name: price, css: .still-wrong, required: true}]}]", "")
			expect.Equal(t, "dead letters after a wrong fix", j.start().finish().Counts.DeadLettered, 1000)
			j.configure("extract: [{fields: [{name: title, css: title, required: true}]}]", "")
			p := j.apply().finish()
			j.wantRecords(urls...)
			expect.Equal(t, "requests after the fix", len(s.Requests("", "/p/*")), requests)
			for _, e := range p.Errors {
				expect.Equal(t, "URLs that stand failed", e.Retrying+e.DeadLettered, 0)
			}
		})
	}
}

func TestPostIsSentAgainOnlyWhenThatIsSafe(t *testing.T) {
	t.Parallel()
	s := site.ForTest(t,
		site.Rule{Path: "/error*", Replies: []site.Reply{{Status: 500}, {}}},
		site.Rule{Path: "/reset", Replies: []site.Reply{{Fault: site.Reset}, {}}},
		site.Rule{Path: "/limited", Replies: []site.Reply{{Status: 429, RetryAfter: "1"}, {}}},
		serve("/item", site.Reply{Status: 302, Location: "/item"}, site.Reply{}),
		serve("/old", site.Reply{Status: 307, Location: "/new"}), serve("/new", site.Reply{Status: 429, RetryAfter: "1"}, site.Reply{}),
		site.Rule{Path: "/form", Replies: []site.Reply{{Status: 303, Location: "/error-page"}}},
	)
	post := func(path, more string) string {
		return fmt.Sprintf(`{"url":%q,"method":"POST","body":"x"%s}`, s.URL(path), more)
	}
	j := newJob(t, "", quick, post("/error", ""), post("/reset", ""), post("/limited", ""), post("/form", ""),
		post("/old", ""), fmt.Sprintf(`{"url":%q,"method":"PATCH"}`, s.URL("/item")),
		post("/error-with-key", `,"headers":{"Idempotency-Key":"7"}`)).start()
	j.finish()
	want := map[string]int{"/error": 1, "/reset": 1, "/limited": 2, "/form": 1, "/error-page": 2, "/error-with-key": 2, "/old": 1, "/new": 2}
	check := func() {
		t.Helper()
		for path, n := range want {
			expect.Equal(t, path, len(s.Requests("", path)), n)
		}
	}
	check()
	expect.Equal(t, "method after 302", s.Requests("", "/item")[1].Method, "GET")
	expect.Equal(t, "method after 303", s.Requests("", "/error-page")[1].Method, "GET")
	j.redrive(v1alpha1.Redrive{ID: "all"}).finish()
	check()
	j.redrive(v1alpha1.Redrive{ID: "named", Reasons: []string{"InternalServerError"}}).finish()
	want["/error"] = 2
	check()
	j.wantOutcome(s.URL("/reset"), "DeadLettered Network ConnectionReset")
}

func TestRedirectsObeyTheHostTheyLeadTo(t *testing.T) {
	t.Parallel()
	s := site.ForTest(t)
	target := site.Loopback(1)
	s.Add(site.Rule{Host: target, Path: "/p/0", Replies: []site.Reply{{Status: 429, RetryAfter: "1"}, {Status: 503}, {}}})
	urls := numbered(s.URL("/short/"), 8)
	for n := range urls {
		s.Add(site.Rule{Path: fmt.Sprint("/short/", n), Replies: []site.Reply{{Location: s.URLOn(target, fmt.Sprint("/p/", n))}}})
	}
	j := newJob(t, "{politeness: {concurrencyPerHost: 1}, request: {headers: {Authorization: secret}}}", quick, urls...).start()
	j.finish()
	j.wantRecords(urls...)
	expect.Equal(t, "final URL", j.outcomes()[urls[0]].FinalURL, s.URLOn(target, "/p/0"))
	expect.Equal(t, "early requests", site.Judge(s.Log()).Early, 0)
	for _, r := range s.Requests(target, "") {
		expect.Equal(t, "Authorization on the other host", r.Header.Get("Authorization"), "")
	}
}

func TestDelayAndConcurrencyAreKept(t *testing.T) {
	t.Parallel()
	s := site.ForTest(t, site.Rule{Latency: 10 * time.Millisecond})
	j := newJob(t, "politeness: {concurrencyPerHost: 3}", "", numbered(s.URL("/p/"), 60)...).start()
	j.finish()
	log := s.Log()
	for i, r := range log {
		open := slices.DeleteFunc(slices.Clone(log[:i+1]), func(earlier site.Request) bool { return !earlier.Answered.After(r.Time) })
		atMost(t, "requests at once", len(open), 3)
	}

	slow := site.ForTest(t)
	began := time.Now()
	j = newJob(t, "{politeness: {delay: 200ms}, fetchers: {exitAfterIdle: 10ms}}", "", numbered(slow.URL("/p/"), 4)...).start()
	j.await("the end", func(p *v1alpha1.Progress) bool {
		expect.Equal(t, "idle during a delay", p.Activity == v1alpha1.Idle, false)
		return p.Activity == v1alpha1.Finished
	})
	for n, r := range slow.Log() {
		if since := r.Time.Sub(began); since < time.Duration(n)*200*time.Millisecond {
			t.Errorf("request %d came after %s", n, since)
		}
	}
}

func TestRedriveReachesAHostBehindARedirect(t *testing.T) {
	t.Parallel()
	s := site.ForTest(t)
	target := site.Loopback(1)
	s.Add(site.Rule{Host: "127.0.0.1", Path: "/p/*", Replies: []site.Reply{{Location: s.URLOn(target, "/page")}}})
	lift := s.Add(site.Rule{Host: target, Replies: []site.Reply{{Status: 403}}})
	urls := numbered(s.URL("/p/"), 15)
	j := newJob(t, "", "circuitBreaker: {giveUpAfter: 1s}", urls...).start()
	expect.Equal(t, "dead letters", j.finish().Counts.DeadLettered, 15)
	lift()
	j.redrive(v1alpha1.Redrive{ID: "1"}).finish()
	j.wantRecords(urls...)
}

func TestBadURLsAtTheEndDoNotPassForAnOutage(t *testing.T) {
	t.Parallel()
	s := site.ForTest(t, serve("/bad/*", site.Reply{Status: 500}))
	var rows []string
	for _, url := range append([]string{s.URL("/ok")}, numbered(s.URL("/bad/"), 3)...) {
		rows = append(rows, fmt.Sprintf(`{"url":%q,"headers":{"Accept":"text/html"}}`, url))
	}
	j := newJob(t, "", quick, rows...).start()
	j.finish()
	j.wantOutcome(s.URL("/bad/0"), "DeadLettered Server InternalServerError")
	j.wantRecords(s.URL("/ok"))
}
