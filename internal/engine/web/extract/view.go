package extract

import (
	"slices"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"

	"crawloperator.dev/operator/internal/engine/failure"
	"crawloperator.dev/operator/internal/engine/web/extract/markup"
	"crawloperator.dev/operator/internal/engine/web/extract/prune"
	"crawloperator.dev/operator/internal/engine/web/weburl"
)

// pageTags selects the elements that speak for the whole page.
const pageTags = "base[href], meta[name], meta[http-equiv]"

// reading is what rules need of the pages that one entry, or none, applies to.
type reading struct {
	// watched selects pageTags and, unless linksInTree, the links.
	watched     cascadia.Selector
	linksInTree bool
	// plan is nil if the whole tree is needed.
	plan *prune.Plan
}

func (r *Rules) newReading(selectors []*selector) *reading {
	rd, watch := &reading{}, "base[href]"
	if r.follow != nil {
		watch = pageTags
		if rd.linksInTree = !prune.Watchable(r.follow.css.source); rd.linksInTree {
			selectors = append(slices.Clip(selectors), r.follow.css)
		} else {
			watch += ", " + r.follow.css.source
		}
	}
	rd.watched = cascadia.MustCompile(watch)
	if r.paginate != nil && r.paginate.selector != nil && r.paginate.selector.css != nil {
		selectors = append(slices.Clip(selectors), r.paginate.selector)
	}
	var keep []string
	for _, s := range selectors {
		if s.css == nil {
			return rd
		}
		keep = append(keep, s.source)
	}
	rd.plan = prune.New(keep, watch)
	return rd
}

// view is an HTML or XML page as one set of rules sees it.
type view struct {
	rules *Rules
	// root may lack what the rules' selectors cannot tell from the whole.
	root *html.Node
	// base is what relative links resolve against.
	base    weburl.URL
	hasBase bool
	links   linkList
}

func (r *Rules) viewOf(p *Page) (*view, *failure.Failure) {
	if p.view != nil && p.view.rules == r {
		return p.view, nil
	}
	rd := r.unmatched
	if e := r.entryFor(p.url); e != nil {
		rd = e.reading
	}
	blank := view{rules: r, base: p.url, links: linkList{isXML: p.decoded().format == xmlFormat}}
	v := new(blank)
	note := func(n *html.Node) { v.note(n, rd) }
	root, pruned := p.prunedTree(rd.plan, note)
	if !pruned {
		var f *failure.Failure
		if root, f = p.wholeTree(); f != nil {
			return nil, f
		}
		*v = blank
		p.visit(root, rd.watched, note)
	}
	v.root = root
	if rd.linksInTree {
		p.visit(v.root, r.follow.css.css.group, v.links.addElement)
	}
	if p.parseErr == nil {
		p.view = v
	}
	return p.view, p.parseErr
}

// prunedTree takes the shortcut, unless the whole tree is there already.
func (p *Page) prunedTree(plan *prune.Plan, visit func(*html.Node)) (root *html.Node, ok bool) {
	if c := p.decoded(); c.format == htmlFormat && p.tree == nil {
		return plan.Parse(c.source(), visit)
	}
	return nil, false
}

func (p *Page) visit(root *html.Node, selector cascadia.Matcher, visit func(*html.Node)) {
	err := markup.Select(root, selector, &p.search, func(n *html.Node) bool {
		visit(n)
		return true
	})
	if err != nil {
		p.parseErr = parseFailure(ReasonSelectorFailed, err)
	}
}

// note takes in a watched element.
func (v *view) note(n *html.Node, rd *reading) {
	if n.Data == "base" && !v.hasBase {
		var href string
		if href, v.hasBase = markup.Attribute(n, "href"); v.hasBase {
			if base, err := v.base.Resolve(href); err == nil {
				v.base = base
			}
		}
	}
	follow := v.rules.follow
	if follow == nil {
		return
	}
	if n.Data == "meta" {
		v.links.addMeta(n, follow.robotName)
	}
	if !rd.linksInTree && follow.css.css.group.Match(n) {
		v.links.addElement(n)
	}
}
