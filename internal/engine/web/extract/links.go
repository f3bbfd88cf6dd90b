package extract

import (
	"regexp"
	"slices"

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
	defer recoverAsFailure(&p.parseErr)
	if p.decoded().format == jsonFormat {
		return r.follow.resolve(r.follow.inJSON(p), p.url, p.url)
	}
	v, f := p.viewFor(r.viewPlanFor(p.url))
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
		for _, v := range found.value.Elements() {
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
		if f.allows(u) {
			links = append(links, u)
		}
	}
	return links
}

// Follows reports whether follow.include and follow.exclude let a link through.
func (r *Rules) Follows(u weburl.URL) bool { return r.follow != nil && r.follow.allows(u) }

func (f *follow) allows(u weburl.URL) bool {
	matches := func(pattern *regexp.Regexp) bool { return matchesURL(pattern, u.String()) }
	return (len(f.include) == 0 || slices.ContainsFunc(f.include, matches)) && !slices.ContainsFunc(f.exclude, matches)
}
