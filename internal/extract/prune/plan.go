// Package prune spares the HTML parser the parts of a page that cannot affect a set of CSS selectors.
//
// Whether a selector made of names, classes, ids, attributes and the descendant and child combinators matches an
// element depends only on that element and its ancestors. So it is enough to keep each element that fits a
// selector's last part, with all its content and its ancestors' tags. Tokens show those ancestors only where the
// parser would repair nothing, so at the first token that might need a repair this package gives up, and the caller
// parses the whole page.
package prune

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"
)

const (
	identifier = `[a-zA-Z_][\w-]*`
	attribute  = `\[\s*` + identifier + `\s*(?:[~|^$*]?=\s*(?:` + identifier + `|"[^"\\]*"|'[^'\\]*')(?:\s+i)?\s*)?\]`
)

// step matches one compound selector (1), with its tag name (2) and first class or id (3), and what follows it (4).
var step = regexp.MustCompile(`^\s*((` + identifier + `)?(?:[.#](` + identifier + `))?(?:[.#]` + identifier + `|` +
	attribute + `)*)(\s*[,>]|\s*$|\s)`)

// exactValue matches a test that an attribute has a certain word as its value (1).
var exactValue = regexp.MustCompile(`^[\w-]*\[[\w-]+=([\w-]+|"[\w-]+"|'[\w-]+')\]`)

// subject is the last part of a selector: what the selected element itself must look like.
type subject struct {
	selector cascadia.Sel
	// name and word, if set, are a tag name and a class, id or other value that it needs: tests far cheaper than the
	// selector.
	name string
	word []byte
	// alone is set when the selector has no other part.
	alone bool
}

// mayFit reports false only if the selector cannot match that start tag.
func (s *subject) mayFit(name, raw []byte) bool {
	if s.name != "" && s.name != string(name) {
		return false
	}
	attributes := raw[len(name)+1:]
	return len(attributes) > len(s.word) && (bytes.Contains(attributes, s.word) || mayHideWord(attributes))
}

// mayHideWord reports whether b has a character reference other than the usual &amp;.
func mayHideWord(b []byte) bool {
	for {
		at := bytes.IndexByte(b, '&')
		if at < 0 {
			return false
		}
		if b = b[at+1:]; !bytes.HasPrefix(b, []byte("amp;")) {
			return true
		}
	}
}

// subjectsOf returns the subjects of a group of selectors; ok is false if one is not of the usual forms.
func subjectsOf(group string) (subjects []subject, ok bool) {
	for alone := true; group != ""; {
		m := step.FindStringSubmatch(group)
		if m == nil {
			return nil, false
		}
		selector, err := cascadia.Parse(m[1])
		if err != nil {
			return nil, false
		}
		group = group[len(m[0]):]
		last := group == "" || strings.HasSuffix(m[4], ",")
		if last {
			word := m[3]
			if value := exactValue.FindStringSubmatch(m[1]); value != nil {
				word = strings.Trim(value[1], `"'`)
			}
			subjects = append(subjects, subject{selector, strings.ToLower(m[2]), []byte(word), alone})
		}
		alone = last
	}
	return subjects, !slices.ContainsFunc(subjects, fitsImpliedElement)
}

// fitsImpliedElement reports whether s could select an element that has no tag in the page.
func fitsImpliedElement(s subject) bool {
	return slices.ContainsFunc([]string{"html", "head", "body", "tbody", "colgroup"}, func(name string) bool {
		return s.selector.Match(&html.Node{Type: html.ElementNode, Data: name})
	})
}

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
