package controller

import (
	"slices"
	"time"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/job/status"
)

// view is all that one reconcile knows and decides about a job. Its methods do no I/O.
type view struct {
	// job is as stored. Its status is the last one written.
	job *api.CrawlJob
	// spec has its defaults filled in.
	spec *api.CrawlJobSpec
	// status is the one being made.
	status  *api.CrawlJobStatus
	now     time.Time
	options *Options
	inputs  inputs
	// shards are those that exist or that the current run needs, by index.
	shards []*shard
	// runDue is set while a new run waits for its turn.
	runDue bool
	// wake is when to look again, if ever.
	wake time.Time
}

// shard returns the shard of that index, adding it if need be.
func (v *view) shard(index int32) *shard {
	i, found := slices.BinarySearchFunc(v.shards, index, func(s *shard, index int32) int { return int(s.index - index) })
	if !found {
		s := &shard{index: index, name: childName(v.job, index), restarts: loadRestarts(&api.CrawlShard{})}
		v.shards = slices.Insert(v.shards, i, s)
	}
	return v.shards[i]
}

// run returns the current run, or nil before the first.
func (v *view) run() *api.RunStatus {
	if len(v.status.Runs) == 0 {
		return nil
	}
	return &v.status.Runs[len(v.status.Runs)-1]
}

func (v *view) target() status.Target { return status.JobTarget(v.job.Name, v.job.Namespace) }

// closed reports whether the current run has been judged.
func (v *view) closed() bool {
	return v.run() != nil && v.run().CompletionTime != nil
}

// members returns the shards of the current run. The others sit it out, and only serve earlier runs' results.
func (v *view) members() []*shard {
	if v.run() == nil {
		return nil
	}
	return v.shards[:v.run().Shards]
}

// edited reports whether the spec has changed since the status was written.
func (v *view) edited() bool {
	return v.job.Generation != v.job.Status.ObservedGeneration
}

// latestPlan returns the plan that the shards got last, or nil if there is no shard.
func (v *view) latestPlan() *api.CrawlShardSpec {
	var latest *api.CrawlShardSpec
	for _, s := range v.shards {
		if s.object != nil && (latest == nil || s.object.Spec.Run > latest.Run) {
			latest = &s.object.Spec
		}
	}
	return latest
}

// runningPlan is latestPlan if that is a plan for the current run.
func (v *view) runningPlan() *api.CrawlShardSpec {
	if latest := v.latestPlan(); latest != nil && latest.Run == v.status.Run {
		return latest
	}
	return nil
}
