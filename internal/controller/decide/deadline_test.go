package decide

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/test/sample"
)

func TestDeadlineEndsARunWhosePodsKeepEnding(t *testing.T) {
	rejected := sample.Pod(corev1.PodFailed, corev1.ContainerState{})
	rejected.Status.Reason = "OutOfcpu"
	for name, test := range map[string]struct {
		pod    *corev1.Pod
		starts int
		fails  bool
		words  string
	}{
		"rejected once":       {pod: rejected, starts: 1},
		"rejected every time": {pod: rejected, starts: freeStarts + 1, fails: true, words: "(OutOfcpu)"},
		"deleted every time":  {starts: freeStarts + 1, fails: true, words: "still waiting"},
		"the latest pod runs": {pod: sample.Pod(corev1.PodRunning, corev1.ContainerState{}), starts: freeStarts + 1},
	} {
		s := reportedShard(sample.Working(1))
		s.Pod = test.pod
		for range test.starts {
			s.Restarts = s.Restarts.afterStart(noon)
		}
		job, runs := jobAtNoon()
		job.Spec.Deadline = &metav1.Duration{Duration: time.Minute}
		got := Judge(job, runs, []Shard{s}).Verdict
		if (got != nil) != test.fails || test.fails && (got.Reason != api.FaultDeadlineExceeded || !strings.Contains(got.Message, test.words)) {
			t.Errorf("%s: verdict %+v", name, got)
		}
	}
}
