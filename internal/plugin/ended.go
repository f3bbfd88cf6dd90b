package plugin

import (
	"context"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/job/run"
)

// ended does not take a verdict from before the latest edit, rerun or redrive for the end.
func ended(job *api.CrawlJob) bool {
	s := &job.Status
	return (s.Phase == api.PhaseSucceeded || s.Phase == api.PhaseFailed) && s.ObservedGeneration >= job.Generation &&
		!run.SeenIDs(s.SeenRunIDs).IsNew(job.Annotations[api.AnnotationRerun]) && run.PendingRedrive(job) == nil
}

func verdict(job *api.CrawlJob) error {
	if job.Status.Phase == api.PhaseFailed {
		return errJobFailed
	}
	return nil
}

// ending is the error of a local run that has stopped, whether at its end or at an interrupt.
func ending(ctx context.Context, job *api.CrawlJob) error {
	if !ended(job) {
		return ctx.Err()
	}
	return verdict(job)
}
