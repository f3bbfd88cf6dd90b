package controller

import (
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/job/status"
)

// standing is where a job stands, in a word and in a sentence.
type standing struct {
	phase           api.Phase
	reason, message string
	nextAttempt     *metav1.Time
	// verdict is set when the run's end is the job's last word: nothing that was asked for is still to come.
	verdict *status.Verdict
	// obstacle is what the job is waiting for someone to put right.
	obstacle *problem
}

func stand(phase api.Phase, reason, format string, args ...any) standing {
	return standing{phase: phase, reason: reason, message: fmt.Sprintf(format, args...)}
}

func timestamp(t time.Time) string {
	return t.UTC().Format(time.RFC3339)
}

func (v *view) standing(progress *api.Progress, verdict *status.Verdict) standing {
	if verdict != nil && !v.runDue && !v.heldBack() {
		return v.finished(verdict)
	}
	now := v.unfinished(progress)
	now.obstacle = v.obstacle()
	return now
}

func (v *view) finished(verdict *status.Verdict) standing {
	now := standing{phase: v.run().Phase, reason: verdict.Reason, message: verdict.Message, verdict: verdict}
	if v.spec.Suspend && v.spec.Schedule != "" {
		now.phase = api.PhaseSuspended
	}
	return now
}

func (v *view) unfinished(progress *api.Progress) standing {
	members := v.members()
	busy := slices.DeleteFunc(slices.Clone(members), func(s *shard) bool { return !v.hasWork(s) })
	switch {
	case v.spec.Suspend && slices.ContainsFunc(members, (*shard).mayBeFetching):
		return stand(api.PhaseRunning, "Suspending", "Waiting for the requests in flight.")
	case v.spec.Suspend:
		return stand(api.PhaseSuspended, "Suspended", "No request is sent while spec.suspend is set. %s clears it.", v.target().Command("resume"))
	case v.closed() && v.runDue:
		return stand(api.PhasePending, "NextRunDue", "Run %d has ended and the next is about to start.", v.status.Run)
	case len(busy) > 0:
		return v.working(busy, progress)
	case v.run() == nil && v.inputs.usable && v.status.NextRunTime != nil:
		return stand(api.PhaseWaiting, "Scheduled", "The first run starts at %s.", timestamp(v.status.NextRunTime.Time))
	}
	if next := v.nextAttempt(); next != nil {
		now := stand(api.PhaseWaiting, "WaitingToRetry", "Nothing is due until %s, when a new pod starts for %s.",
			timestamp(next.Time), status.Count(progress.Counts.Pending+progress.Counts.Retrying, "URL"))
		now.nextAttempt = next
		return now
	}
	return stand(api.PhasePending, "WaitingForInputs", "Waiting for a valid spec, policy and ConfigMaps.")
}

func (s *shard) mayBeFetching() bool {
	started := s.podState() == podRunning || s.podState() == podTerminating && fetcherState(s.pod).Running != nil
	return started && !s.ended() && (!s.reported() || s.is(api.Working))
}

func (v *view) working(busy []*shard, progress *api.Progress) standing {
	var now standing
	running := slices.ContainsFunc(busy, func(s *shard) bool { return s.podState() == podRunning })
	first := busy[0]
	switch {
	case running && progress.Counts.Total == 0:
		now = stand(api.PhaseRunning, "Crawling", "Run %d has begun.", v.status.Run)
	case running:
		c := progress.Counts
		now = stand(api.PhaseRunning, "Crawling", "%d of %s done.", c.Done(), status.Count(c.Total, "URL"))
	case first.restarts.Crashes > 0:
		now = stand(api.PhaseRunning, "Restarting", "Crash %d of at most %d without progress. %s",
			first.restarts.Crashes, maxCrashes, first.restarts.Cause)
	case progress.Run == 0 || v.problemOf(first) != nil:
		now = stand(api.PhasePending, "Starting", "Starting %s for run %d.", status.Count(int64(len(busy)), "fetcher"), v.status.Run)
	default:
		now = stand(api.PhaseRunning, "Starting", "Starting %s to go on with run %d.", status.Count(int64(len(busy)), "fetcher"), v.status.Run)
	}
	if state := first.podState(); !running && state != podPending && v.now.Before(first.restarts.NotBefore) {
		now.nextAttempt = &metav1.Time{Time: roundUp(first.restarts.NotBefore)}
	}
	return now
}

// nextAttempt returns when the first of the idle shards has work again.
func (v *view) nextAttempt() *metav1.Time {
	var first *metav1.Time
	for _, s := range v.members() {
		if s.is(api.Idle) && !s.ended() && !v.closed() {
			if next := s.object.Status.NextAttemptTime; first == nil || next.Before(first) {
				first = next
			}
		}
	}
	return first
}

// obstacle returns the first thing that the job waits for someone to put right, or nil.
func (v *view) obstacle() *problem {
	if !v.inputs.usable {
		return v.inputsProblem()
	}
	var found []*problem
	for _, s := range v.members() {
		if fault := s.fault(v.target()); fault != nil && !v.closed() {
			found = append(found, fault)
		} else if wait := v.problemOf(s); wait != nil && (v.hasWork(s) || s.mayBeFetching()) {
			found = append(found, wait)
		}
	}
	switch len(found) {
	case 0:
		return v.inputsProblem()
	case 1:
		return found[0]
	}
	return problemf(found[0].reason, "%s (%d of %d shards are held up.)", found[0].message, len(found), len(v.members()))
}

// inputsProblem says what is wrong with the inputs, and what holds meanwhile.
func (v *view) inputsProblem() *problem {
	wrong := v.inputs.problem
	switch {
	case wrong == nil:
		return nil
	case v.inputs.usable:
		return problemf(wrong.reason, "The last good policy stays in force. %s", wrong.message)
	case v.runningPlan() != nil:
		return problemf(wrong.reason, "The last good plan stays in force. %s", wrong.message)
	}
	return wrong
}
