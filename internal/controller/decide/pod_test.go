package decide

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/test/sample"
)

func TestPodAction(t *testing.T) {
	pending, running := sample.Pod(corev1.PodPending, corev1.ContainerState{}), sample.Pod(corev1.PodRunning, corev1.ContainerState{})
	ended, ending := sample.Pod(corev1.PodSucceeded, sample.Exited(0, "")), sample.Pod(corev1.PodRunning, sample.Exited(0, ""))
	sidecar := ending.DeepCopy()
	sidecar.Status.ContainerStatuses = append(sidecar.Status.ContainerStatuses,
		corev1.ContainerStatus{Name: "mesh", State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}})
	stuck := sample.Pod(corev1.PodPending, corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ErrImagePull"}})
	leaving := running.DeepCopy()
	leaving.DeletionTimestamp = &metav1.Time{Time: noon}
	lease := func(d time.Duration) func(*Shard) {
		return func(s *Shard) {
			s.Object.Annotations = map[string]string{api.AnnotationReadUntil: timestamp(noon.Add(d))}
		}
	}
	for name, test := range map[string]struct {
		progress api.Progress
		pod      *corev1.Pod
		setup    func(*Shard)
		outdated bool
		want     PodAction
	}{
		"never ran":             {want: StartPod},
		"drained in mid-work":   {progress: sample.Working(1), pod: ended, want: StartPod},
		"only a sidecar left":   {progress: sample.Working(1), pod: sidecar, want: StartPod},
		"a sidecar stays on":    {progress: sample.Finished(1), pod: sidecar, want: StopPod},
		"phase not yet updated": {progress: sample.Finished(1), pod: ending, want: LeavePod},
		"last pod still leaves": {progress: sample.Working(1), pod: leaving, want: LeavePod},
		"idle, not due":         {progress: sample.Idle(noon.Add(time.Second)), pod: ended, want: LeavePod},
		"idle, due":             {progress: sample.Idle(noon), pod: ended, want: StartPod},
		"finished":              {progress: sample.Finished(1), pod: ended, outdated: true, want: LeavePod},
		"finished and behind":   {progress: sample.Finished(1), setup: func(s *Shard) { s.Object.Generation++ }, want: StartPod},
		"finished another run":  {progress: sample.Finished(1), setup: func(s *Shard) { s.Object.Status.Run = 0 }, want: StartPod},
		"leased":                {progress: sample.Finished(1), setup: lease(time.Second), want: StartPod},
		"lease over":            {progress: sample.Finished(1), setup: lease(0), pod: stuck, want: StopPod},
		"done before Running":   {progress: sample.Finished(1), pod: pending, want: LeavePod},
		"about to exit":         {progress: sample.Finished(1), pod: running, outdated: true, want: LeavePod},
		"outdated":              {progress: sample.Working(1), pod: running, outdated: true, want: ReplacePod},
		"backing off":           {setup: func(s *Shard) { s.Restarts.NotBefore = noon.Add(time.Second) }, want: LeavePod},
		"given up":              {setup: func(s *Shard) { s.Restarts.Crashes = MaxCrashes }, want: LeavePod},
		"suspended":             {setup: func(s *Shard) { s.Object.Spec.Suspend = true }, pod: stuck, want: StopPod},
		"no claim":              {setup: func(s *Shard) { s.Claim = nil }, want: LeavePod},
	} {
		s := reportedShard(test.progress)
		s.Pod = test.pod
		if test.setup != nil {
			test.setup(&s)
		}
		_, runs := jobAtNoon()
		if got := podAction(runs, s, test.outdated, noon); got != test.want {
			t.Errorf("%s: action %d, want %d", name, got, test.want)
		}
	}
}
