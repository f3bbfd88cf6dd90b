package controller

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "crawloperator.dev/operator/api/v1alpha1"
)

// deadlineGrace lets fetchers end a run themselves, which gives every URL its outcome.
const deadlineGrace = 10 * time.Second

// roundUp makes t survive being stored, in whole seconds, without coming early.
func roundUp(t time.Time) time.Time {
	return t.Add(time.Second - 1).Truncate(time.Second).UTC()
}

func (v *view) newClock() *api.RunClock {
	return &api.RunClock{StartTime: metav1.NewTime(roundUp(v.now))}
}

// followSuspension stops the clock when the job is suspended, and makes up for that time when it resumes.
func (v *view) followSuspension() {
	clock, now := v.status.Clock, roundUp(v.now)
	switch {
	case v.spec.Suspend && clock.StopTime == nil:
		clock.StopTime = &metav1.Time{Time: now}
	case !v.spec.Suspend && clock.StopTime != nil:
		clock.StartTime = metav1.NewTime(clock.StartTime.Add(now.Sub(clock.StopTime.Time)))
		clock.StopTime = nil
	}
}

// deadline returns when the run's time is up, or nil if it has no deadline or its clock is not running.
func (v *view) deadline() *metav1.Time {
	clock := v.status.Clock
	if v.spec.Deadline == nil || clock == nil || clock.StopTime != nil {
		return nil
	}
	return &metav1.Time{Time: roundUp(clock.StartTime.Add(v.spec.Deadline.Duration))}
}

func (v *view) overdue(by time.Duration) bool {
	deadline := v.deadline()
	return deadline != nil && !v.now.Before(deadline.Add(by))
}

// expired reports whether the deadline has passed with only waits on the cluster left, which no fetcher can end.
func (v *view) expired() bool {
	if !v.overdue(deadlineGrace) {
		return false
	}
	for _, s := range v.members() {
		stuck := v.problemOf(s) != nil || v.turnedAway(s) || !v.inputs.usable && !s.reported()
		if !s.ended() && !stuck {
			return false
		}
	}
	return true
}

// turnedAway reports whether the shard is backing off because pod after pod has come to nothing without crashing,
// as when the kubelet rejects or evicts each one.
func (v *view) turnedAway(s *shard) bool {
	state := s.podState()
	return (state == podAbsent || state == podEnded) && s.restarts.fruitless() > 0 && v.now.Before(s.restarts.NotBefore)
}
