package decide

import (
	"testing"
	"time"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/job/run"
	"crawloperator.dev/operator/test/sample"
)

func TestOnlyProgressWaitsForTheCadence(t *testing.T) {
	failing := func(done, retrying int64, reason string) api.Progress {
		p := sample.Working(done)
		p.Errors = []api.CategoryProgress{{Category: api.Network, Attempts: done, Retrying: retrying, LastReason: reason}}
		return p
	}
	statusWith := func(p api.Progress) *api.CrawlJobStatus {
		job, runs := jobAtNoon()
		shards := []Shard{reportedShard(p)}
		return new(Report(job, Judge(job, runs, shards), shards, nil).Status)
	}
	held := failing(1, 1, "Timeout")
	held.Holds = []api.Notice{{Reason: api.HoldVolumeFull, Message: "Full."}}
	for name, test := range map[string]struct {
		after api.Progress
		waits bool
	}{
		"more pages and another example": {failing(2, 2, "ConnectionReset"), true},
		"a category recovers":            {failing(2, 0, "Timeout"), false},
		"a hold":                         {held, false},
		"the end":                        {sample.Finished(100), false},
	} {
		if got := onlyProgress(statusWith(failing(1, 1, "Timeout")), statusWith(test.after)); got != test.waits {
			t.Errorf("%s: waits %v", name, got)
		}
	}
	early, late := cadence(run.StartClock(noon, 0), noon), cadence(run.StartClock(noon, time.Hour), noon)
	if early != 2*time.Second || late != 15*time.Second {
		t.Errorf("cadence %v at first and %v later", early, late)
	}
}
