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

// pageTags selects the elements that apply to the whole page.
const pageTags = "base[href], meta[name], meta[http-equiv]"

// viewPlan says which parts of a page are needed by one entry of spec.extract, together with follow and paginate.
type viewPlan struct {
	// follow is nil if the job follows no links.
	follow *follow
	// watched selects pageTags and, unless linksInTree, the links.
	watched cascadia.Selector
	// linksInTree is set if a start tag alone cannot show that an element is a link, so links are selected in the tree.
	linksInTree bool
	// pruning is nil if the whole tree is needed.
	pruning *prune.Plan
}

// newViewPlan takes the CSS and XPath selectors of an entry. follow and paginate may be nil.
func newViewPlan(selectors []*selector, follow *follow, paginate *paginate) *viewPlan {
	plan, watch := &viewPlan{follow: follow}, "base[href]"
	if follow != nil {
		watch = pageTags
		if plan.linksInTree = !prune.Watchable(follow.css.source); plan.linksInTree {
			selectors = append(slices.Clip(selectors), follow.css)
		} else {
			watch += ", " + follow.css.source
		}
	}
	plan.watched = cascadia.MustCompile(watch)
	if paginate != nil && paginate.selector != nil && paginate.selector.css != nil {
		selectors = append(slices.Clip(selectors), paginate.selector)
	}
	var keep []string
	for _, s := range selectors {
		if s.css == nil {
			return plan
		}
		keep = append(keep, s.source)
	}
	plan.pruning = prune.New(keep, watch)
	return plan
}

// view is an HTML or XML page, parsed as far as a viewPlan needs.
type view struct {
	plan *viewPlan
	// root may lack the elements that make no difference to the plan's selectors.
	root *html.Node
	// base is what relative links resolve against.
	base    weburl.URL
	hasBase bool
	links   linkList
}

// viewFor parses the page once for a plan, however many of records, links and the next page are asked for.
func (p *Page) viewFor(plan *viewPlan) (*view, *failure.Failure) {
	if p.view != nil && p.view.plan == plan {
		return p.view, nil
	}
	blank := view{plan: plan, base: p.url, links: linkList{isXML: p.decoded().format == xmlFormat}}
	v := new(blank)
	root, pruned := p.prunedTree(plan.pruning, v.addWatched)
	if !pruned {
		var f *failure.Failure
		if root, f = p.wholeTree(); f != nil {
			return nil, f
		}
		*v = blank
		p.visit(root, plan.watched, v.addWatched)
	}
	v.root = root
	if plan.linksInTree {
		p.visit(v.root, plan.follow.css.css.group, v.links.addElement)
	}
	if p.parseErr == nil {
		p.view = v
	}
	return p.view, p.parseErr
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

// addWatched takes the base URL, the robots directives or a link from an element that the plan watches.
func (v *view) addWatched(n *html.Node) {
	if n.Data == "base" && !v.hasBase {
		var href string
		if href, v.hasBase = markup.Attribute(n, "href"); v.hasBase {
			if base, err := v.base.Resolve(href); err == nil {
				v.base = base
			}
		}
	}
	follow := v.plan.follow
	if follow == nil {
		return
	}
	if n.Data == "meta" {
		v.links.addMeta(n, follow.robotName)
	}
	if !v.plan.linksInTree && follow.css.css.group.Match(n) {
		v.links.addElement(n)
	}
}
