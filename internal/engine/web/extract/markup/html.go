package markup

import (
	"bytes"
	"strings"

	"golang.org/x/net/html"
)

// ParseHTML reads HTML, already in UTF-8, as a browser would.
func ParseHTML(text []byte) (*html.Node, error) {
	if costlyToRepair(text) {
		return nil, ErrCostlyRepair
	}
	root, err := html.Parse(bytes.NewReader(text))
	// The parser has no error value for its limit.
	if err != nil && strings.Contains(err.Error(), "512") {
		return nil, ErrTooDeep
	}
	return root, err
}
