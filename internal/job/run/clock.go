package run

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "crawloperator.dev/operator/api/v1alpha1"
)

// StartClock returns a running clock for a run that has used that much of its deadline already.
func StartClock(now time.Time, used time.Duration) *api.RunClock {
	return &api.RunClock{StartTime: metav1.NewTime(now.Add(-used))}
}

// StopClock returns the clock stopped. One that is stopped already keeps its time.
func StopClock(clock *api.RunClock, now time.Time) *api.RunClock {
	if clock.StopTime != nil {
		return clock
	}
	return &api.RunClock{StartTime: clock.StartTime, StopTime: &metav1.Time{Time: now}}
}

// ResumeClock returns the clock running. The time for which it was stopped does not count.
func ResumeClock(clock *api.RunClock, now time.Time) *api.RunClock {
	if clock.StopTime == nil {
		return clock
	}
	return StartClock(now, Elapsed(clock, now))
}

// Elapsed returns how much time the clock has counted.
func Elapsed(clock *api.RunClock, now time.Time) time.Duration {
	if clock.StopTime != nil {
		now = clock.StopTime.Time
	}
	return now.Sub(clock.StartTime.Time)
}

// Deadline returns when the clock reaches the limit. It is nil if there is no limit, or no clock that is running.
func Deadline(clock *api.RunClock, limit *metav1.Duration) *metav1.Time {
	if limit == nil || clock == nil || clock.StopTime != nil {
		return nil
	}
	return &metav1.Time{Time: clock.StartTime.Add(limit.Duration)}
}

// RoundUp rounds to a whole second. The API drops fractions of a second, which would make a stored time come early.
func RoundUp(t time.Time) time.Time {
	return t.Add(time.Second - 1).Truncate(time.Second).UTC()
}
