package ratelimit

import (
	"errors"
	"strconv"
	"strings"
)

// item is a member of a header's list, such as `"daily";r=50;t=30`. Servers keep to RFC 9651 only loosely, so it is
// read loosely.
type item struct {
	value  string
	params []string
}

func parseItem(text string) item {
	parts := split(text, ';')
	return item{value: strings.Trim(parts[0], `"`), params: parts[1:]}
}

func items(lines []string) []item {
	var all []item
	for _, text := range list(lines) {
		all = append(all, parseItem(text))
	}
	return all
}

// lookup returns the value of a name among pairs of the form name=value, or "".
func lookup(pairs []string, name string) string {
	for _, pair := range pairs {
		if key, value, _ := strings.Cut(pair, "="); strings.EqualFold(strings.TrimSpace(key), name) {
			return strings.Trim(value, `" `)
		}
	}
	return ""
}

// maxMembers bounds the work that a server can cause with one header.
const maxMembers = 32

// list returns the members of a header, whether they are on one line or on several.
func list(lines []string) []string {
	if len(lines) == 0 {
		return nil
	}
	return split(strings.Join(lines, ","), ',')
}

// split cuts text at each separator that is outside quotes, and trims the parts. There is at least one.
func split(text string, separator byte) []string {
	var parts []string
	start, quoted := 0, false
	for i := 0; i < len(text) && len(parts) < maxMembers-1; i++ {
		switch c := text[i]; {
		case c == '\\' && quoted:
			i++
		case c == '"':
			quoted = !quoted
		case c == separator && !quoted:
			parts, start = append(parts, strings.TrimSpace(text[start:i])), i+1
		}
	}
	return append(parts, strings.TrimSpace(text[start:]))
}

// number reads a decimal number that is not negative. One that is too large gives infinity.
func number(text string) (float64, bool) {
	if text == "" || strings.Trim(text, "0123456789.eE+-") != "" {
		return 0, false
	}
	n, err := strconv.ParseFloat(text, 64)
	return n, (err == nil || errors.Is(err, strconv.ErrRange)) && n >= 0
}
