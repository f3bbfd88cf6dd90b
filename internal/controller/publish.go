package controller

import (
	"context"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/job/status"
)

// publish writes the status if it has changed and is due, and then emits the events that go with it.
func (r *jobReconciler) publish(ctx context.Context, v *view) error {
	progress := v.progress()
	now := v.report(&progress)
	events := v.news(now, &progress)
	if policy := r.compile(&v.inputs.policy); policy.err == nil {
		events = append(events, v.raiseAlerts(policy.Policy, progress.Errors)...)
	}
	fit(v.status)
	if same(&v.job.Status, v.status) {
		return nil
	}
	last, _ := r.writes.get(v.job.UID)
	if due := last.time.Add(v.cadence()); v.now.Before(due) && onlyProgress(&v.job.Status, v.status) {
		v.wakeAt(due)
		return nil
	}
	job := v.job.DeepCopy()
	job.Status = *v.status.DeepCopy()
	if err := r.client.Status().Patch(ctx, job, client.MergeFromWithOptions(v.job, client.MergeFromWithOptimisticLock{})); err != nil {
		return err
	}
	r.wrote(job)
	if job.Status.Phase != v.job.Status.Phase {
		ctrl.LoggerFrom(ctx).Info("Phase changed", "run", job.Status.Run, "phase", now.phase, "reason", now.reason)
	}
	v.job = job
	for _, e := range events {
		r.emit(job, nil, e)
	}
	return nil
}

func (v *view) cadence() time.Duration {
	var start time.Time
	if clock := v.status.Clock; clock != nil {
		start = clock.StartTime.Time
	}
	return status.Cadence(v.now.Sub(start))
}

// commits reports whether the new status holds a decision that shards are about to act on.
func commits(before, after *api.CrawlJobStatus) bool {
	return before.Run != after.Run || !same(before.Clock, after.Clock) ||
		after.Run > 0 && before.Runs[len(before.Runs)-1].Shards != after.Runs[len(after.Runs)-1].Shards
}

// onlyProgress reports whether a running job's statuses differ in nothing but counts and examples.
func onlyProgress(before, after *api.CrawlJobStatus) bool {
	return after.Phase == api.PhaseRunning && same(withoutProgress(*before), withoutProgress(*after))
}

func withoutProgress(st api.CrawlJobStatus) api.CrawlJobStatus {
	st.Progress, st.Rate, st.Counts = "", "", api.Counts{}
	st.Errors, st.Hosts, st.URLs, st.URLsOmitted = nil, nil, nil, 0
	st.Conditions = slices.Clone(st.Conditions)
	for i, c := range st.Conditions {
		if strings.HasSuffix(c.Type, status.CategorySuffix) {
			c.Reason = ""
		}
		st.Conditions[i] = metav1.Condition{Type: c.Type, Status: c.Status, Reason: c.Reason}
	}
	return st
}
