package robots

import "strings"

// Name is what sites call a crawler, in robots.txt and in a page's robots directives.
type Name string

// NameOf returns a User-Agent header's first word, or the word after "compatible;".
func NameOf(userAgent string) Name {
	if _, rest, ok := strings.Cut(userAgent, "(compatible;"); ok && token(userAgent) == "Mozilla" {
		userAgent = rest
	}
	return Name(token(strings.TrimSpace(userAgent)))
}

// Is reports whether label's first word is n, in any letter case.
func (n Name) Is(label string) bool {
	return n != "" && len(label) >= len(n) && strings.EqualFold(label[:len(n)], string(n)) && token(label[len(n):]) == ""
}

// token allows digits, unlike the RFC, or bot1 and bot2 would be one crawler.
func token(s string) string {
	return s[:len(s)-len(strings.TrimLeftFunc(s, func(r rune) bool { return r == '-' || r == '_' || isAlphanumeric(r) }))]
}
