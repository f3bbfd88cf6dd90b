package decide

import (
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/job/run"
	"crawloperator.dev/operator/internal/kube/fetcherpod"
)

// A hold whose end no watch reports is polled.
const (
	// FastPoll is the interval for a job that has just stalled, since someone may be fixing it.
	FastPoll    = 5 * time.Second
	fastPollFor = 10 * time.Minute
	slowPoll    = time.Minute
)

func pollsFast(conditions []metav1.Condition, now time.Time) bool {
	stalled := meta.FindStatusCondition(conditions, api.ConditionStalled)
	return stalled == nil || now.Sub(stalled.LastTransitionTime.Time) < fastPollFor
}

// awaitsSecret reports whether a change to a Secret could let the shard's fetcher go on. The manager cannot see
// Secrets, and the kubelet takes a minute or more to notice a change, so the pod's mounts are refreshed by polling.
func awaitsSecret(s Shard) bool {
	return s.podState() == fetcherpod.Running && (fetcherHasHold(s, api.HoldInputInvalid, api.HoldBucketUnavailable) || loginRefused(s))
}

// loginRefused reports whether a host's URLs wait because the site or the proxies refuse the credentials.
func loginRefused(s Shard) bool {
	return s.Object != nil && slices.ContainsFunc(s.Object.Status.Hosts, func(h api.HostStatus) bool {
		category, _, _ := strings.Cut(h.LastError, "/")
		return h.Breaker == api.BreakerOpen && (category == string(api.Auth) || category == string(api.Proxy))
	})
}

// runTimers returns the times, past or future, at which a decision about the run changes with no change in the cluster.
func runTimers(job Job, runs run.State) []time.Time {
	var timers []time.Time
	if runs.NextTick != nil {
		timers = append(timers, runs.NextTick.Time)
	}
	if end := deadline(job, runs); end != nil {
		timers = append(timers, end.Add(DeadlineGrace))
	}
	if clock := runs.Clock; clock != nil && clock.StopTime != nil {
		timers = append(timers, clock.StopTime.Add(SuspendGrace))
	}
	return timers
}

// shardTimers returns the times at which a decision about the shard may change, including that of the next poll.
func shardTimers(s Shard, fast bool, now time.Time) []time.Time {
	timers := []time.Time{s.leaseEnd(), s.Restarts.NotBefore}
	if s.upToDate() && s.Object.Status.NextAttemptTime != nil {
		timers = append(timers, s.Object.Status.NextAttemptTime.Time)
	}
	if s.Hold != nil {
		timers = append(timers, s.Hold.From)
	}
	polled := s.Hold != nil && s.Hold.Poll || s.StorageMismatch != nil && fetcherHasHold(s, api.HoldVolumeFull)
	switch {
	case fast && (polled || awaitsSecret(s)):
		timers = append(timers, now.Add(FastPoll))
	case polled:
		timers = append(timers, now.Add(slowPoll))
	}
	return timers
}

// firstAfter returns the earliest of the times that is after now, or zero if none is.
func firstAfter(now time.Time, times []time.Time) time.Time {
	var first time.Time
	for _, t := range times {
		if t.After(now) && (first.IsZero() || t.Before(first)) {
			first = t
		}
	}
	return first
}
