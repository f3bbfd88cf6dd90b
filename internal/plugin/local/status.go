package local

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/job/status"
)

// withStatus returns the job as a cluster would show it.
func (s *State) withStatus(p *api.Progress, crawling bool, crawl status.Target) *api.CrawlJob {
	job := *s.Job
	// A manifest exported from a cluster has these, and they would pass for changes that are yet to be acted on.
	job.Generation, job.Annotations = 0, nil
	job.Status = api.CrawlJobStatus{Run: s.Run}
	st := &job.Status
	status.SetFigures(st, p)
	switch {
	case p.Activity == api.Finished:
		judge(&job, *p, crawl)
	case !crawling:
		st.Phase = api.PhaseSuspended
		addCondition(st, api.ConditionStalled, "Stopped", `With the same --dir and without --fresh, "kubectl crawl run" carries on from here.`)
	case p.Activity == api.Idle:
		st.Phase, st.NextAttemptTime = api.PhaseWaiting, p.NextAttemptTime
	default:
		st.Phase, st.Rate = api.PhaseRunning, status.Rate(p.PagesPerMinute)
		if len(p.Holds) > 0 {
			addCondition(st, api.ConditionStalled, p.Holds[0].Reason, p.Holds[0].Message)
		}
	}
	if len(p.Limits) > 0 {
		addCondition(st, api.ConditionLimitReached, p.Limits[0].Reason, p.Limits[0].Message)
	}
	if s.RedriveQueued {
		addCondition(st, "RedriveQueued", "RedriveQueued", `A redrive waits for the next "kubectl crawl run".`)
	}
	for _, e := range p.Errors {
		st.Conditions = append(st.Conditions, status.CategoryCondition(e))
	}
	return &job
}

// judge gives the verdict on the URLs that were tried. After --limit, some were not.
func judge(job *api.CrawlJob, p api.Progress, crawl status.Target) {
	st, left := &job.Status, p.Counts.Pending+p.Counts.Retrying
	p.Counts.Total -= left
	verdict, kind := status.Judge(job.Spec.WithDefaults(), &p, crawl), api.ConditionComplete
	st.Phase = api.PhaseSucceeded
	if verdict.Failed {
		st.Phase, kind = api.PhaseFailed, api.ConditionFailed
	}
	addCondition(st, kind, verdict.Reason, verdict.Message)
	if left > 0 {
		addCondition(st, "Partial", "Sample", fmt.Sprintf("--limit left %s unfinished.", status.Count(left, "URL")))
	}
}

func addCondition(st *api.CrawlJobStatus, kind, reason, message string) {
	st.Conditions = append(st.Conditions, metav1.Condition{Type: kind, Status: metav1.ConditionTrue, Reason: reason, Message: message})
}
