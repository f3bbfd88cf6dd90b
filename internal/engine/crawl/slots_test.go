package crawl

import (
	"testing"
	"time"
)

func TestOnlyAnOverdueRequestGivesUpItsSlot(t *testing.T) {
	const never = -1
	start, s := time.Unix(0, 0), &slots{limits: requestLimits{slots: 1, inFlight: 3}}
	want := func(when string, inFlight int, at, free time.Duration) {
		t.Helper()
		got := time.Duration(never)
		if next, ok := s.nextFree(inFlight, start.Add(at)); ok {
			got = next.Sub(start)
		}
		if got != free {
			t.Fatalf("%s: a slot is free at %s, want %s", when, got, free)
		}
	}
	var slow, next responseWait
	s.sent(&slow, start)
	want("before any answer", 1, 0, firstPatience)
	want("once it is overdue", 1, 2*time.Second, 2*time.Second)
	want("at the bound on all requests", 3, 2*time.Second, never)

	s.answered(&slow, start.Add(4*time.Second))
	want("while its body is read", 1, time.Minute, never)
	s.ended(&slow)
	want("after its end", 0, time.Minute, time.Minute)

	s.sent(&next, start.Add(time.Minute))
	want("where answers take 4 s", 1, time.Minute, time.Minute+12*time.Second)
}
