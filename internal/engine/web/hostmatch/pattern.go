// Package hostmatch matches hosts against the names that users write in spec.hosts and in a RetryPolicy's rules.
package hostmatch

import (
	"net/netip"
	"path"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"crawloperator.dev/operator/internal/engine/web/weburl"
)

// Pattern is a host name in which * stands for any part, dots included.
type Pattern struct {
	text  string
	exact bool
}

// Compile reads the name in the field at. Its error is a *field.Error.
func Compile(name string, at *field.Path) (Pattern, error) {
	if address, err := netip.ParseAddr(strings.Trim(name, "[]")); err == nil && address.Is6() {
		// In a pattern, the brackets would be a choice of characters.
		return Pattern{text: asInURL("[" + address.String() + "]"), exact: true}, nil
	}
	labels := strings.Split(strings.ToLower(name), ".")
	for i, label := range labels {
		if strings.ContainsFunc(label, func(r rune) bool { return r > unicode.MaxASCII }) {
			labels[i] = asInURL(label)
		}
	}
	text := strings.Join(labels, ".")
	if _, err := path.Match(text, ""); err != nil {
		return Pattern{}, field.Invalid(at, name, "write a host name, with * for any part of it")
	}
	return Pattern{text: text, exact: !strings.ContainsAny(text, `*?[\`)}, nil
}

// asInURL spells a name as a parsed URL does, if a URL can have it.
func asInURL(name string) string {
	if url, err := weburl.Parse("http://" + name); err == nil && url.RequestURI() == "/" {
		return url.Host()
	}
	return name
}

// Matches reports whether the host of a parsed URL matches.
func (p Pattern) Matches(host string) bool {
	if p.exact {
		return host == p.text
	}
	ok, _ := path.Match(p.text, host) // Compile has checked the pattern.
	return ok
}

// Covers reports whether p is sure to match every host that other does.
func (p Pattern) Covers(other Pattern) bool {
	// If * is the only wildcard, one in other can be matched only by one in p.
	decidable := other.exact || !strings.ContainsAny(p.text+other.text, `?[\`)
	return p == other || decidable && p.Matches(other.text)
}
