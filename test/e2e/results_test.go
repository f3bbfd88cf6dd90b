//go:build e2e

package e2e

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/test/harness"
	"crawloperator.dev/operator/test/site"
)

func TestResultsAndURLsCanBeReadAtEveryStageOfAJobsLife(t *testing.T) {
	t.Parallel()
	f := setUp(t)
	release := f.site.Add(site.Rule{Path: "/slow/*", Hold: true})
	quick := f.pages("/quick/", 20)
	all := slices.Concat(quick, f.pages("/slow/", 1))
	job := f.crawl("shop", all, "request: {timeout: 5m}")

	t.Log("while a fetcher runs")
	f.Eventually("the quick pages are counted", func() bool { return job.Status().Counts.Succeeded == 20 })
	job.ExpectRecords(quick)
	expectStates(t, job, map[api.URLState]int{api.URLSucceeded: 20, api.URLPending: 1})

	t.Log("after the fetcher has gone")
	release()
	job.WaitFor(api.ConditionComplete)
	job.WaitForNoPod()
	job.ExpectRecords(all)
	expectStates(t, job, map[api.URLState]int{api.URLSucceeded: 21})

	t.Log("after the job is deleted")
	f.Kubectl("delete", job.String())
	job.ExpectRecords(all)
	expectStates(t, job, map[api.URLState]int{api.URLSucceeded: 21})

	f.expectRequests("/quick/*", len(quick))
}

func expectStates(t *testing.T, job harness.Job, want map[api.URLState]int) {
	t.Helper()
	got := map[api.URLState]int{}
	for _, outcome := range job.URLs() {
		got[outcome.State]++
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("URLs by state (-want +got):\n%s", diff)
	}
}
