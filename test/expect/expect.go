// Package expect has the checks and waits that all tests share.
package expect

import (
	"testing"
	"time"
)

// Patience bounds a wait. It is long because a wait that succeeds never spends it.
const Patience = 2 * time.Minute

// Until asks, less and less often, until holds does. It returns false if Patience runs out first.
func Until(holds func() bool) bool {
	for start := time.Now(); !holds(); {
		if time.Since(start) > Patience {
			return false
		}
		time.Sleep(min(2*time.Millisecond+time.Since(start)/8, time.Second))
	}
	return true
}

// Eventually ends the test unless holds comes true.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	if !Until(holds) {
		t.Fatalf("gave up waiting for %s", what)
	}
}

// OK ends the test if there is an error.
func OK(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Equal fails the test if the values differ.
func Equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
