package extract

import (
	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"

	"crawloperator.dev/operator/internal/engine/failure"
	"crawloperator.dev/operator/internal/engine/web/extract/markup"
	"crawloperator.dev/operator/internal/engine/web/extract/prune"
)

// CSS is a compiled CSS selector. It is safe for concurrent use.
type CSS struct {
	source string
	group  cascadia.SelectorGroup
	plan   *prune.Plan
}

// CompileCSS parses a selector, or several with commas between them.
func CompileCSS(s string) (*CSS, error) {
	group, err := cascadia.ParseGroup(s)
	if err != nil {
		return nil, err
	}
	return &CSS{source: s, group: group, plan: prune.New([]string{s}, "")}, nil
}

// Matches reports whether the page is HTML or XML with an element that c selects.
func (p *Page) Matches(c *CSS) (found bool) {
	defer recoverAsFailure(new(*failure.Failure))
	if content := p.decoded(); content.format == htmlFormat && c.plan.Excludes(content.text) {
		return false
	}
	root, ok := p.prunedTree(c.plan, nil)
	if !ok {
		root, _ = p.wholeTree()
	}
	if root != nil {
		_ = markup.Select(root, c.group, &p.search, func(*html.Node) bool { // Out of time is no match.
			found = true
			return false
		})
	}
	return found
}
