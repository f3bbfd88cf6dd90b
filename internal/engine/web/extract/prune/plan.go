// Package prune spares the HTML parser the parts of a page that cannot affect a set of CSS selectors.
//
// Whether a selector made of names, classes, ids, attributes and the descendant and child combinators matches an
// element depends only on that element and its ancestors. So it is enough to keep each element that may match
// a selector, with all its content and its ancestors' tags. Tokens show those ancestors only where the
// parser would repair nothing, so at the first token that might need a repair this package gives up, and the caller
// parses the whole page.
package prune

import (
	"bytes"
	"slices"

	"golang.org/x/net/html"
)

// Watchable reports whether a start tag alone decides if the selectors match.
func Watchable(group string) bool {
	subjects, ok := subjectsOf(group)
	return ok && !needAncestors(subjects)
}

func needAncestors(subjects []subject) bool {
	return slices.ContainsFunc(subjects, func(s subject) bool { return !s.alone })
}

// Plan says what is needed of a page. It is safe for concurrent use. A nil Plan needs all of it.
type Plan struct {
	keep, watch []subject
	// ancestors is set if a selector looks at them.
	ancestors bool
}

// New returns a plan for a tree in which the keep selectors find what they would in the whole page. The elements that
// match watch, which must be Watchable, are reported instead. It returns nil if a selector needs the whole page.
func New(keep []string, watch string) *Plan {
	p := &Plan{}
	for _, group := range keep {
		subjects, ok := subjectsOf(group)
		if !ok {
			return nil
		}
		p.keep = append(p.keep, subjects...)
	}
	p.watch, _ = subjectsOf(watch)
	p.ancestors = needAncestors(p.keep)
	return p
}

func (p *Plan) mayWant(name, raw []byte) bool {
	for _, subjects := range [...][]subject{p.watch, p.keep} {
		for i := range subjects {
			if subjects[i].mayFit(name, raw) {
				return true
			}
		}
	}
	return false
}

// Parse returns the pruned tree of a page in UTF-8. It passes each watched element to visit, in order, with no
// relatives and valid for that call only. If ok is false the caller must forget those and parse the whole page.
func (p *Plan) Parse(page []byte, visit func(*html.Node)) (root *html.Node, ok bool) {
	if p == nil || bytes.IndexByte(page, 0) >= 0 {
		return nil, false
	}
	s := newScan(p, page, visit)
	defer s.release()
	if !s.run() {
		return nil, false
	}
	if len(s.kept) == 0 {
		return &html.Node{Type: html.DocumentNode}, true
	}
	root, err := html.Parse(bytes.NewReader(s.kept))
	return root, err == nil
}

// Excludes reports whether no keep selector can match, however broken the page, since it lacks the word
// that each of them needs.
func (p *Plan) Excludes(page []byte) bool {
	mayMatch := func(s subject) bool { return bytes.Contains(page, s.word) }
	if p == nil || slices.ContainsFunc(p.keep, mayMatch) {
		return false
	}
	if bytes.IndexByte(page, '&') < 0 {
		return true
	}
	page = []byte(html.UnescapeString(string(page)))
	return !slices.ContainsFunc(p.keep, mayMatch)
}
