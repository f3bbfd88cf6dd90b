package crawl_test

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/engine/attempt"
	"crawloperator.dev/operator/internal/engine/crawl"
	"crawloperator.dev/operator/internal/engine/web/fetch"
	"crawloperator.dev/operator/test/expect"
	"crawloperator.dev/operator/test/fakeweb"
	"crawloperator.dev/operator/test/site"
)

func pageWithNext(next string, links ...string) site.Reply {
	body := "<html><body>"
	if next != "" {
		body += fmt.Sprintf("<link class=next href=%q>", next)
	}
	for _, link := range links {
		body += fmt.Sprintf("<a href=%q>x</a>", link)
	}
	return site.Reply{Body: body + "</body></html>"}
}

func TestReviewLimitGivesTheRecordsOfItsPages(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		s := site.InMemory(site.Rule{Latency: time.Millisecond})
		for i := range 20 {
			s.Add(serve(fmt.Sprint("/list/", i), pageWithNext(fmt.Sprint("/list/", i+1))))
		}
		s.Add(serve("/rows.txt", fakeweb.List(fakeweb.Row{Text: s.URL("/list/0")}, fakeweb.Row{Stall: 5 * time.Second, Text: s.URL("/other")})))
		j := newJob(t, fmt.Sprintf("{paginate: {css: link.next}, sources: [{list: %q}]}", s.URL("/rows.txt")), "").on(s)
		c, err := crawl.Open(crawl.Options{
			Dir: j.dir, Files: j.files, Local: true, Logger: slog.New(slog.DiscardHandler), Limit: 10,
			NewClient: func(fetch.Options) (attempt.Client, error) { return j.web, nil },
		}, &j.plan)
		j.must(err)
		var ctx context.Context
		ctx, j.cancel = context.WithCancel(context.Background())
		j.crawl, j.stopped = c, make(chan error, 1)
		go func() { j.stopped <- c.Run(ctx) }()
		p := j.finish()
		expect.Equal(t, "records, one for each success", p.Counts.Records, p.Counts.Succeeded)
	})
}

func cpuOf(t *testing.T, crawl func(t *testing.T)) time.Duration {
	used := func() time.Duration {
		var u syscall.Rusage
		_ = syscall.Getrusage(syscall.RUSAGE_SELF, &u)
		return time.Duration(u.Utime.Nano())
	}
	before := used()
	inBubble(t, crawl)
	return used() - before
}

// wantLinear must run alone, since it measures the process.
func wantLinear(t *testing.T, n int, crawl func(t *testing.T, n int)) {
	small := cpuOf(t, func(t *testing.T) { crawl(t, n) })
	large := cpuOf(t, func(t *testing.T) { crawl(t, 4*n) })
	if t.Logf("%d: %v, %d: %v", n, small, 4*n, large); large > 8*small {
		t.Error("four times the pages take over eight times the work")
	}
}

func TestReviewSlowListIsLinear(t *testing.T) {
	wantLinear(t, 100, func(t *testing.T, n int) {
		s := site.InMemory()
		var rows []fakeweb.Row
		for i := range n {
			path := fmt.Sprint("/section/", i)
			s.Add(serve(path, site.Reply{Links: numbered(fmt.Sprint("/item/", i, "/"), 10)}))
			rows = append(rows, fakeweb.Row{Stall: 20 * time.Millisecond, Text: s.URL(path)})
		}
		s.Add(serve("/rows.txt", fakeweb.List(rows...)))
		p := newJob(t, fmt.Sprintf("{follow: {}, sources: [{list: %q}]}", s.URL("/rows.txt")), "").on(s).start().finish()
		expect.Equal(t, "records", p.Counts.Records, int64(11*n))
	})
}

// The pager shows the first page, the last, and five on either side.
func TestReviewNumberedPagerIsLinear(t *testing.T) {
	wantLinear(t, 1000, func(t *testing.T, n int) {
		s := site.InMemory()
		var rules []site.Rule
		for i := 1; i <= n; i++ {
			links, next := []string{"/list/1", fmt.Sprint("/list/", n)}, ""
			for k := max(i-5, 1); k <= min(i+5, n); k++ {
				links = append(links, fmt.Sprint("/list/", k))
			}
			if i < n {
				next = fmt.Sprint("/list/", i+1)
			}
			rules = append(rules, serve(fmt.Sprint("/list/", i), pageWithNext(next, links...)))
		}
		s.Add(rules...)
		p := newJob(t, "{follow: {maxDepth: 10000}, paginate: {css: link.next}, politeness: {concurrencyPerHost: 1}}", "", s.URL("/list/1")).on(s).start().finish()
		expect.Equal(t, "records", p.Counts.Records, int64(n))
	})
}

// A dangling link stands in for a disk that has no room for the file.
func TestReviewFailedFirstLastCommitIsNoDamage(t *testing.T) {
	j := newJob(t, "", "", "http://shop.example/").on(site.InMemory())
	j.must(os.CopyFS(j.dir, os.DirFS("testdata/format-1-links")))
	file := filepath.Join(j.dir, "last-commit")
	j.must(os.Symlink("missing/file", file))
	if _, err := j.open(); err == nil {
		t.Fatal("the write did not fail")
	}
	j.must(os.Remove(file))
	c, err := j.open()
	j.must(err)
	j.must(c.Close())
}

func TestReviewLastCommitAloneProvesDamage(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		s := site.InMemory(serve("/order/*", site.Reply{Status: 500}))
		j := newJob(t, "request: {method: POST, body: one}", "", s.URL("/order/1")).on(s).start()
		j.finish()
		j.stop()
		j.each("ledger", os.RemoveAll)
		j.each("format", os.Remove)
		if c, err := j.open(); err == nil {
			j.must(c.Close())
			j.start().finish()
			t.Errorf("it opens as a new run, and the POST was sent %d times", len(s.Requests("", "/order/1")))
		}
	})
}

func TestReviewRowHeadersReturnToTheirOrigin(t *testing.T) {
	s, other := site.ForTest(t), site.ForTest(t)
	s.Add(serve("/list/1", pageWithNext(other.URL("/go/2"))))
	other.Add(serve("/go/2", site.Reply{Location: s.URL("/list/2")}))
	j := newJob(t, "paginate: {css: link.next}", "", fmt.Sprintf(`{"url":%q,"headers":{"Authorization":"secret"}}`, s.URL("/list/1"))).start()
	j.finish()
	expect.Equal(t, "elsewhere", other.Requests("", "/go/2")[0].Header.Get("Authorization"), "")
	expect.Equal(t, "on its own origin", s.Requests("", "/list/2")[0].Header.Get("Authorization"), "secret")
}

// In the sample, which the old engine wrote, /new failed and then the link /old, which redirects to it, recorded it.
func TestReviewFormat1CoveredPageIsNotRecordedAgain(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		s := site.InMemory()
		j := newJob(t, "follow: {}", "", s.URL("/")).on(s)
		j.must(os.CopyFS(j.dir, os.DirFS("testdata/review-format-1-covered")))
		time.Sleep(time.Until(time.Date(2027, 2, 1, 0, 0, 0, 0, time.UTC))) // The sample was written by the real clock.
		j.start().finish()
		j.redrive(v1alpha1.Redrive{ID: "1"}).finish()
		j.wantRecords(s.URL("/"), s.URL("/old"))
	})
}
