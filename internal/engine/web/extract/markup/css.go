package markup

import (
	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"
)

// Select passes the elements below top that match to yield, in document order, until it returns false.
func Select(top *html.Node, selector cascadia.Matcher, search *Search, yield func(*html.Node) bool) error {
	selectBelow(top, selector, search, yield)
	return search.Err()
}

func selectBelow(parent *html.Node, selector cascadia.Matcher, search *Search, yield func(*html.Node) bool) bool {
	for n := parent.FirstChild; n != nil; n = n.NextSibling {
		if n.Type != html.ElementNode {
			continue
		}
		if !search.Step() || selector.Match(n) && !yield(n) || !selectBelow(n, selector, search, yield) {
			return false
		}
	}
	return true
}
