package controller

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/job/status"
	"crawloperator.dev/operator/internal/text/safetext"
)

// report fills in the status from the shards, and judges the run if no work remains.
func (v *view) report(progress *api.Progress) standing {
	v.notePendingWork()
	verdict := v.judge(progress)
	now := v.standing(progress, verdict)
	if run := v.run(); run != nil && verdict == nil {
		run.Phase = now.phase
	}
	v.trimRuns()

	st := v.status
	st.ObservedGeneration, st.Phase, st.NextAttemptTime = v.job.Generation, now.phase, now.nextAttempt
	status.SetFigures(st, progress)
	if st.Rate = ""; v.run() == nil {
		st.Progress = ""
	}
	if now.phase == api.PhaseRunning {
		st.Rate = status.Rate(progress.PagesPerMinute)
	}
	st.Conditions = v.conditions(now, progress)
	return now
}

// reports returns what the run's shards have said of it. Counts from an earlier plan of this run are still true.
func (v *view) reports() []api.Progress {
	var reports []api.Progress
	for _, s := range v.members() {
		if s.object != nil && s.object.Status.Run == v.status.Run {
			reports = append(reports, s.object.Status.Progress)
		}
	}
	return reports
}

// progress merges the shards' reports, with the faults that only the manager can know of in front.
func (v *view) progress() api.Progress {
	merged := status.Merge(v.reports())
	for _, s := range v.members() {
		if fault := s.fault(v.target()); fault != nil {
			merged.Faults = append([]api.Notice{{Reason: fault.reason, Message: fault.message}}, merged.Faults...)
			break
		}
	}
	return merged
}

func (s *shard) fault(job status.Target) *problem {
	switch {
	case s.restarts.exhausted():
		return problemf(s.restarts.Reason, "The fetcher crashed %d times in a row without progress. %s "+
			"An edit, a redrive or a rerun tries again.", maxCrashes, s.restarts.Cause)
	case s.lostResults():
		return problemf(api.FaultVolumeLost, "Claim %s is gone, and this run's results with it. Use %s.", s.name, job.Command("rerun"))
	}
	return nil
}

// judge closes the run and returns its verdict, or nil if it goes on.
func (v *view) judge(progress *api.Progress) *status.Verdict {
	var verdict status.Verdict
	switch {
	case v.allEnded():
		verdict = status.Judge(v.spec, progress, v.target())
	case v.closed() || v.expired():
		verdict = status.Verdict{Failed: true, Reason: api.FaultDeadlineExceeded, Message: v.expiryMessage()}
	default:
		return nil
	}
	run := v.run()
	run.Phase, run.Reason = api.PhaseSucceeded, ""
	if verdict.Failed {
		run.Phase, run.Reason = api.PhaseFailed, conditionReason(verdict.Reason)
	}
	run.Records, run.DeadLettered = progress.Counts.Records, progress.Counts.DeadLettered
	if run.CompletionTime == nil {
		run.CompletionTime = new(metav1.NewTime(v.now).Rfc3339Copy())
	}
	v.status.Clock = nil
	return &verdict
}

func (v *view) expiryMessage() string {
	// What the run was waiting for cannot be seen once its pods are gone.
	if failed := meta.FindStatusCondition(v.job.Status.Conditions, api.ConditionFailed); failed != nil {
		return failed.Message
	}
	message := "The run was still waiting at its deadline. An edit, a redrive or a rerun tries again."
	if wait := v.obstacle(); wait != nil {
		return fmt.Sprintf("%s %s: %s", message, wait.reason, wait.message)
	}
	for _, s := range v.members() {
		if v.turnedAway(s) && s.pod != nil && s.pod.Status.Reason != "" {
			return fmt.Sprintf("%s The cluster kept ending pod %s (%s).", message, s.name, safetext.Clause(s.pod.Status.Reason+" "+s.pod.Status.Message))
		}
	}
	return message
}
