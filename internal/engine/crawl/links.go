package crawl

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/engine/store/ledger"
	"crawloperator.dev/operator/internal/engine/web/weburl"
	"crawloperator.dev/operator/internal/text/safetext"
)

// link is a link that the crawl should take.
type link struct {
	url      weburl.URL
	key      ledger.Key
	external bool
}

func newLink(url weburl.URL, external bool) link {
	return link{url: url, key: pageKey(url), external: external}
}

// pageKey identifies a GET of the page.
func pageKey(page weburl.URL) ledger.Key { return ledger.KeyOf("", page.String(), nil) }

// scope is the part of the web that a seed's links may lead to.
type scope struct {
	name  string
	whole bool
}

func newScope(follow *v1alpha1.Follow, seed string) scope {
	url, _ := weburl.Parse(seed) // It is a URL of the crawl, or the origin of one.
	if follow.Scope == v1alpha1.ScopeSite {
		return scope{name: weburl.Site(url.Host()), whole: true}
	}
	return scope{name: strings.TrimPrefix(url.Host(), "www.")}
}

func (s scope) contains(u weburl.URL) bool {
	host := u.Host()
	if s.whole {
		return host == s.name || strings.HasSuffix(host, s.name) && weburl.Site(host) == s.name
	}
	return strings.TrimPrefix(host, "www.") == s.name
}

func (t *task) scopeLinks(urls []weburl.URL) []link {
	follow := t.settings.Crawl.Follow
	within := newScope(follow, cmp.Or(t.subject.seed, t.subject.url))
	links := make([]link, 0, len(urls))
	for _, u := range urls {
		if inside := within.contains(u); inside || follow.External == v1alpha1.CheckExternal {
			links = append(links, newLink(u, !inside))
		}
	}
	return links
}

// spread adds the pages that a page leads to.
func (c *Crawl) spread(t *task) {
	page := t.request.URL.String()
	if t.harvest.next != (weburl.URL{}) {
		c.addNextPage(t.entry, page, t.harvest.next)
	}
	c.addLinks(t.entry, page, t.harvest.links)
}

func seedOf(e *ledger.Entry) string {
	if e.Seed != "" {
		return e.Seed
	}
	url, _ := weburl.Parse(e.URL) // It was fetched, so it parses.
	return url.Origin()
}

func (c *Crawl) addLinks(from *ledger.Entry, foundOn string, links []link) {
	follow := c.settings.Crawl.Follow
	if len(links) == 0 || follow == nil {
		return
	}
	seed, depth := seedOf(from), from.Depth+1
	for i := range links {
		l := &links[i]
		if !c.seenLinks.add(l, depth) {
			continue
		}
		tooDeep := !l.external && depth > int(*follow.MaxDepth)
		id, redirected, known := c.ledger.Find(l.key)
		switch {
		case known:
			if !redirected && !l.external && !tooDeep {
				c.relink(c.ledger.Entry(id), seed, depth)
			}
		case tooDeep:
			c.noteLimit(v1alpha1.LimitMaxDepth, "follow.maxDepth", int64(*follow.MaxDepth), l.url)
		case follow.MaxPages > 0 && c.state.Report.Counts.Total >= follow.MaxPages:
			c.noteLimit(v1alpha1.LimitMaxPages, "follow.maxPages", follow.MaxPages, l.url)
		default:
			e := &ledger.Entry{URL: l.url.String(), Kind: ledger.Link, State: v1alpha1.URLPending, Depth: depth, Seed: seed, FoundOn: foundOn, Foreign: from.Foreign}
			if l.external {
				e.Kind = ledger.External
			}
			c.ledger.Add(e, l.key, l.url.Host())
		}
	}
}

// relink deals with a link in scope to a known page, which may be a shorter way to it, or its first from within.
func (c *Crawl) relink(e *ledger.Entry, seed string, depth int) {
	switch {
	case e == nil:
	case e.Kind == ledger.External:
		e.Kind, e.Seed, e.Depth = ledger.Link, seed, depth
		c.promote(e)
	case depth >= e.Depth:
	case !e.Finished():
		e.Depth = depth
		c.ledger.Save(e)
	case c.hitLimit(v1alpha1.LimitMaxDepth):
		// Links that were too deep by the longer way may not be by this one.
		e.Depth = depth
		c.promote(e)
	}
}

// promote saves an entry that has more to give than it had, and fetches it again if it is done.
func (c *Crawl) promote(e *ledger.Entry) {
	// Only a link is skipped for where it redirects to.
	wasSkippedAsLink := e.Kind == ledger.Listed && e.State == v1alpha1.URLSkipped && e.Cause != forbiddenByRobots
	if e.State == v1alpha1.URLSucceeded || wasSkippedAsLink {
		c.revive(e, time.Now())
	} else {
		c.ledger.Save(e)
	}
}

func (c *Crawl) hitLimit(reason string) bool {
	return slices.ContainsFunc(c.state.Report.Limits, func(n v1alpha1.Notice) bool { return n.Reason == reason })
}

func (c *Crawl) noteLimit(reason, field string, limit int64, example weburl.URL) {
	if limits := &c.state.Report.Limits; !c.hitLimit(reason) {
		*limits = append(*limits, v1alpha1.Notice{Reason: reason, Message: fmt.Sprintf(
			"Links past %s (%d) were not followed, such as %s. To crawl them, raise it and start a new run.",
			field, limit, safetext.Line(example.String(), maxMessage/2))})
	}
}
