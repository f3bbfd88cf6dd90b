package crawl_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/engine/store/ledger"
	"crawloperator.dev/operator/test/expect"
	"crawloperator.dev/operator/test/site"
)

// linksSample is a job with links, a chain and redirects. Its sample was stopped while /short and /list/3 were slow.
func linksSample(t *testing.T) (*job, *site.Site) {
	links := func(path string, to ...string) site.Rule { return serve(path, site.Reply{Links: to}) }
	next := func(n int) site.Rule {
		return serve(fmt.Sprint("/list/", n), site.Reply{Body: fmt.Sprintf(`<html><body><link class=next href=/list/%d></body></html>`, n+1)})
	}
	s := site.InMemory(serve("/start", site.Reply{Location: "/"}), links("/", "/short", "/long/1", "/old"), serve("/old", site.Reply{Location: "/new"}),
		links("/long/1", "/long/2"), links("/long/2", "/page"), links("/page", "/below"), links("/short", "/page", "/", "/new"), next(1), next(2), next(3))
	return newJob(t, "{follow: {maxDepth: 3}, paginate: {css: link.next}, politeness: {concurrencyPerHost: 4}}", "",
		fmt.Sprintf(`{"url":%q}`, s.URL("/start")), fmt.Sprintf(`{"url":%q,"meta":7}`, s.URL("/list/1"))).on(s), s
}

func writeLinksSample(t *testing.T, dir string) {
	j, s := linksSample(t)
	s.Add(site.Rule{Path: "/short", Latency: time.Minute}, site.Rule{Path: "/list/3", Latency: time.Minute})
	j.start()
	time.Sleep(time.Second)
	j.stop()
	j.must(os.CopyFS(dir, os.DirFS(j.dir)))
	j.must(os.Remove(filepath.Join(dir, "lock")))
}

// TestEveryFormatResumesItsLinks finishes a crawl that each format's first release left half done.
// The samples must never be rewritten.
func TestEveryFormatResumesItsLinks(t *testing.T) {
	t.Parallel()
	for version := 1; version <= ledger.FormatVersion; version++ {
		inBubble(t, func(t *testing.T) {
			sample := fmt.Sprintf("testdata/format-%d-links", version)
			if _, err := os.Stat(sample); err != nil && *addFormat {
				writeLinksSample(t, sample)
			}
			j, s := linksSample(t)
			j.must(os.CopyFS(j.dir, os.DirFS(sample)))
			p := j.start().finish()

			redirected, requests := "/new", 4
			if version == 1 {
				// It has no stored links, so /page is read again for the one that was too deep.
				redirected, requests = "/old", 5
			}
			var urls []string
			for _, path := range []string{"/start", "/short", "/long/1", "/long/2", "/page", "/below", redirected} {
				urls = append(urls, s.URL(path))
			}
			j.wantRecords(append(urls, numbered(s.URL("/list/"), 5)[1:]...)...)
			expect.Equal(t, "requests", len(s.Log()), requests)
			expect.Equal(t, "meta at the end of the chain", string(j.outcomes()[s.URL("/list/4")].Meta), "7")
			expect.Equal(t, "faults", len(p.Faults), 0)
		})
	}
}

// In the sample, /new failed and then the link /old, which redirects to it, recorded it.
func TestFormat1PageThatARedirectRecordedIsNotRecordedAgain(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		s := site.InMemory()
		j := newJob(t, "follow: {}", "", s.URL("/")).on(s)
		j.must(os.CopyFS(j.dir, os.DirFS("testdata/format-1-redirect")))
		time.Sleep(time.Until(time.Date(2027, 2, 1, 0, 0, 0, 0, time.UTC))) // The sample was written by the real clock.
		j.start().finish()
		j.redrive(v1alpha1.Redrive{ID: "1"}).finish()
		j.wantRecords(s.URL("/"), s.URL("/old"))
	})
}
