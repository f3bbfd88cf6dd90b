package stack

import (
	"testing"

	"crawloperator.dev/operator/test/programs"
)

// ForTest builds the programs and starts a stack that ends with the test. It is for tests in a folder beside this one.
func ForTest(t *testing.T, flags ...string) *Stack {
	t.Helper()
	s, err := Start(t.Context(), programs.Build(t), flags...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.Stop(); err != nil {
			t.Error(err)
		}
	})
	return s
}
