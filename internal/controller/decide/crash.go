package decide

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"crawloperator.dev/operator/internal/job/run"
	"crawloperator.dev/operator/internal/kube/fetcherpod"
)

// CrashDecision is what to store on a shard, and then to announce, for a pod that crashed.
type CrashDecision struct {
	Restarts Restarts
	Event    Event
}

// Crash counts the crash of the shard's pod. It returns nil if there was none, or it has been counted.
func Crash(runs run.State, s Shard, now time.Time) *CrashDecision {
	if s.podState() != fetcherpod.Ended || s.Pod.UID == s.Restarts.CrashedPod {
		return nil
	}
	crash := fetcherpod.Crash(s.Pod)
	if crash == nil {
		return nil
	}
	restarts := s.Restarts.afterCrash(s.Pod.UID, *crash, now)
	// The crash of a pod that only served a reader is backed off, but never fails the run.
	if !hasWork(runs, s, now) && !s.Restarts.exhausted() {
		restarts.Crashes = min(restarts.Crashes, MaxCrashes-1)
	}
	return &CrashDecision{restarts, newEvent(corev1.EventTypeWarning, "FetcherCrashed", "Restart", crash.Message)}
}
