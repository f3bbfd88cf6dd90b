package crawl_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"crawloperator.dev/operator/test/expect"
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
