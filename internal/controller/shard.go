package controller

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	api "crawloperator.dev/operator/api/v1alpha1"
)

// shard is one index of a job: its objects, each nil if absent, and what the reconcile found out about them.
type shard struct {
	index  int32
	name   string
	object *api.CrawlShard
	claim  *corev1.PersistentVolumeClaim
	pod    *corev1.Pod
	// newPlan is a spec that the object does not have yet.
	newPlan  *api.CrawlShardSpec
	restarts restarts
	// problem is what keeps the shard from having a working pod.
	problem *problem
	// mismatch is how its claim falls short of spec.storage.
	mismatch *problem
}

// plan returns the spec that the shard has or is about to get, or nil.
func (s *shard) plan() *api.CrawlShardSpec {
	if s.newPlan != nil || s.object == nil {
		return s.newPlan
	}
	return &s.object.Spec
}

func (s *shard) replan(spec *api.CrawlShardSpec) {
	if s.object == nil || !same(&s.object.Spec, spec) {
		s.newPlan = spec
	}
}

// reported tells whether the shard's status describes its plan, and not an earlier one.
func (s *shard) reported() bool {
	return s.object != nil && s.newPlan == nil &&
		s.object.Status.ObservedGeneration == s.object.Generation && s.object.Status.Run == s.object.Spec.Run
}

func (s *shard) is(activity api.Activity) bool {
	return s.reported() && s.object.Status.Activity == activity
}

// ended reports whether the shard has done all that it will do for its plan.
func (s *shard) ended() bool {
	return s.object != nil && (s.is(api.Finished) || s.restarts.exhausted() || s.lostResults())
}

func (s *shard) ledgerID() string {
	if s.object == nil {
		return ""
	}
	return s.object.Status.LedgerID
}

// lostResults reports whether the only copy of the run's results went with a claim.
func (s *shard) lostResults() bool {
	if s.ledgerID() == "" || s.object.Status.Run != s.plan().Run || s.object.Status.Delivered {
		return false
	}
	return s.claim == nil || s.claim.Annotations[annotationLostLedger] == s.ledgerID()
}

// waitingFor returns what the fetcher says that it is waiting for.
func (s *shard) waitingFor() []api.Notice {
	if s.object == nil || s.object.Status.Activity != api.Working || s.object.Status.Run != s.plan().Run {
		return nil
	}
	return s.object.Status.Holds
}

func (s *shard) holds(reason string) bool {
	return slices.ContainsFunc(s.waitingFor(), func(n api.Notice) bool { return n.Reason == reason })
}

// leaseEnd returns until when someone reads the shard's results.
func (s *shard) leaseEnd() time.Time {
	if s.object == nil {
		return time.Time{}
	}
	return s.object.ReadUntil()
}

func (v *view) isMember(s *shard) bool {
	return int(s.index) < len(v.members())
}

// hasWork reports whether the run needs a fetcher on this shard now. A suspended shard can be behind its plan
// and need none, since it gets the whole plan on resuming.
func (v *view) hasWork(s *shard) bool {
	if !v.isMember(s) || v.closed() || s.plan() == nil || s.plan().Run != v.status.Run || s.plan().Suspend || s.ended() {
		return false
	}
	if s.is(api.Idle) && s.object.Status.NextAttemptTime != nil {
		return !v.now.Before(s.object.Status.NextAttemptTime.Time)
	}
	return true
}

func (v *view) leased(s *shard) bool {
	return v.now.Before(s.leaseEnd())
}

func (v *view) wantsPod(s *shard) bool {
	return v.hasWork(s) || v.leased(s)
}

// problemOf returns what the shard is waiting for now, by the manager's account or else by its fetcher's.
func (v *view) problemOf(s *shard) *problem {
	if s.problem != nil && !v.now.Before(s.problem.from) {
		return s.problem
	}
	holds := s.waitingFor()
	if len(holds) == 0 || !v.hasWork(s) {
		return nil
	}
	hold := &problem{reason: holds[0].Reason, message: holds[0].Message}
	if hold.reason == api.HoldVolumeFull && s.mismatch != nil {
		hold.message += " " + s.mismatch.message
	}
	return hold
}
