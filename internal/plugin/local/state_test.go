package local

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "crawloperator.dev/operator/api/v1alpha1"
)

func TestTheDeadlineCountsOnlyTimeSpentCrawling(t *testing.T) {
	job := &api.CrawlJob{Spec: api.CrawlJobSpec{Deadline: &metav1.Duration{Duration: time.Hour}}}
	folder := Folder(t.TempDir())
	state := newState(job)
	state.apply(job, &api.RetryPolicySpec{}, false)
	r := &runner{Invocation: Invocation{Job: job}, folder: folder, state: state, clock: state.resumeClock(time.Now().Add(-40 * time.Minute))}
	left := func(finished bool) time.Duration {
		if err := r.saveClock(finished); err != nil {
			t.Fatal(err)
		}
		saved, err := folder.Load()
		if err != nil {
			t.Fatal(err)
		}
		nextWeek := time.Now().AddDate(0, 0, 7)
		return saved.plan(saved.resumeClock(nextWeek)).Deadline.Sub(nextWeek).Round(10 * time.Minute)
	}
	if got := left(false); got != 20*time.Minute {
		t.Errorf("an interrupted run has %s left, want 20m", got)
	}
	if got := left(true); got != time.Hour {
		t.Errorf("a finished run that reopens has %s left, want 1h", got)
	}
}
