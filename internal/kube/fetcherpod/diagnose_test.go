package fetcherpod_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/job/status"
	"crawloperator.dev/operator/internal/kube/fetcherpod"
	"crawloperator.dev/operator/test/sample"
)

func reasonOf(notice *api.Notice) string {
	if notice == nil {
		return ""
	}
	return notice.Reason
}

func TestCrash(t *testing.T) {
	evicted, preempted := sample.Pod(corev1.PodFailed, sample.Exited(137, "Error")), sample.Pod(corev1.PodFailed, sample.Exited(137, "Error"))
	evicted.Status.Reason = "Evicted"
	preempted.Status.Conditions = []corev1.PodCondition{{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue}}
	for name, test := range map[string]struct {
		pod  *corev1.Pod
		want string
	}{
		"clean exit":  {sample.Pod(corev1.PodSucceeded, sample.Exited(0, "Completed")), ""},
		"evicted":     {evicted, ""},
		"preempted":   {preempted, ""},
		"node reboot": {sample.Pod(corev1.PodFailed, sample.Exited(137, "ContainerStatusUnknown")), ""},
		"error":       {sample.Pod(corev1.PodFailed, sample.Exited(2, "Error")), status.ReasonFetcherCrashing},
		"init failed": {sample.Pod(corev1.PodFailed, corev1.ContainerState{}), status.ReasonFetcherCrashing},
		"OOM":         {sample.Pod(corev1.PodFailed, sample.Exited(137, "OOMKilled")), status.ReasonOutOfMemory},
	} {
		if got := reasonOf(fetcherpod.Crash(test.pod)); got != test.want {
			t.Errorf("%s: %q, want %q", name, got, test.want)
		}
	}
}

func TestWhyNotRunning(t *testing.T) {
	unschedulable, deleted := sample.Pod(corev1.PodPending, corev1.ContainerState{}), sample.Pod(corev1.PodRunning, corev1.ContainerState{})
	unschedulable.Status.Conditions = []corev1.PodCondition{
		{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: "Unschedulable", Message: "no node"},
	}
	deleted.DeletionTimestamp = &metav1.Time{}
	pulling := corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ErrImagePull", Message: "not found\n"}}
	for want, pod := range map[string]*corev1.Pod{
		"":                               sample.Pod(corev1.PodRunning, corev1.ContainerState{}),
		"pod p is terminating":           deleted,
		"pod p: Pending":                 sample.Pod(corev1.PodPending, corev1.ContainerState{}),
		"pod p: Unschedulable: no node":  unschedulable,
		"pod p: ErrImagePull: not found": sample.Pod(corev1.PodPending, pulling),
		"pod p: OOMKilled":               sample.Pod(corev1.PodFailed, sample.Exited(137, "OOMKilled")),
	} {
		if got := fetcherpod.WhyNotRunning(pod); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestASidecarDoesNotHideTheFetchersExit(t *testing.T) {
	for code, succeeded := range map[int32]bool{0: true, 1: false} {
		pod := sample.Pod(corev1.PodRunning, sample.Exited(code, "Exited"))
		if fetcherpod.StateOf(pod) != fetcherpod.Ended || fetcherpod.Succeeded(pod) != succeeded || fetcherpod.WhyNotRunning(pod) == "" {
			t.Errorf("exit code %d: state %d, succeeded %v, %q", code, fetcherpod.StateOf(pod), fetcherpod.Succeeded(pod), fetcherpod.WhyNotRunning(pod))
		}
	}
}
