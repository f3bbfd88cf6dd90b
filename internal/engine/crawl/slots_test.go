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

	s.answered(&slow, true, start.Add(4*time.Second))
	want("while its body is read", 1, time.Minute, never)
	s.ended(&slow)
	want("after its end", 0, time.Minute, time.Minute)

	s.sent(&next, start.Add(time.Minute))
	want("where answers take 4 s", 1, time.Minute, time.Minute+12*time.Second)
}

func TestLateResponsesAreDeclinedOnceTooManyAreLarge(t *testing.T) {
	now, s := time.Unix(0, 0), &slots{limits: requestLimits{slots: 4, inFlight: 100}}
	waits := make([]responseWait, 12)
	for i := range waits {
		now, _ = s.nextFree(i, now)
		s.nextFree(i, now) // At that time the oldest becomes overdue.
		s.sent(&waits[i], now)
	}
	for i, c := range []struct{ large, want bool }{{true, true}, {true, true}, {false, true}, {true, false}} {
		if got := s.answered(&waits[i], c.large, now); got != c.want {
			t.Errorf("response %d: got %t", i, got)
		}
	}
	if s.ended(&waits[0]); !s.answered(&waits[4], true, now) {
		t.Error("the end of a late response made no room for the next")
	}
}
