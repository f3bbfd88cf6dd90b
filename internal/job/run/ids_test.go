package run

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestAListKeepsTheIDThatTheJobCarries(t *testing.T) {
	var seen SeenIDs
	id := func(n int) string { return strings.Repeat("<", 1000) + fmt.Sprint(n) }
	for n := range 3 * MaxListedIDs {
		seen = seen.WithListed("from-git", id(n))
	}
	stored, err := json.Marshal(seen)
	if err != nil || len(seen) != MaxListedIDs || len(stored) > 2<<10 || seen[0] != "from-git" ||
		seen.IsNew(id(3*MaxListedIDs-2)) || !seen.IsNew(id(0)) {
		t.Errorf("seen: %q, error %v", seen, err)
	}
}

func TestAFolderKeepsIDsAsTheyAreWritten(t *testing.T) {
	seen := SeenIDs{"a"}.With("two words", "", "a", "two words")
	if !slices.Equal(seen, SeenIDs{"a", "two words"}) || seen.IsNew("two words") || seen.IsNew("") || !seen.IsNew("b") {
		t.Errorf("seen: %q", seen)
	}
}
