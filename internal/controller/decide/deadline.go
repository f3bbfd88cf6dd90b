package decide

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/job/run"
	"crawloperator.dev/operator/internal/kube/fetcherpod"
	"crawloperator.dev/operator/internal/text/safetext"
)

// DeadlineGrace lets fetchers end a run themselves, which gives every URL its outcome.
const DeadlineGrace = 10 * time.Second

// followSuspension keeps the run's clock stopped for as long as the job is suspended.
func followSuspension(clock *api.RunClock, suspend bool, now time.Time) *api.RunClock {
	if suspend {
		return run.StopClock(clock, run.RoundUp(now))
	}
	return run.ResumeClock(clock, run.RoundUp(now))
}

// deadline returns when the run's time is up, or nil if it has no deadline or its clock is not running.
func deadline(job Job, runs run.State) *metav1.Time {
	exact := run.Deadline(runs.Clock, job.Spec.Deadline)
	if exact == nil {
		return nil
	}
	return &metav1.Time{Time: run.RoundUp(exact.Time)}
}

func overdue(job Job, runs run.State, by time.Duration) bool {
	end := deadline(job, runs)
	return end != nil && !job.Now.Before(end.Add(by))
}

// timedOut reports whether the manager has to end the run: its deadline has passed, and no unfinished shard
// has a working fetcher to end it.
func timedOut(job Job, runs run.State, shards []Shard) bool {
	if !overdue(job, runs, DeadlineGrace) {
		return false
	}
	for _, s := range shardsInRun(runs, shards) {
		stuck := shardHold(runs, s, job.Now) != nil || podsKeepEnding(s, job.Now) || !job.Inputs.Usable && !s.upToDate()
		if !s.ended() && !stuck {
			return false
		}
	}
	return true
}

// podsKeepEnding reports whether the shard is in backoff because its pods end with neither progress nor a crash,
// as when the kubelet rejects or evicts each one.
func podsKeepEnding(s Shard, now time.Time) bool {
	state := s.podState()
	return (state == fetcherpod.Absent || state == fetcherpod.Ended) && s.Restarts.wastedStarts() > 0 && now.Before(s.Restarts.NotBefore)
}

// timeoutMessage says what a run was waiting for when it timed out.
func timeoutMessage(job Job, runs run.State, shards []Shard) string {
	// The first message is kept, because the cause cannot be seen once the run's pods are gone.
	if failed := meta.FindStatusCondition(job.Stored.Status.Conditions, api.ConditionFailed); failed != nil {
		return failed.Message
	}
	const message = "The run was still waiting at its deadline. An edit, a redrive or a rerun tries again."
	if hold := jobHold(job, runs, shards); hold != nil {
		return fmt.Sprintf("%s %s: %s", message, hold.Reason, hold.Message)
	}
	for _, s := range shardsInRun(runs, shards) {
		if podsKeepEnding(s, job.Now) && s.Pod != nil && s.Pod.Status.Reason != "" {
			return fmt.Sprintf("%s The cluster kept ending pod %s (%s).", message, s.Name, safetext.Clause(s.Pod.Status.Reason+" "+s.Pod.Status.Message))
		}
	}
	return message
}
