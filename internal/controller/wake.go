package controller

import (
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	api "crawloperator.dev/operator/api/v1alpha1"
)

const (
	// For eagerFor after a job stalls, someone may well be at work on it, so what no watch reports is polled often.
	eagerFor  = 10 * time.Minute
	eagerPoll = 5 * time.Second
	slowPoll  = time.Minute
)

// wakeAt asks for another reconcile at t, if that is still to come.
func (v *view) wakeAt(t time.Time) {
	if t.After(v.now) && (v.wake.IsZero() || t.Before(v.wake)) {
		v.wake = t
	}
}

// sleep returns the time until the clock alone can change a decision, or zero if it never can.
func (v *view) sleep() time.Duration {
	if next := v.status.NextRunTime; next != nil {
		v.wakeAt(next.Time)
	}
	if deadline := v.deadline(); deadline != nil {
		v.wakeAt(deadline.Add(deadlineGrace))
	}
	if clock := v.status.Clock; clock != nil && clock.StopTime != nil {
		v.wakeAt(clock.StopTime.Add(suspendGrace))
	}
	for _, s := range v.shards {
		v.wakeFor(s)
	}
	if v.wake.IsZero() {
		return 0
	}
	return max(v.wake.Sub(v.options.Now()), time.Millisecond)
}

func (v *view) wakeFor(s *shard) {
	if s.object == nil && s.problem == nil {
		return
	}
	v.wakeAt(s.leaseEnd())
	v.wakeAt(s.restarts.NotBefore)
	if s.reported() && s.object.Status.NextAttemptTime != nil {
		v.wakeAt(s.object.Status.NextAttemptTime.Time)
	}
	if s.problem != nil {
		v.wakeAt(s.problem.from)
	}
	switch {
	case v.awaitsSecret(s):
		v.wakeAt(v.now.Add(eagerPoll))
	case s.problem != nil && s.problem.unwatched, s.mismatch != nil && s.holds(api.HoldVolumeFull):
		if v.eager() {
			v.wakeAt(v.now.Add(eagerPoll))
		}
		v.wakeAt(v.now.Add(slowPoll))
	}
}

func (v *view) eager() bool {
	stalled := meta.FindStatusCondition(v.job.Status.Conditions, api.ConditionStalled)
	return stalled == nil || v.now.Sub(stalled.LastTransitionTime.Time) < eagerFor
}

// awaitsSecret reports whether to keep prodding the kubelet. The manager cannot see a Secret change, and left
// alone the kubelet takes a minute or more to notice.
func (v *view) awaitsSecret(s *shard) bool {
	return s.podState() == podRunning && v.eager() &&
		(s.holds(api.HoldInputInvalid) || s.holds(api.HoldBucketUnavailable) || s.lockedOut())
}

// lockedOut reports whether a host's URLs wait because a login is refused, by the site or by the proxies.
func (s *shard) lockedOut() bool {
	return s.object != nil && slices.ContainsFunc(s.object.Status.Hosts, func(h api.HostStatus) bool {
		category, _, _ := strings.Cut(h.LastError, "/")
		return h.Breaker == api.BreakerOpen && (category == string(api.Auth) || category == string(api.Proxy))
	})
}
