package controller

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/job/plan"
)

const maxRunsListed = 10

// advanceRuns starts a run if one is asked for and it is its turn.
func (v *view) advanceRuns() {
	scheduled := v.spec.Schedule != ""
	if firstSight := v.job.Status.ObservedGeneration <= 0; firstSight && scheduled {
		v.status.SeenRunIDs = remember(v.status.SeenRunIDs, v.spec.RunID)
	}
	ids := []string{v.spec.RunID, v.job.Annotations[api.AnnotationRerun]}
	asked := slices.ContainsFunc(ids, func(id string) bool { return plan.Unseen(v.status.SeenRunIDs, id) })
	// An invalid schedule has no ticks, and is reported as a problem of the spec.
	nextTick, _ := plan.Schedule(v.spec)
	v.runDue = v.followSchedule(nextTick) || asked || v.run() == nil && !scheduled
	if !v.runDue || v.spec.Suspend || v.run() != nil && !v.closed() {
		return
	}
	v.runDue = false
	v.status.SeenRunIDs = remember(v.status.SeenRunIDs, ids...)
	v.status.NextRunTime = tickAfter(nextTick, v.now)
	v.startRun()
}

// followSchedule reports whether a tick is due. A due tick stays in status until a run starts, so that any number
// of missed ones make one run.
func (v *view) followSchedule(nextTick func(time.Time) time.Time) bool {
	stored := v.status.NextRunTime
	if nextTick != nil && stored != nil && !v.now.Before(stored.Time) && nextTick(stored.Add(-time.Second)).Equal(stored.Time) {
		return true
	}
	v.status.NextRunTime = tickAfter(nextTick, v.now)
	return false
}

func tickAfter(nextTick func(time.Time) time.Time, t time.Time) *metav1.Time {
	if nextTick == nil {
		return nil
	}
	if tick := nextTick(t); !tick.IsZero() {
		return &metav1.Time{Time: tick}
	}
	return nil
}

func (v *view) startRun() {
	// A run that no shard began gives up its number. Otherwise a night of broken inputs would expire the real runs.
	if last := v.run(); last != nil && last.Shards == 0 {
		v.status.Runs = v.status.Runs[:len(v.status.Runs)-1]
	} else {
		v.status.Run++
	}
	v.status.Runs = append(v.status.Runs, api.RunStatus{Run: v.status.Run, StartTime: new(metav1.NewTime(v.now).Rfc3339Copy())})
	v.status.Clock = v.newClock()
	for i := range v.status.Alerts {
		v.status.Alerts[i].Attempts = 0
	}
}

// oldestRun is the first run to keep. It never goes back, since what was removed is gone.
func (v *view) oldestRun() int32 {
	var oldest int32
	if limit := v.spec.RunHistoryLimit; limit != nil && v.status.Run-*limit > 1 {
		oldest = v.status.Run - *limit
	}
	if latest := v.latestPlan(); latest != nil {
		oldest = max(oldest, latest.OldestRun)
	}
	return oldest
}

// trimRuns drops expired runs from the list. The last finished one stays, since a scheduled job is judged by it.
func (v *view) trimRuns() {
	oldest, runs := v.oldestRun(), v.status.Runs
	if !v.closed() {
		oldest = min(oldest, v.status.Run-1)
	}
	for len(runs) > maxRunsListed || len(runs) > 1 && runs[0].Run < oldest {
		runs = runs[1:]
	}
	v.status.Runs = runs
}

// lastFailure returns the last finished run, if that failed.
func (v *view) lastFailure() *api.RunStatus {
	for _, run := range slices.Backward(v.status.Runs) {
		if run.CompletionTime == nil {
			continue
		}
		if run.Phase == api.PhaseFailed {
			return &run
		}
		break
	}
	return nil
}
