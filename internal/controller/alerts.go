package controller

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/engine/retry"
	"crawloperator.dev/operator/internal/job/status"
)

// raiseAlerts notes in the status each alert that is due, and returns its event. The status is written first,
// so no restart repeats one.
func (v *view) raiseAlerts(policy *retry.Policy, errors []api.CategoryProgress) []event {
	var events []event
	for _, e := range errors {
		threshold, window := policy.Alert(e.Category)
		if threshold == 0 || v.recentFailures(e.Category, window) < threshold {
			continue
		}
		i := slices.IndexFunc(v.status.Alerts, func(a api.AlertStatus) bool { return a.Category == e.Category })
		if i < 0 {
			i = len(v.status.Alerts)
			v.status.Alerts = append(v.status.Alerts, api.AlertStatus{Category: e.Category})
		}
		last := &v.status.Alerts[i]
		fresh, quietUntil := e.Attempts-last.Attempts, last.LastTime.Add(policy.AlertInterval())
		if last.Count > 0 && (fresh <= 0 || v.now.Before(quietUntil)) {
			v.wakeAt(quietUntil)
			continue
		}
		since := "in this run"
		if last.Attempts > 0 {
			since = "since the last alert"
		}
		events = append(events, event{corev1.EventTypeWarning, string(e.Category) + status.CategorySuffix, "Alert",
			fmt.Sprintf("%s failed %s. %s %s", status.Count(fresh, "attempt"), since, status.Example(e), status.Advice(e.Category, e.LastReason))})
		last.Count, last.Attempts, last.LastTime = last.Count+1, e.Attempts, metav1.NewTime(roundUp(v.now))
	}
	return events
}

// recentFailures sums over the shards whose last failure is itself recent.
func (v *view) recentFailures(category api.Category, window time.Duration) int64 {
	var sum int64
	for _, report := range v.reports() {
		for _, e := range report.Errors {
			if e.Category == category && e.LastTime != nil && v.now.Sub(e.LastTime.Time) <= window {
				sum += e.Recent
			}
		}
	}
	return sum
}
