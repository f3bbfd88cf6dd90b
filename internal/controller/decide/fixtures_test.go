package decide

import (
	corev1 "k8s.io/api/core/v1"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/job/run"
	"crawloperator.dev/operator/test/sample"
)

var noon = sample.Noon

func reportedShard(progress api.Progress) Shard {
	return Shard{Name: "prices-0", Claim: &corev1.PersistentVolumeClaim{}, Object: sample.Shard(progress)}
}

func jobAtNoon() (Job, run.State) {
	stored := sample.Job(1)
	job := Job{Stored: stored, Spec: stored.Spec.WithDefaults(), Inputs: PlanInputs{Usable: true}, Now: noon}
	return job, run.FromStatus(&stored.Status)
}
