package extract

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"crawloperator.dev/operator/internal/engine/web/extract/markup"
	"crawloperator.dev/operator/internal/engine/web/robots"
	"crawloperator.dev/operator/internal/engine/web/weburl"
)

// follow is the part of spec.follow that finds links.
type follow struct {
	css, path        *selector
	include, exclude []*regexp.Regexp
	robotName        robots.Name
}

// Links returns the other pages that p links to and that may be followed, each once. For HTML, XML or JSON that cannot
// be parsed or searched it returns none, and p.Unreadable says why.
func (r *Rules) Links(p *Page) []weburl.URL {
	if r.follow == nil || r.follow.forbiddenBy(p.header.Values("X-Robots-Tag")) {
		return nil
	}
	defer contain(&p.parseErr)
	if p.decoded().format == jsonFormat {
		return r.follow.resolve(r.follow.inJSON(p), p.url, p.url)
	}
	v, f := r.viewOf(p)
	if f != nil || v.links.nofollow {
		return nil
	}
	return r.follow.resolve(append(v.links.refreshes, v.links.references...), v.base, p.url)
}

func (f *follow) inJSON(p *Page) []string {
	if f.path == nil {
		return nil
	}
	matches, failed := p.findInJSON(f.path)
	if failed != nil {
		p.parseErr = failed
		return nil
	}
	var list linkList
	for _, found := range matches {
		for _, v := range found.value.Spread() {
			// One long array may be matched many times.
			if !p.search.Step() {
				p.parseErr = parseFailure(ReasonSelectorFailed, p.search.Err())
				return nil
			}
			if v.IsString() {
				list.add(v.Text())
			}
		}
	}
	return list.references
}

func (f *follow) resolve(references []string, base, self weburl.URL) []weburl.URL {
	links := make([]weburl.URL, 0, len(references))
	seen := make(map[weburl.URL]bool, len(references))
	for _, reference := range references {
		u, err := base.Resolve(reference)
		if err != nil || u == self || seen[u] {
			continue
		}
		seen[u] = true
		matches := func(pattern *regexp.Regexp) bool { return matchesURL(pattern, u.String()) }
		if (len(f.include) == 0 || slices.ContainsFunc(f.include, matches)) && !slices.ContainsFunc(f.exclude, matches) {
			links = append(links, u)
		}
	}
	return links
}

// linkList gathers a page's links as they are written.
type linkList struct {
	isXML                 bool
	references, refreshes []string
	seen                  map[string]bool
	// nofollow is set when the page asks that none of its links be followed.
	nofollow bool
}

// add drops fragments and repeats, which are most links of many pages, before the costly resolving.
func (l *linkList) add(reference string) {
	// The # stays, because a space before it belongs to the URL.
	if i := strings.IndexByte(reference, '#'); i >= 0 {
		reference = reference[:i+1]
	}
	if l.seen[reference] {
		return
	}
	if l.seen == nil {
		l.seen = map[string]bool{}
	}
	l.seen[reference] = true
	l.references = append(l.references, reference)
}

func (l *linkList) addElement(n *html.Node) {
	if rel, ok := markup.Attribute(n, "rel"); ok && hasWord(rel, "nofollow") {
		return
	}
	if reference, ok := linkOf(n, l.isXML); ok {
		l.add(reference)
	}
}

// linkOf returns where an element points. RSS and sitemaps write that as text.
func linkOf(n *html.Node, isXML bool) (reference string, ok bool) {
	for _, name := range [...]string{"href", "src"} {
		if reference, ok := markup.Attribute(n, name); ok {
			return reference, true
		}
	}
	if text := n.FirstChild; isXML && text != nil && text.Type == html.TextNode && text == n.LastChild {
		return strings.TrimSpace(text.Data), true
	}
	return "", false
}

var refreshContent = regexp.MustCompile(`(?is)^\s*[\d.]+[\s;,]\s*[;,]?\s*(?:url\s*=\s*)?(?:'([^']*)|"([^"]*)|(.*))`)

func (l *linkList) addMeta(n *html.Node, robotName robots.Name) {
	content, _ := markup.Attribute(n, "content")
	name, _ := markup.Attribute(n, "name")
	if strings.EqualFold(name, "robots") || robotName.Is(name) {
		l.nofollow = l.nofollow || forbidsFollowing(content)
	}
	if header, _ := markup.Attribute(n, "http-equiv"); strings.EqualFold(header, "refresh") {
		if m := refreshContent.FindStringSubmatch(content); m != nil && m[1]+m[2]+m[3] != "" {
			l.refreshes = append(l.refreshes, m[1]+m[2]+m[3])
		}
	}
}
