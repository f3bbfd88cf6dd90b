package robots

import (
	"strconv"
	"strings"
)

// rule is one Allow or Disallow line.
type rule struct {
	// pattern is normalised, and lacks the final $ of an anchored rule.
	pattern                   string
	allow, anchored, hasQuery bool
}

func newRule(allow bool, pattern string) rule {
	pattern, anchored := strings.CutSuffix(pattern, "$")
	// The copy lets the rest of the file be freed.
	pattern = strings.Clone(foldQuery(normalize(pattern, true)))
	return rule{pattern: pattern, allow: allow, anchored: anchored, hasQuery: strings.Contains(pattern, "?")}
}

// rank is higher for a longer pattern and, at the same length, for an Allow.
func (r *rule) rank() int {
	rank := 2 * len(r.pattern)
	if r.anchored {
		rank += 2
	}
	if r.allow {
		rank++
	}
	return rank
}

// matches never backtracks: the leftmost place for each part between stars leaves the most room for the rest.
func (r *rule) matches(uri, folded string) bool {
	if r.hasQuery {
		uri = folded
	}
	part, pattern, starred := strings.Cut(r.pattern, "*")
	rest, ok := strings.CutPrefix(uri, part)
	if !starred {
		return ok && (!r.anchored || rest == "")
	}
	for ok && starred {
		part, pattern, starred = strings.Cut(pattern, "*")
		if !starred && r.anchored {
			return strings.HasSuffix(rest, part)
		}
		_, rest, ok = strings.Cut(rest, part)
	}
	return ok
}

// delimiters mean something else when they are percent-encoded, so they stay as they are written.
const delimiters = ":/?@!&()+,;="

// normalize spells equal paths alike: unreserved characters plain, delimiters as written, and all else
// percent-encoded in upper case. A pattern keeps its wildcards.
func normalize(s string, isPattern bool) string {
	plain := func(r rune) bool {
		return isUnreserved(r) || strings.ContainsRune(delimiters, r) || isPattern && r == '*'
	}
	if !strings.ContainsFunc(s, func(r rune) bool { return !plain(r) }) {
		return s
	}
	const hex = "0123456789ABCDEF"
	out := make([]byte, 0, len(s)+8)
	for i := 0; i < len(s); i++ {
		c, keep := s[i], plain(rune(s[i]))
		if c == '%' && i+2 < len(s) {
			if decoded, err := strconv.ParseUint(s[i+1:i+3], 16, 8); err == nil {
				c, keep = byte(decoded), isUnreserved(rune(decoded))
				i += 2
			}
		}
		if keep {
			out = append(out, c)
		} else {
			out = append(out, '%', hex[c>>4], hex[c&0xf])
		}
	}
	return string(out)
}

var queryFolder = strings.NewReplacer("%3A", ":", "%2F", "/")

// foldQuery makes ?to=https://a equal to ?to=https%3A%2F%2Fa, as the RFC's own example asks.
func foldQuery(s string) string {
	path, query, _ := strings.Cut(s, "?")
	if !strings.Contains(query, "%") {
		return s
	}
	return path + "?" + queryFolder.Replace(query)
}

func isUnreserved(r rune) bool {
	return isAlphanumeric(r) || r == '-' || r == '.' || r == '_' || r == '~'
}

func isAlphanumeric(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}
