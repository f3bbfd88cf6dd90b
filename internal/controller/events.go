package controller

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/job/status"
	"crawloperator.dev/operator/internal/text/safetext"
)

type event struct {
	kind, reason, action, note string
}

// emit records an event. Naming the related pod keeps the recorder from folding two shards' events into one.
func (r *jobReconciler) emit(job *api.CrawlJob, related runtime.Object, e event) {
	r.recorder.Eventf(job, related, e.kind, e.reason, e.action, "%s", safetext.Line(e.note, maxMessage))
}

// news returns the events for what the new status says and the stored one does not.
func (v *view) news(now standing, progress *api.Progress) []event {
	before := &v.job.Status
	var events []event
	for _, e := range progress.Errors {
		known := slices.ContainsFunc(before.Errors, func(old api.CategoryStatus) bool { return old.Category == e.Category })
		if !known || before.Run != v.status.Run {
			events = append(events, event{corev1.EventTypeNormal, string(e.Category) + status.CategorySuffix, "Observe",
				fmt.Sprintf("First %s failure of this run. %s", e.Category, status.Example(e))})
		}
	}
	// A run that ends straight into the next one, or into suspension, never shows as the job's phase.
	if run := v.run(); v.closed() && before.Clock != nil && run.Phase != now.phase {
		events = append(events, phaseEvent(run.Phase, fmt.Sprintf("Run %d has ended.", run.Run)))
	}
	rescheduled := now.phase == api.PhaseWaiting && !now.nextAttempt.Equal(before.NextAttemptTime)
	if now.phase != before.Phase || before.Run != v.status.Run || rescheduled {
		events = append(events, phaseEvent(now.phase, now.message))
	}
	if now.obstacle != nil {
		reason := conditionReason(now.obstacle.reason)
		if stalled := meta.FindStatusCondition(before.Conditions, api.ConditionStalled); stalled == nil || stalled.Reason != reason {
			events = append(events, event{corev1.EventTypeWarning, reason, "Wait", now.obstacle.message})
		}
	}
	return events
}

func phaseEvent(phase api.Phase, note string) event {
	e := event{corev1.EventTypeNormal, string(phase), "Crawl", note}
	if phase == api.PhaseFailed {
		e.kind = corev1.EventTypeWarning
	}
	return e
}
