package decide

import (
	"slices"
	"time"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/job/run"
)

// inRun reports whether the shard takes part in the current run. The others only serve the results of earlier runs.
func inRun(runs run.State, s Shard) bool {
	return s.Index < runs.Current().Shards
}

// shardsInRun returns the shards that take part in the current run.
func shardsInRun(runs run.State, shards []Shard) []Shard {
	return shards[:runs.Current().Shards]
}

// runningPlan returns the stored plan of the current run, or nil if no shard has one yet.
func runningPlan(runs run.State, shards []Shard) *api.CrawlShardSpec {
	if latest := latestPlan(shards); latest != nil && latest.Run == runs.Number {
		return latest
	}
	return nil
}

// hasWork reports whether the run needs a fetcher on this shard now. A suspended shard needs none even if it has
// not applied its plan, because it gets the whole plan when it resumes.
func hasWork(runs run.State, s Shard, now time.Time) bool {
	plan := s.Plan()
	if !inRun(runs, s) || runs.Closed() || plan == nil || plan.Run != runs.Number || plan.Suspend || s.ended() {
		return false
	}
	if s.is(api.Idle) && s.Object.Status.NextAttemptTime != nil {
		return !now.Before(s.Object.Status.NextAttemptTime.Time)
	}
	return true
}

// needsPod reports whether the shard has work, or someone is reading its results.
func needsPod(runs run.State, s Shard, now time.Time) bool {
	return hasWork(runs, s, now) || now.Before(s.leaseEnd())
}

// allEnded reports whether every shard of the current run has been given all its work and has ended.
func allEnded(runs run.State, shards []Shard) bool {
	shards = shardsInRun(runs, shards)
	return len(shards) > 0 && runs.Current().PendingWork == "" && !slices.ContainsFunc(shards, func(s Shard) bool {
		return !s.ended() || s.Plan().Run != runs.Number
	})
}
