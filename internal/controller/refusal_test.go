package controller

import (
	"errors"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"crawloperator.dev/operator/internal/controller/decide"
	"crawloperator.dev/operator/internal/job/status"
	"crawloperator.dev/operator/test/sample"
)

func TestARefusalIsPolledOftenAtFirstAndThenEveryMinute(t *testing.T) {
	for message, reason := range map[string]string{"exceeded quota: tight": status.ReasonQuotaExceeded, "frozen": status.ReasonAdmissionRefused} {
		refusal := apierrors.NewForbidden(corev1.Resource("pods"), "prices-0", errors.New(message))
		hold, ok := errors.AsType[*status.Hold](holdIfRefused("create the pod", refusal))
		if !ok || hold.Reason != reason {
			t.Fatalf("%s: hold %v", message, hold)
		}
		shards := []decide.Shard{reportedShard(sample.Working(1))}
		shards[0].Hold = hold
		job, runs := jobAtNoon(1)
		for _, want := range []time.Duration{decide.FastPoll, time.Minute} {
			report := decide.Report(job, decide.Judge(job, runs, shards), shards, nil)
			if got := report.RequeueAt.Sub(job.Now); got != want {
				t.Errorf("%s: polled after %v, want %v", message, got, want)
			}
			job.Stored.Status, job.Now = report.Status, job.Now.Add(time.Hour)
		}
	}
}
