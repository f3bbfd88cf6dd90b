package controller

import (
	"cmp"
	"slices"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/job/plan"
)

// planShards decides what each shard's spec should be. A shard with no new plan keeps the spec that it has.
func (v *view) planShards() {
	run, running := v.run(), v.runningPlan()
	if run == nil {
		return
	}
	v.parkShards(func(s *shard) bool { return !v.isMember(s) && !s.is(api.Finished) })
	redriven := len(v.newRedrives()) > 0
	// A run that no shard has begun has no dead letters, and a redrive is not kept for later.
	if running == nil || v.redrivesDelivered() {
		v.spendRedrives()
	}
	next := v.nextPlan(running)
	if next != nil {
		attempt := plan.Fingerprint(v.job.Generation, next.Run, next.ConfigMapDigests, next.Redrives)
		for _, s := range v.shards {
			s.restarts.retryIfNew(attempt)
		}
	}
	// Shards that finished while the manager was away must not be held to a deadline that has passed since.
	if v.closed() || v.allEnded() && v.overdue(0) {
		if !v.reopens(running, next, redriven) {
			v.parkShards(func(s *shard) bool { return s.restarts.exhausted() })
			return
		}
		*run = api.RunStatus{Run: run.Run, Shards: run.Shards, StartTime: run.StartTime}
		v.status.Clock = v.newClock()
	}
	v.followSuspension()
	if next != nil {
		v.assign(next)
	}
}

// nextPlan returns what the run's shards should follow: the job as it stands, else the last good plan, else nil.
func (v *view) nextPlan(running *api.CrawlShardSpec) *api.CrawlShardSpec {
	if !v.inputs.usable {
		last := running.DeepCopy()
		if last != nil {
			// The admin's word holds at once, whatever the job's author leaves broken.
			last.ClusterNetworks = v.options.AllowedNetworks
		}
		return last
	}
	next := plan.ForShard(v.job, &v.inputs.policy, v.status.Run)
	next.ClusterNetworks = v.options.AllowedNetworks
	next.ConfigMapDigests = v.inputs.digests
	next.OldestRun = v.oldestRun()
	if running != nil {
		next.Redrives = v.withNewRedrives(running.Redrives)
	}
	return &next
}

// reopens reports whether a finished run has something to do again. Settings that only govern work, such as a
// policy that a thousand finished jobs share, wait until there is some.
func (v *view) reopens(running, next *api.CrawlShardSpec, redriven bool) bool {
	if running != nil && v.inputs.usable && workOf(next) != cmp.Or(v.run().PendingWork, workOf(running)) {
		return true
	}
	if v.run().Reason == api.FaultDeadlineExceeded && !v.edited() && (running != nil || !redriven) {
		return false
	}
	return !v.allEnded()
}

// workOf identifies what a plan asks to be done, apart from the settings that govern it.
func workOf(spec *api.CrawlShardSpec) string {
	return plan.Fingerprint(spec.OldestRun, spec.ConfigMapDigests, &spec.Crawl, spec.Redrives)
}

// notePendingWork records work that a shard's stored spec lacks. Otherwise a run whose shard cannot be updated
// would take the same edit for a new one at every deadline.
func (v *view) notePendingWork() {
	run := v.run()
	if run == nil || v.closed() {
		return
	}
	run.PendingWork, run.PendingRedriveID = "", ""
	behind := false
	for _, s := range v.members() {
		if s.newPlan == nil {
			continue
		}
		if s.object == nil {
			behind = true
		} else if work := workOf(s.newPlan); work != workOf(&s.object.Spec) {
			behind, run.PendingWork = true, work
			break
		}
	}
	if redrive, _ := plan.AnnotatedRedrive(v.job); behind && redrive != nil && plan.Unseen(v.status.SeenRedriveIDs, redrive.ID) {
		run.PendingRedriveID = plan.ListedID(redrive.ID)
	}
}

func (v *view) assign(next *api.CrawlShardSpec) {
	run := v.run()
	if run.Shards == 0 {
		run.Shards = v.spec.Fetchers.Shards
	}
	next.Shards, next.Deadline, next.Suspend = run.Shards, v.deadline(), v.spec.Suspend
	for _, s := range v.members() {
		own := *next
		own.Index = s.index
		own.Suspend = own.Suspend || s.restarts.exhausted()
		s.replan(&own)
	}
}

// parkShards suspends shards that were given up, so that a pod started to read one does not crawl.
func (v *view) parkShards(givenUp func(*shard) bool) {
	for _, s := range v.shards {
		if s.object != nil && givenUp(s) {
			parked := s.object.Spec
			parked.Suspend = true
			s.replan(&parked)
		}
	}
}

func (v *view) allEnded() bool {
	members := v.members()
	return len(members) > 0 && v.run().PendingWork == "" && !slices.ContainsFunc(members, func(s *shard) bool {
		return !s.ended() || s.plan().Run != v.status.Run
	})
}

// heldBack reports whether a broken input keeps an edit or a redrive from a finished run.
func (v *view) heldBack() bool {
	running := v.runningPlan()
	if v.inputs.usable || running == nil {
		return false
	}
	return v.inputs.problem.reason == reasonInvalidSpec || len(v.newRedrives()) > 0 || !same(&running.Crawl, &v.spec.Crawl) ||
		v.inputs.digests != nil && !slices.Equal(running.ConfigMapDigests, v.inputs.digests)
}
