package crawl_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"crawloperator.dev/operator/test/expect"
	"crawloperator.dev/operator/test/fakeweb"
	"crawloperator.dev/operator/test/site"
)

const listPages, productsPerPage = 100, 5

func listPage(n int) string { return fmt.Sprint("/list?page=", n) }

func productsOf(n int) []string { return numbered(fmt.Sprintf("/p/%d-", n), productsPerPage) }

// pagerPage links to its products, to the two list pages on either side, and to the next.
func pagerPage(n int) site.Reply {
	links := productsOf(n)
	for other := max(n-2, 1); other <= min(n+2, listPages); other++ {
		links = append(links, listPage(other))
	}
	body := "<html><body>"
	for _, link := range links {
		body += fmt.Sprintf(`<a href="%s">link</a>`, link)
	}
	if n < listPages {
		body += fmt.Sprintf(`<a class="next" href="%s">next</a>`, listPage(n+1))
	}
	return site.Reply{Body: body + "</body></html>"}
}

// TestNumberedPager follows links and next pages together. By whichever of the two a list page is found first, it
// belongs to the chain: it has the row's meta and the row's depth, so maxDepth cuts off none of its products.
func TestNumberedPager(t *testing.T) {
	t.Parallel()
	for name, isSlow := range map[string]func(page int) bool{
		"no page is slow": func(int) bool { return false },
		// The numbered links then go round a slow page, and reach those after it before its next link does.
		"the second page is slow":  func(page int) bool { return page == 2 },
		"every other page is slow": func(page int) bool { return page%2 == 0 },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			inBubble(t, func(t *testing.T) { crawlPager(t, isSlow) })
		})
	}
}

func crawlPager(t *testing.T, isSlow func(page int) bool) {
	const meta = `{"shop":7}`
	s := site.InMemory(site.Rule{Latency: time.Millisecond})
	var urls []string
	for n := 1; n <= listPages; n++ {
		reply := pagerPage(n)
		if isSlow(n) {
			reply.Delay = 5 * time.Second
		}
		s.Add(serve(listPage(n), reply))
		for _, path := range append(productsOf(n), listPage(n)) {
			urls = append(urls, s.URL(path))
		}
	}
	j := newJob(t, "{follow: {}, paginate: {urlPattern: /list, css: a.next}, politeness: {concurrencyPerHost: 8}}", "",
		fmt.Sprintf(`{"url":%q,"meta":%s}`, s.URL(listPage(1)), meta)).on(s).start()
	p := j.finish()

	var listsWithMeta, productsWithMeta int
	for _, r := range j.records() {
		switch isList := strings.Contains(r.URL, "/list"); {
		case isList && string(r.Meta) == meta:
			listsWithMeta++
		case !isList && r.Meta != nil:
			productsWithMeta++
		}
	}
	expect.Equal(t, "records", p.Counts.Records, int64(len(urls)))
	expect.Equal(t, "list pages with the row's meta", listsWithMeta, listPages)
	expect.Equal(t, "products with meta", productsWithMeta, 0)
	expect.Equal(t, "limits and faults", len(p.Limits)+len(p.Faults), 0)
	j.wantRecords(urls...)
}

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

func TestLimitGivesTheRecordsOfItsPages(t *testing.T) {
	t.Parallel()
	inBubble(t, func(t *testing.T) {
		s := site.InMemory(site.Rule{Latency: time.Millisecond})
		for i := range 20 {
			s.Add(serve(fmt.Sprint("/list/", i), pageWithNext(fmt.Sprint("/list/", i+1))))
		}
		s.Add(serve("/rows.txt", fakeweb.List(fakeweb.Row{Text: s.URL("/list/0")}, fakeweb.Row{Stall: 5 * time.Second, Text: s.URL("/other")})))
		j := newJob(t, fmt.Sprintf("{paginate: {css: link.next}, sources: [{list: %q}]}", s.URL("/rows.txt")), "").on(s)
		j.limit = 10
		expect.Equal(t, "records", j.start().finish().Counts.Records, 10)
	})
}

// BenchmarkLateOffers should take four times as long for four times the pages.
func BenchmarkLateOffers(b *testing.B) {
	for name, linksOf := range map[string]func(page, pages int) []int{
		"first, last and five on either side": func(page, pages int) []int {
			return []int{1, pages, max(page-5, 1), max(page-1, 1), min(page+1, pages), min(page+5, pages)}
		},
		"an index of all, the last first": func(page, pages int) (links []int) {
			for n := pages; n > 0 && page == 1; n-- {
				links = append(links, n)
			}
			return links
		},
	} {
		for _, pages := range []int{2000, 8000} {
			b.Run(fmt.Sprint(name, "/", pages), func(b *testing.B) {
				s := site.InMemory()
				for page := 1; page <= pages; page++ {
					var links []string
					for _, n := range linksOf(page, pages) {
						links = append(links, listPage(n))
					}
					s.Add(serve(listPage(page), pageWithNext(strings.Repeat(listPage(page+1), min(pages-page, 1)), links...)))
				}
				for b.Loop() {
					j := newJob(b, "{follow: {maxDepth: 10000}, paginate: {css: link.next}}", "", s.URL(listPage(1))).on(s).start()
					expect.Equal(b, "records", j.finish().Counts.Records, int64(pages))
				}
			})
		}
	}
}
