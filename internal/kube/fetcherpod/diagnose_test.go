package fetcherpod

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/job/status"
)

func podIn(phase corev1.PodPhase, state corev1.ContainerState) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "p"},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{}}},
		Status: corev1.PodStatus{
			Phase: phase, ContainerStatuses: []corev1.ContainerStatus{{Name: Container, State: state}},
		},
	}
}

func exited(code int32, reason string) corev1.ContainerState {
	return corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: code, Reason: reason}}
}

func reasonOf(notice *api.Notice) string {
	if notice == nil {
		return ""
	}
	return notice.Reason
}

func TestCrash(t *testing.T) {
	evicted, preempted := podIn(corev1.PodFailed, exited(137, "Error")), podIn(corev1.PodFailed, exited(137, "Error"))
	evicted.Status.Reason = "Evicted"
	preempted.Status.Conditions = []corev1.PodCondition{{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue}}
	for name, test := range map[string]struct {
		pod  *corev1.Pod
		want string
	}{
		"clean exit":  {podIn(corev1.PodSucceeded, exited(0, "Completed")), ""},
		"evicted":     {evicted, ""},
		"preempted":   {preempted, ""},
		"node reboot": {podIn(corev1.PodFailed, exited(137, "ContainerStatusUnknown")), ""},
		"error":       {podIn(corev1.PodFailed, exited(2, "Error")), status.ReasonFetcherCrashing},
		"init failed": {podIn(corev1.PodFailed, corev1.ContainerState{}), status.ReasonFetcherCrashing},
		"OOM":         {podIn(corev1.PodFailed, exited(137, "OOMKilled")), status.ReasonOutOfMemory},
	} {
		if got := reasonOf(Crash(test.pod)); got != test.want {
			t.Errorf("%s: %q, want %q", name, got, test.want)
		}
	}
}

func TestWhyNotRunning(t *testing.T) {
	unschedulable, deleted := podIn(corev1.PodPending, corev1.ContainerState{}), podIn(corev1.PodRunning, corev1.ContainerState{})
	unschedulable.Status.Conditions = []corev1.PodCondition{
		{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: "Unschedulable", Message: "no node"},
	}
	deleted.DeletionTimestamp = &metav1.Time{}
	pulling := corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ErrImagePull", Message: "not found\n"}}
	for want, pod := range map[string]*corev1.Pod{
		"":                               podIn(corev1.PodRunning, corev1.ContainerState{}),
		"pod p is terminating":           deleted,
		"pod p: Pending":                 podIn(corev1.PodPending, corev1.ContainerState{}),
		"pod p: Unschedulable: no node":  unschedulable,
		"pod p: ErrImagePull: not found": podIn(corev1.PodPending, pulling),
		"pod p: OOMKilled":               podIn(corev1.PodFailed, exited(137, "OOMKilled")),
	} {
		if got := WhyNotRunning(pod); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestASidecarDoesNotHideTheFetchersExit(t *testing.T) {
	for code, succeeded := range map[int32]bool{0: true, 1: false} {
		pod := podIn(corev1.PodRunning, exited(code, "Exited"))
		if StateOf(pod) != Ended || Succeeded(pod) != succeeded || WhyNotRunning(pod) == "" {
			t.Errorf("exit code %d: state %d, succeeded %v, %q", code, StateOf(pod), Succeeded(pod), WhyNotRunning(pod))
		}
	}
}
