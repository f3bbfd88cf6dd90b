package safetext_test

import (
	"testing"

	"crawloperator.dev/operator/internal/text/safetext"
)

func TestLine(t *testing.T) {
	for _, c := range []struct{ in, want string }{
		{"plain é", "plain é"},
		{"a\r\nb\tc", "a  b c"},
		{"\x1b[2J", "\ufffd[2J"},
		{"\u009b\u202e", "\ufffd\ufffd"},
		{"\xff", "\ufffd"},
		{"0123456789", "0123456789"},
		{"0123456789a", "0123456..."},
		{"012345ééé", "012345..."},
	} {
		if got := safetext.Line(c.in, 10); got != c.want {
			t.Errorf("Line(%q) = %q, want %q", c.in, got, c.want)
		}
	}
}
