package run

import (
	"testing"

	api "crawloperator.dev/operator/api/v1alpha1"
)

func TestOnlyARunThatReachedAShardUsesUpItsNumber(t *testing.T) {
	fail := func(s State) State { return s.Close(api.PhaseFailed, api.FaultDeadlineExceeded, api.Counts{}, noon) }
	s := fail(State{}.Start(noon)).Start(noon)
	if s.Number != 1 || len(s.History) != 1 || !s.Open() {
		t.Fatalf("after a run with no shards: %+v", s)
	}
	s = fail(s.WithCurrent(api.RunStatus{Run: 1, Shards: 2})).Start(noon)
	if s.Number != 2 || s.LastClosed().Run != 1 {
		t.Fatalf("after a run with shards: %+v", s)
	}
	if open, closed := s.Trim(2).History, fail(s).Trim(2).History; len(open) != 2 || len(closed) != 1 {
		t.Errorf("the last closed run must stay, and no other: %+v and %+v", open, closed)
	}
}

func TestOldest(t *testing.T) {
	for _, test := range []struct{ current, limit, want int32 }{{1, 1, 0}, {2, 1, 0}, {3, 1, 2}, {3, 0, 3}} {
		if got := Oldest(test.current, &test.limit); got != test.want {
			t.Errorf("%+v: got %d", test, got)
		}
	}
	if got := Oldest(9, nil); got != 0 {
		t.Errorf("with no limit: got %d", got)
	}
}
