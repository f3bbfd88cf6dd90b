package controller

import (
	"encoding/json"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/controller/decide"
	"crawloperator.dev/operator/internal/job/run"
)

var noon = time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)

// reportedShard returns a shard of run 1 that has reported that progress.
func reportedShard(progress api.Progress) decide.Shard {
	progress.Run = 1
	return decide.Shard{
		Name: "prices-0", Claim: &corev1.PersistentVolumeClaim{},
		Object: &api.CrawlShard{Spec: api.CrawlShardSpec{Run: 1}, Status: api.CrawlShardStatus{Progress: progress}},
	}
}

// jobAtNoon returns a job whose first run, on that many shards, began an hour ago.
func jobAtNoon(shards int32) (decide.Job, run.State) {
	stored := &api.CrawlJob{ObjectMeta: metav1.ObjectMeta{Generation: 1}, Status: api.CrawlJobStatus{
		ObservedGeneration: 1, Run: 1, Runs: []api.RunStatus{{Run: 1, Shards: shards}},
		Clock: &api.RunClock{StartTime: metav1.NewTime(noon.Add(-time.Hour))},
	}}
	job := decide.Job{Stored: stored, Spec: stored.Spec.WithDefaults(), Inputs: decide.PlanInputs{Usable: true}, Now: noon}
	return job, run.FromStatus(&stored.Status)
}

func finished(n int64) api.Progress {
	return api.Progress{Activity: api.Finished, Counts: api.Counts{Total: n, Succeeded: n, Attempts: n, Records: n}}
}

func working(done int64) api.Progress {
	return api.Progress{Activity: api.Working, Counts: api.Counts{Total: 100, Pending: 100 - done, Succeeded: done, Attempts: done}}
}

func idle(until time.Time) api.Progress {
	p := working(90)
	p.Activity, p.NextAttemptTime = api.Idle, &metav1.Time{Time: until}
	return p
}

func encode[T any](value T) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}
