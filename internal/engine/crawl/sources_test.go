package crawl_test

import (
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/test/expect"
	"crawloperator.dev/operator/test/site"
)

func plain(lines ...string) site.Reply {
	return site.Reply{Body: strings.Join(lines, "\n") + "\n", Header: map[string]string{"Content-Type": "text/plain"}}
}

func serve(path string, replies ...site.Reply) site.Rule {
	return site.Rule{Path: path, Replies: replies}
}

func sitemap(kind, entry string, urls ...string) site.Reply {
	body := "<" + kind + ` xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">`
	for _, url := range urls {
		body += fmt.Sprintf("<%s><loc>%s</loc></%[1]s>", entry, url)
	}
	return site.Reply{Body: body + "</" + kind + ">", Header: map[string]string{"Content-Type": "application/xml"}}
}

func (j *job) wantFault(p v1alpha1.Progress, reason, words string) {
	j.t.Helper()
	if len(p.Faults) != 1 || p.Faults[0].Reason != reason || !strings.Contains(p.Faults[0].Message, words) {
		j.t.Errorf("faults are %+v, want %s with %q", p.Faults, reason, words)
	}
}

func TestListCutShortIsFetchedAgain(t *testing.T) {
	t.Parallel()
	s := site.ForTest(t)
	urls := numbered(s.URL("/page/"), 301)
	whole, reordered := plain(urls...), plain(slices.Concat(urls[200:], urls[:200])...)
	cut := whole
	cut.Fault = site.Cut
	for name, last := range map[string]site.Reply{"same": whole, "changed": reordered} {
		s.Add(serve("/"+name, site.Reply{Status: 503}, cut, last))
		j := newJob(t, fmt.Sprintf("sources: [{list: %q}]", s.URL("/"+name)), quick).start()
		expect.Equal(t, "faults", len(j.finish().Faults), 0)
		j.wantRecords(urls...)
	}
	expect.Equal(t, "requests", len(s.Requests("", "/page/*")), 2*len(urls))
}

func TestUnreadableSourceFailsTheRunUntilRedriven(t *testing.T) {
	t.Parallel()
	s := site.ForTest(t)
	s.Add(serve("/list", site.Reply{Status: 404}, plain(s.URL("/p/2"))))
	j := newJob(t, fmt.Sprintf("{urls: [%q], sources: [{list: %q}]}", s.URL("/p/1"), s.URL("/list")), quick).start()
	j.wantFault(j.finish(), v1alpha1.FaultSourceUnreadable, "/list could not be read: Permanent/NotFound")
	expect.Equal(t, "faults", len(j.redrive(v1alpha1.Redrive{ID: "1"}).finish().Faults), 0)
	j.wantRecords(s.URL("/p/1"), s.URL("/p/2"))
}

func TestBadLineIsADeadLetterWithItsNumber(t *testing.T) {
	t.Parallel()
	s := site.ForTest(t)
	j := newJob(t, "", "", "\ufeff"+s.URL("/p/1")+"\r", "\r", "no URL\r", s.URL("/p/2")).start()
	j.finish()
	j.redrive(v1alpha1.Redrive{ID: "1"}).finish()
	j.wantRecords(s.URL("/p/1"), s.URL("/p/2"))
	if o := j.wantOutcome("no URL", "DeadLettered Permanent BadURL"); !strings.Contains(o.Detail, "line 3") {
		t.Errorf("detail is %q", o.Detail)
	}
}

func TestRepeatedRowsAreFetchedOnceAndEachGetsItsRecord(t *testing.T) {
	t.Parallel()
	s := site.ForTest(t)
	row := func(id int) string { return fmt.Sprintf(`{"url":%q,"meta":{"id":%d}}`+"\n", s.URL("/p/1"), id) }
	rest := make(chan struct{})
	list := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// The blank lines carry it past any look at the start of the file.
		fmt.Fprint(w, row(1), row(2), row(1), strings.Repeat("\n", 1<<17))
		_ = http.NewResponseController(w).Flush()
		select {
		case <-rest:
			fmt.Fprint(w, row(3), row(2))
		case <-r.Context().Done():
		}
	}))
	t.Cleanup(list.Close)
	spec := fmt.Sprintf("sources: [{list: %q}]", list.URL+"/list.jsonl")
	j := newJob(t, spec, "").start()
	j.await("a page before the list's end", func(p *v1alpha1.Progress) bool { return p.Counts.Succeeded == 1 })
	close(rest)
	metas := func() string {
		j.finish()
		var all []string
		for _, r := range j.records() {
			all = append(all, string(r.Meta))
		}
		slices.Sort(all)
		return strings.Join(all, "")
	}
	expect.Equal(t, "records", metas(), `{"id":1}{"id":2}{"id":3}`)
	expect.Equal(t, "requests", len(s.Requests("", "/p/1")), 1)

	j.setList(row(4))
	j.configure(spec, "")
	j.apply()
	expect.Equal(t, "records after an edit", metas(), `{"id":1}{"id":2}{"id":3}{"id":4}`)
}

func TestSitemapsAreFoundThroughRobotsTxt(t *testing.T) {
	t.Parallel()
	s := site.ForTest(t)
	s.Add(serve("/robots.txt", plain("Sitemap: "+s.URL("/index.xml"))),
		serve("/index.xml", sitemap("sitemapindex", "sitemap", s.URL("/index.xml"), s.URL("/moved.xml"), s.URL("/b.txt"))),
		serve("/moved.xml", site.Reply{Location: "/a.xml"}),
		serve("/a.xml", sitemap("urlset", "url", s.URL("/p/1"), s.URL("/p/2"))),
		serve("/b.txt", plain(s.URL("/p/2"), s.URL("/p/3"))))
	j := newJob(t, fmt.Sprintf("sources: [{sitemap: %q}]", s.URL("/")), "").start()
	expect.Equal(t, "faults", len(j.finish().Faults), 0)
	j.wantRecords(s.URL("/p/1"), s.URL("/p/2"), s.URL("/p/3"))
	expect.Equal(t, "requests for the index", len(s.Requests("", "/index.xml")), 1)

	bare := site.ForTest(t)
	bare.Add(serve("/sitemap.xml", sitemap("urlset", "url", bare.URL("/p/1"))))
	j = newJob(t, fmt.Sprintf("sources: [{sitemap: %q}]", bare.URL("")), "").start()
	j.finish()
	j.wantRecords(bare.URL("/p/1"))
}

func TestSitemapsNestFiveDeep(t *testing.T) {
	t.Parallel()
	s := site.ForTest(t)
	for n := range 7 {
		s.Add(serve(fmt.Sprint("/level/", n), sitemap("sitemapindex", "sitemap", s.URL(fmt.Sprint("/level/", n+1)))))
	}
	j := newJob(t, fmt.Sprintf("sources: [{sitemap: %q}]", s.URL("/level/0")), "").start()
	j.wantFault(j.finish(), v1alpha1.FaultSourceUnreadable, "nested more than 5 deep")
	expect.Equal(t, "requests", len(s.Requests("", "/level/*")), 5)
}

func TestShardsSplitTheSitesBetweenThem(t *testing.T) {
	t.Parallel()
	s := site.ForTest(t)
	lines := []string{"no URL"}
	for n := range 40 {
		lines = append(lines, numbered(s.URLOn(site.Loopback(n), "/p/"), 3)...)
	}
	var all []string
	for index := range int32(4) {
		j := newJob(t, "", "", lines...)
		j.plan.Index, j.plan.Shards = index, 4
		if total := j.start().finish().Counts.Total; total < 9 || total/3*3+int64(1-min(index, 1)) != total {
			t.Errorf("shard %d has %d URLs", index, total)
		}
		all = slices.AppendSeq(all, maps.Keys(j.outcomes()))
	}
	slices.Sort(all)
	if slices.Sort(lines); !slices.Equal(all, lines) {
		t.Errorf("the shards have %v", all)
	}
}

func TestRobotsTxtIsWaitedForAndObeyed(t *testing.T) {
	t.Parallel()
	rules := plain("User-agent: *", "Disallow: /private", "Crawl-delay: 0.2")
	s := site.ForTest(t, serve("/robots.txt", site.Reply{Status: 503}, site.Reply{Status: 429, RetryAfter: "1"}, site.Reply{Location: "/rules"}),
		serve("/rules", rules), serve("/door", site.Reply{Location: "/private/2"}))
	j := newJob(t, "", "", s.URL("/p/1"), s.URL("/private/1"), s.URL("/door"), s.URL("/p/2")).start()
	j.finish()
	j.wantRecords(s.URL("/p/1"), s.URL("/p/2"))
	j.wantOutcome(s.URL("/private/1"), "Skipped RobotsTxt")
	j.wantOutcome(s.URL("/door"), "Skipped RobotsTxt")
	log := s.Log()
	expect.Equal(t, "the fourth request", log[3].Path, "/rules")
	expect.Equal(t, "requests", len(log), 7)
	if took := log[6].Time.Sub(log[2].Time).Milliseconds(); took < 3*200-100 {
		t.Errorf("three pages took %d ms", took)
	}
}

func TestSitemapCannotTakeSensitiveHeadersElsewhere(t *testing.T) {
	t.Parallel()
	s, otherPort := site.ForTest(t), site.ForTest(t)
	s.Add(serve("/map.xml", sitemap("urlset", "url", s.URL("/p/1"), otherPort.URL("/p/1"))))
	otherPort.Add(serve("/p/1", site.Reply{Status: 400}, site.Reply{}))
	const headers = "request: {headers: {X-Api-Key: secret}}\n"
	j := newJob(t, fmt.Sprintf(headers+"sources: [{sitemap: %q}]", s.URL("/map.xml")), "").start()
	j.finish()
	expect.Equal(t, "on its own origin", s.Requests("", "/p/1")[0].Header.Get("X-Api-Key"), "secret")
	for _, r := range otherPort.Log() {
		expect.Equal(t, "on another", r.Header.Get("X-Api-Key"), "")
	}

	j.configure(fmt.Sprintf(headers+"urls: [%q]", otherPort.URL("/p/1")), "")
	j.apply().finish()
	j.redrive(v1alpha1.Redrive{ID: "1"}).finish()
	expect.Equal(t, "once the user lists it", otherPort.Requests("", "/p/1")[1].Header.Get("X-Api-Key"), "secret")
}

func TestRobotsTxtThatRedirects(t *testing.T) {
	t.Parallel()
	untrusted := httptest.NewUnstartedServer(http.NotFoundHandler())
	untrusted.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	untrusted.StartTLS()
	t.Cleanup(untrusted.Close)
	s := site.ForTest(t)
	broken, apex, www := site.Loopback(1), site.Loopback(2), site.Loopback(3)
	s.Add(site.Rule{Host: broken, Path: "/robots.txt", Replies: []site.Reply{{Location: untrusted.URL}}},
		site.Rule{Host: apex, Path: "/robots.txt", Replies: []site.Reply{{Location: s.URLOn(www, "/robots.txt"), Delay: 400 * time.Millisecond}}},
		site.Rule{Host: www, Path: "/robots.txt", Replies: []site.Reply{{Status: 429, RetryAfter: "2"}, plain("User-agent: *", "Disallow: /no")}})
	allowed := []string{s.URLOn(broken, "/no"), s.URLOn(apex, "/yes"), s.URLOn(www, "/yes")}
	j := newJob(t, "", "", append(allowed, s.URLOn(apex, "/no"))...).start()
	j.finish()
	j.wantRecords(allowed...)
	expect.Equal(t, "early requests", site.Judge(s.Log()).Early, 0)
}
