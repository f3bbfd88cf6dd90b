package decide

import (
	"testing"
	"time"

	"crawloperator.dev/operator/test/sample"
)

func TestTheNextAttemptIsTheFirstOfAnyIdleShard(t *testing.T) {
	in := func(d time.Duration) Shard { return reportedShard(sample.Idle(noon.Add(d))) }
	shards := []Shard{in(2 * time.Hour), in(time.Hour), reportedShard(sample.Finished(1)), in(3 * time.Hour)}
	if got := nextAttempt(shards); got == nil || !got.Time.Equal(noon.Add(time.Hour)) {
		t.Errorf("next attempt at %v", got)
	}
}
