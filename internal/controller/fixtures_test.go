package controller

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/controller/decide"
	"crawloperator.dev/operator/internal/job/run"
	"crawloperator.dev/operator/test/sample"
)

var noon = sample.Noon

func reportedShard(progress api.Progress) decide.Shard {
	return decide.Shard{Name: "prices-0", Claim: &corev1.PersistentVolumeClaim{}, Object: sample.Shard(progress)}
}

func jobAtNoon(shards int32) (decide.Job, run.State) {
	stored := sample.Job(shards)
	job := decide.Job{Stored: stored, Spec: stored.Spec.WithDefaults(), Inputs: decide.PlanInputs{Usable: true}, Now: noon}
	return job, run.FromStatus(&stored.Status)
}

func encode[T any](value T) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}
