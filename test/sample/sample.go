// Package sample builds the jobs, shards and pods that tests of the manager's decisions start from.
package sample

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/kube/fetcherpod"
)

// Noon is the time at which the samples are observed.
var Noon = time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)

// Job returns a job whose first run, on that many shards, began an hour before Noon.
func Job(shards int32) *api.CrawlJob {
	return &api.CrawlJob{ObjectMeta: metav1.ObjectMeta{Generation: 1}, Status: api.CrawlJobStatus{
		ObservedGeneration: 1, Run: 1, Runs: []api.RunStatus{{Run: 1, Shards: shards}},
		Clock: &api.RunClock{StartTime: metav1.NewTime(Noon.Add(-time.Hour))},
	}}
}

// Shard returns a shard of run 1 that has reported that progress.
func Shard(progress api.Progress) *api.CrawlShard {
	progress.Run = 1
	return &api.CrawlShard{Spec: api.CrawlShardSpec{Run: 1}, Status: api.CrawlShardStatus{Progress: progress}}
}

// Finished is the progress of a shard whose n URLs have all succeeded.
func Finished(n int64) api.Progress {
	return api.Progress{Activity: api.Finished, Counts: api.Counts{Total: n, Succeeded: n, Attempts: n, Records: n}}
}

// Working is the progress of a shard that has done that many of its 100 URLs.
func Working(done int64) api.Progress {
	return api.Progress{Activity: api.Working, Counts: api.Counts{Total: 100, Pending: 100 - done, Succeeded: done, Attempts: done}}
}

// Idle is the progress of a shard that has nothing due until that time.
func Idle(until time.Time) api.Progress {
	p := Working(90)
	p.Activity, p.NextAttemptTime = api.Idle, &metav1.Time{Time: until}
	return p
}

// Pod returns a pod named "p", created at Noon, whose fetcher is in that state.
func Pod(phase corev1.PodPhase, state corev1.ContainerState) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "p", CreationTimestamp: metav1.NewTime(Noon)},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{}}},
		Status: corev1.PodStatus{
			Phase: phase, ContainerStatuses: []corev1.ContainerStatus{{Name: fetcherpod.Container, State: state}},
		},
	}
}

// Exited is the state of a container that has ended.
func Exited(code int32, reason string) corev1.ContainerState {
	return corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: code, Reason: reason}}
}
