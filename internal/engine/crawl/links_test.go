package crawl_test

import (
	"fmt"
	"testing"

	"crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/test/expect"
	"crawloperator.dev/operator/test/site"
)

func linksTo(path string, targets ...string) site.Rule {
	return serve(path, site.Reply{Links: targets})
}

func TestLinksAreFollowedWithinScope(t *testing.T) {
	t.Parallel()
	s := site.ForTest(t)
	abroad := s.URLOn(site.Loopback(1), "")
	s.Add(serve("/start", site.Reply{Location: "/"}),
		linksTo("/", "/Item/AB", "/item/ab#top", "/", "/missing", "/away", "/old", abroad+"/ok", abroad+"/missing"),
		linksTo("/item/ab", "/old-too", "/start"), linksTo("/ok", "/never"),
		serve("/missing", site.Reply{Status: 404}), serve("/away", site.Reply{Location: abroad + "/elsewhere"}),
		serve("/old", site.Reply{Location: "/new"}), serve("/old-too", site.Reply{Location: "/item/ab"}))
	pages := []string{s.URL("/start"), s.URL("/Item/AB"), s.URL("/item/ab"), s.URL("/old")}

	j := newJob(t, "follow: {}", "", s.URL("/start")).start()
	expect.Equal(t, "limits", len(j.finish().Limits), 0)
	j.wantRecords(pages...)
	expect.Equal(t, "found on", j.wantOutcome(s.URL("/missing"), "Gone NotFound").FoundOn, s.URL("/"))
	j.wantOutcome(s.URL("/away"), "Skipped RedirectedOutOfScope")
	j.wantOutcome(s.URL("/old-too"), "Skipped AlreadyRecorded")
	expect.Equal(t, "requests abroad", len(s.Requests(site.Loopback(1), "")), 0)
	expect.Equal(t, "requests for the home page", len(s.Requests("", "/")), 1)

	j = newJob(t, "follow: {external: Check}", "", s.URL("/start")).start()
	j.finish()
	j.wantRecords(pages...)
	j.wantOutcome(abroad+"/ok", "Succeeded")
	j.wantOutcome(abroad+"/elsewhere", "Succeeded")
	j.wantOutcome(abroad+"/missing", "Gone NotFound")
	expect.Equal(t, "requests past an external link", len(s.Requests("", "/never")), 0)
}

func TestEndlessSiteIsBounded(t *testing.T) {
	t.Parallel()
	s := site.ForTest(t, linksTo("/calendar/*", "next/", "previous/"))
	for follow, want := range map[string]struct {
		total int64
		limit string
	}{"{maxDepth: 3}": {15, v1alpha1.LimitMaxDepth}, "{maxPages: 40}": {40, v1alpha1.LimitMaxPages}} {
		p := newJob(t, "follow: "+follow, "", s.URL("/calendar/")).start().finish()
		if p.Counts.Succeeded != want.total || len(p.Limits) != 1 || p.Limits[0].Reason != want.limit {
			t.Errorf("%s: %+v, %+v", follow, p.Counts, p.Limits)
		}
	}
}

func TestCookieThenRedirectToItself(t *testing.T) {
	t.Parallel()
	s := site.ForTest(t, serve("/door", site.Reply{Location: "/door", Header: map[string]string{"Set-Cookie": "seen=1"}}, site.Reply{}))
	j := newJob(t, "follow: {}", "", s.URL("/door")).start()
	j.finish()
	j.wantRecords(s.URL("/door"))
	expect.Equal(t, "cookie", s.Requests("", "/door")[1].Header.Get("Cookie"), "seen=1")
}

func TestPagination(t *testing.T) {
	t.Parallel()
	page := func(next string) site.Reply {
		return site.Reply{Body: fmt.Sprintf(`{"items":[{"id":1},{"id":2}],"next":%s}`, next), Header: map[string]string{"Content-Type": "application/json"}}
	}
	spec := func(id string) string {
		return "{paginate: {jsonPath: $.next, queryParam: cursor}, extract: [{each: {jsonPath: '$.items[*]'}, fields: [{name: id, jsonPath: " + id + ", required: true}]}]}"
	}
	for name, c := range map[string]struct {
		third   site.Reply
		records int64
		fault   string
	}{
		"whole":           {page("null"), 6, ""},
		"expired cursor":  {site.Reply{Status: 404}, 4, "is Gone"},
		"error":           {site.Reply{Status: 400}, 4, "is DeadLettered"},
		"back to a page":  {page(`"b"`), 6, "names an earlier page"},
		"the same cursor": {page(`"c"`), 6, "names an earlier page"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := site.ForTest(t, serve("/api", page(`"b"`)), serve("/api?cursor=b", page(`"c"`)), serve("/api?cursor=c", c.third))
			// A wrong selector neither cuts the chain short nor, once fixed, makes it seem to loop.
			j := newJob(t, spec("$.wrong"), "", s.URL("/api")).start()
			j.finish()
			j.configure(spec("$.id"), "")
			p := j.apply().finish()
			expect.Equal(t, "records", p.Counts.Records, c.records)
			expect.Equal(t, "requests", len(s.Requests("", "/api*")), 3)
			if c.fault == "" {
				expect.Equal(t, "faults", len(p.Faults), 0)
			} else {
				j.wantFault(p, v1alpha1.FaultPaginationBroken, c.fault)
			}
		})
	}
}

func TestHalfAPageIsNotTheLastPage(t *testing.T) {
	t.Parallel()
	next := func(to string) site.Reply {
		return site.Reply{Body: `<html><body><p>Many items come first.</p><p>Many more.</p><p>And more.</p><a rel=next href="` + to + `">on</a></body></html>`}
	}
	half := next("/3")
	half.Fault = site.Half
	s := site.ForTest(t, serve("/1", next("/2")), serve("/2", half, next("/3")))
	j := newJob(t, "paginate: {css: 'a[rel=next]'}", quick, s.URL("/1")).start()
	j.finish()
	j.wantRecords(s.URL("/1"), s.URL("/2"), s.URL("/3"))
}

func TestPageFetchedTwiceDoesNotForkItsChain(t *testing.T) {
	t.Parallel()
	page := func(next, rest string) site.Reply {
		return site.Reply{Body: `<html><body><a rel=next href="` + next + `">on</a>` + rest}
	}
	s := site.ForTest(t, serve("/1", page("/2?token=a", "<p>half"), page("/2?token=b", "<p class=price>1</p></body></html>")))
	row := func(id int) string { return fmt.Sprintf(`{"url":%q,"meta":%d}`, s.URL("/1"), id) }
	j := newJob(t, prices+"paginate: {css: 'a[rel=next]'}", quick, row(1), row(2)).start()
	j.finish()
	first, second := s.URL("/1"), s.URL("/2?token=a")
	j.wantRecords(first, second, first, second)

	j.setList(row(1), row(2), row(3))
	expect.Equal(t, "faults", len(j.apply().finish().Faults), 0)
	j.wantRecords(first, second, first, second, first, second)
}

func TestPageComesIntoScopeWhileItIsChecked(t *testing.T) {
	t.Parallel()
	s := site.ForTest(t)
	abroad := s.URLOn(site.Loopback(1), "")
	s.Add(linksTo("/a", abroad+"/x"), linksTo("/b", "/x"), linksTo("/x", "/y"))
	releaseSeed, releaseCheck := s.Add(site.Rule{Path: "/b", Hold: true}), s.Add(site.Rule{Path: "/x", Hold: true})
	j := newJob(t, "follow: {external: Check}", "", s.URL("/a"), abroad+"/b").start()
	expect.Eventually(t, "the check", func() bool { return len(s.Requests("", "/x")) > 0 })
	releaseSeed()
	j.await("both seeds", func(p *v1alpha1.Progress) bool { return p.Counts.Succeeded == 2 })
	releaseCheck()
	j.finish()
	j.wantRecords(s.URL("/a"), abroad+"/b", abroad+"/x", abroad+"/y")
}

func TestShorterWayFoundLateStillCounts(t *testing.T) {
	t.Parallel()
	s := site.ForTest(t, linksTo("/", "/short", "/a"), linksTo("/short", "/x"), linksTo("/a", "/b"), linksTo("/b", "/x"), linksTo("/x", "/y"))
	release := s.Add(site.Rule{Path: "/short", Hold: true})
	j := newJob(t, "follow: {maxDepth: 3}", "", s.URL("/")).start()
	j.await("the longer way", func(p *v1alpha1.Progress) bool { return p.Counts.Succeeded == 4 })
	release()
	j.finish()
	j.wantRecords(s.URL("/"), s.URL("/short"), s.URL("/a"), s.URL("/b"), s.URL("/x"), s.URL("/y"))
}

func TestEachPageIsRecordedOnceWhateverLeadsToIt(t *testing.T) {
	t.Parallel()
	moved := site.Reply{Status: 301, Location: "/b"}
	s := site.ForTest(t, serve("/", site.Reply{Links: []string{"/b", "/a1", "/a2", "/bounced"}}, site.Reply{Location: "/bounced"}),
		serve("/b", site.Reply{Status: 400}, site.Reply{}), serve("/a1", moved), serve("/a2", moved),
		serve("/bounced", site.Reply{Location: "/"}, site.Reply{}))
	j := newJob(t, "{follow: {}, politeness: {concurrencyPerHost: 1}}", "", s.URL("/")).start()
	j.finish()
	j.redrive(v1alpha1.Redrive{ID: "1"}).finish()
	j.wantRecords(s.URL("/"), s.URL("/a1"), s.URL("/bounced"))
}

func TestListingASkippedLinkRecordsIt(t *testing.T) {
	t.Parallel()
	s := site.ForTest(t)
	s.Add(linksTo("/", "/away"), serve("/away", site.Reply{Location: s.URLOn(site.Loopback(1), "/elsewhere")}))
	j := newJob(t, "follow: {}", "", s.URL("/")).start()
	j.finish()
	j.wantOutcome(s.URL("/away"), "Skipped RedirectedOutOfScope")
	j.setList(s.URL("/"), s.URL("/away"))
	j.apply().finish()
	j.wantRecords(s.URL("/"), s.URL("/away"))
	expect.Equal(t, "attempts in the record", j.records()[1].Attempts, 2)
}
