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
	// above are the selector's earlier parts, except those that could match an implied element such as tbody.
	above []ancestor
}

// ancestor is an earlier part of a selector.
type ancestor struct {
	subject
	// isParent is set for the part just before the subject, if a > joins them.
	isParent bool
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
	var above []ancestor
	for alone := true; group != ""; {
		m := step.FindStringSubmatch(group)
		if m == nil {
			return nil, false
		}
		selector, err := cascadia.Parse(m[1])
		if err != nil {
			return nil, false
		}
		part := subject{selector: selector, name: strings.ToLower(m[2]), word: []byte(m[3])}
		if value := exactValue.FindStringSubmatch(m[1]); value != nil {
			part.word = []byte(strings.Trim(value[1], `"'`))
		}
		if group = group[len(m[0]):]; group == "" || strings.HasSuffix(m[4], ",") {
			part.alone, part.above = alone, above
			subjects, above, alone = append(subjects, part), nil, true
			continue
		}
		for i := range above {
			above[i].isParent = false
		}
		if alone = false; !fitsImpliedElement(part) {
			above = append(above, ancestor{part, strings.HasSuffix(m[4], ">")})
		}
	}
	return subjects, !slices.ContainsFunc(subjects, fitsImpliedElement)
}

// fitsImpliedElement reports whether s could select an element that has no tag in the page.
func fitsImpliedElement(s subject) bool {
	return slices.ContainsFunc([]string{"html", "head", "body", "tbody", "colgroup"}, func(name string) bool {
		return s.selector.Match(&html.Node{Type: html.ElementNode, Data: name})
	})
}
