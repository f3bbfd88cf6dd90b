package decide

import (
	"testing"
	"time"
)

func TestTheNextAttemptIsTheFirstOfAnyIdleShard(t *testing.T) {
	in := func(d time.Duration) Shard { return reportedShard(idle(noon.Add(d))) }
	shards := []Shard{in(2 * time.Hour), in(time.Hour), reportedShard(finished(1)), in(3 * time.Hour)}
	if got := nextAttempt(shards); got == nil || !got.Time.Equal(noon.Add(time.Hour)) {
		t.Errorf("next attempt at %v", got)
	}
}
