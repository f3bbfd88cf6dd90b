package decide

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"crawloperator.dev/operator/internal/job/status"
	"crawloperator.dev/operator/internal/kube/fetcherpod"
	"crawloperator.dev/operator/test/sample"
)

func TestWaitsBecomeHoldsInTime(t *testing.T) {
	waiting := func(reason string) *corev1.Pod {
		return sample.Pod(corev1.PodPending, corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason}})
	}
	quiet := sample.Pod(corev1.PodRunning, corev1.ContainerState{})
	quiet.Status.Conditions = []corev1.PodCondition{
		{Type: corev1.PodReady, Status: corev1.ConditionFalse, LastTransitionTime: metav1.NewTime(noon)},
	}
	for _, test := range []struct {
		pod   *corev1.Pod
		after time.Duration
		want  string
	}{
		{waiting("ImagePullBackOff"), 0, status.ReasonImageUnavailable},
		{waiting("CreateContainerConfigError"), 0, status.ReasonPodNotStarting},
		{waiting("ContainerCreating"), fetcherpod.StartingGrace, status.ReasonPodNotStarting},
		{quiet, fetcherpod.NodeGrace, status.ReasonNodeLost},
	} {
		s := reportedShard(sample.Working(1))
		s.Pod = test.pod
		job, runs := jobAtNoon()
		s.Hold = Diagnose(job, s, false)
		var sleep time.Duration
		if at := Report(job, Judge(job, runs, []Shard{s}), []Shard{s}, nil).RequeueAt; !at.IsZero() {
			sleep = at.Sub(noon)
		}
		if early := shardHold(runs, s, noon) != nil; sleep != test.after || early != (test.after == 0) {
			t.Errorf("%s: a hold at once: %v; sleeps %v", test.want, early, sleep)
		}
		if got := shardHold(runs, s, noon.Add(test.after)); got == nil || got.Reason != test.want {
			t.Errorf("got %v, want %q", got, test.want)
		}
	}
}
