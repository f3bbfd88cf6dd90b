package crawl_test

import (
	"fmt"
	"slices"
	"testing"

	"crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/test/expect"
	"crawloperator.dev/operator/test/site"
)

func matching(pattern string) string {
	return fmt.Sprintf("{follow: {}, politeness: {concurrencyPerHost: 1}, extract: [{urlPattern: '%s', fields: [{name: title, css: h1}]}]}", pattern)
}

func TestCorrectedPatternFetchesOnlyThePagesThatNowMatch(t *testing.T) {
	t.Parallel()
	s := site.ForTest(t)
	release := s.Add(site.Rule{Path: "/p/held", Hold: true})
	urls := []string{s.URL("/first"), s.URL("/p/done"), s.URL("/p/held"), s.URL("/about")}
	j := newJob(t, matching("/first|/typo/"), "", slices.Concat(urls[3:], urls[:3])...).start()
	expect.Eventually(t, "the held request", func() bool { return len(s.Requests("", "/p/held")) > 0 })
	j.configure(matching("/first|/p/"), "")
	j.apply()
	release()
	counts := j.finish().Counts
	j.wantRecords(urls[:3]...)
	expect.Equal(t, "counts", counts, v1alpha1.Counts{Total: 4, Succeeded: 4, Attempts: 6, Records: 3, RecordsBeforeEdit: 1, Unmatched: 1})
	expect.Equal(t, "requests for the other pages", len(s.Requests("", "/first"))+len(s.Requests("", "/about")), 2)
}

func TestCorrectedPatternGoesByTheEditedList(t *testing.T) {
	t.Parallel()
	s := site.ForTest(t)
	j := newJob(t, matching("/typo/"), "", s.URL("/p/kept"), s.URL("/p/removed")).start()
	j.finish()
	j.setList(s.URL("/p/kept"), s.URL("/p/added"))
	j.apply().finish()
	j.configure(matching("/p/"), "")
	j.apply().finish()
	j.wantRecords(s.URL("/p/kept"), s.URL("/p/added"))
}

func TestPatternAndListEditedTogetherLoseNoURL(t *testing.T) {
	t.Parallel()
	s := site.ForTest(t)
	urls := numbered(s.URL("/p/"), 1500) // so many that the list is read while the sweep goes on
	j := newJob(t, matching("/typo/"), "", urls[1:]...).start()
	j.finish()
	j.stop()
	slices.Reverse(urls)
	j.setList(urls...)
	j.configure(matching("/p/"), "")
	j.start().finish()
	j.wantRecords(urls...)
}

func TestCorrectedPatternRecordsALinkThatStoodForAnotherPage(t *testing.T) {
	t.Parallel()
	s := site.ForTest(t, serve("/start", site.Reply{Links: []string{"/p/x", "/old"}}), serve("/cookie", site.Reply{Status: 404}),
		site.Rule{Path: "/p/x", Replies: []site.Reply{{Status: 302, Location: "/cookie"}, {}}},
		serve("/old", site.Reply{Status: 302, Location: "/p/x"}))
	j := newJob(t, matching("/typo/"), "", s.URL("/start")).start()
	j.finish()
	j.configure(matching("/p/"), "")
	j.apply().finish()
	j.wantRecords(s.URL("/old"))
}

func TestCorrectedPatternSendsNoPostAgain(t *testing.T) {
	t.Parallel()
	s := site.ForTest(t)
	j := newJob(t, matching("/typo/"), "", fmt.Sprintf(`{"url":%q,"method":"POST"}`, s.URL("/p/order"))).start()
	j.finish()
	j.configure(matching("/p/"), "")
	expect.Equal(t, "unmatched", j.apply().finish().Counts.Unmatched, 1)
	expect.Equal(t, "requests", len(s.Requests("", "/p/order")), 1)
}
