package controller

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/job/plan"
)

// reconcileRefused plays a reconcile in which admission refuses every new plan, and returns the run as stored.
func reconcileRefused(v *view) api.RunStatus {
	v.spec = v.job.Spec.WithDefaults()
	for _, s := range v.shards {
		s.newPlan, s.problem = nil, nil
	}
	v.planShards()
	for _, s := range v.shards {
		if s.newPlan != nil {
			s.problem = problemf(reasonAdmissionRefused, "Refused.")
		}
	}
	v.job.Status = *statusOf(v).DeepCopy()
	return *v.run()
}

func TestARefusedEditFailsAtItsDeadlineAndStaysFailed(t *testing.T) {
	for name, progress := range map[string]api.Progress{"working": working(1), "finished": finished(1)} {
		t.Run(name, func(t *testing.T) {
			v := viewOf(reportedShard(progress))
			v.job.Spec.Deadline, v.job.Spec.URLs = &metav1.Duration{Duration: 2 * time.Hour}, []string{"https://shop.example/new"}
			expect := func(when, reason string) {
				t.Helper()
				if run := reconcileRefused(v); run.Reason != reason || (run.CompletionTime == nil) != (reason == "") {
					t.Fatalf("%s, the run is %s", when, encode(run))
				}
				checkInvariants(t, v.job)
			}
			expect("at first", "")
			v.now = noon.Add(time.Hour + deadlineGrace)
			expect("at the deadline", api.FaultDeadlineExceeded)
			expect("after it", api.FaultDeadlineExceeded)
			v.inputs = inputs{problem: problemf(reasonPolicyNotFound, "Missing.")}
			expect("with a broken input", api.FaultDeadlineExceeded)
			v.inputs = inputs{usable: true}
			expect("with that mended", api.FaultDeadlineExceeded)
			v.inputs.digests = []api.ConfigMapDigest{{SHA256: "new"}}
			expect("with a new list", "")

			s := v.shards[0]
			s.object.Spec, s.object.Status.Activity = *s.newPlan, api.Finished
			s.object.Status.Counts = finished(2).Counts
			if run := reconcileRefused(v); run.Phase != api.PhaseSucceeded || run.PendingWork != "" {
				t.Errorf("once the shard has done the work, the run is %s", encode(run))
			}
		})
	}
}

func TestARefusedRedriveIsPendingUntilTheDeadline(t *testing.T) {
	v := viewOf(reportedShard(finished(1)))
	v.job.Spec.Deadline = &metav1.Duration{Duration: 2 * time.Hour}
	v.shards[0].object.Spec.Crawl = v.job.Spec.WithDefaults().Crawl
	expect := func(when string, pending bool) {
		t.Helper()
		run := reconcileRefused(v)
		if (plan.PendingRedrive(v.job) != nil) != pending || (run.CompletionTime == nil) != pending {
			t.Fatalf("%s, the run is %s", when, encode(run))
		}
	}
	v.job.Annotations = map[string]string{api.AnnotationRedrive: `{"id":"first"}`}
	expect("at first", true)
	v.now = noon.Add(time.Hour + deadlineGrace)
	expect("at the deadline", false)
	expect("after it", false)

	v.job.Annotations[api.AnnotationRedrive] = `{"id":"second"}`
	if plan.PendingRedrive(v.job) == nil {
		t.Error("a redrive that the manager has not seen is not pending")
	}
	expect("with another redrive", true)
}

func TestARedriveForAShardThatCannotBeCreatedIsPendingUntilTheDeadline(t *testing.T) {
	v := viewOf(reportedShard(finished(1)), &shard{index: 1, name: "prices-1"})
	v.job.Spec.Deadline = &metav1.Duration{Duration: 2 * time.Hour}
	v.job.Annotations = map[string]string{api.AnnotationRedrive: `{"id":"first"}`}
	reconcileRefused(v)
	v.shards[0].object.Spec = *v.shards[0].newPlan
	for _, v.now = range []time.Time{noon, noon.Add(time.Hour + deadlineGrace), noon.Add(2 * time.Hour)} {
		run := reconcileRefused(v)
		if pending := v.now.Equal(noon); (plan.PendingRedrive(v.job) != nil) != pending || (run.CompletionTime == nil) != pending {
			t.Fatalf("at %v, the run is %s", v.now, encode(run))
		}
	}
}

func TestDeadlineEndsARunWhosePodsAreAlwaysTurnedAway(t *testing.T) {
	rejected := podIn(corev1.PodFailed, corev1.ContainerState{})
	rejected.Status.Reason = "OutOfcpu"
	for name, test := range map[string]struct {
		pod    *corev1.Pod
		starts int
		fails  bool
		words  string
	}{
		"rejected once":          {pod: rejected, starts: 1},
		"rejected every time":    {pod: rejected, starts: freeStarts + 1, fails: true, words: "(OutOfcpu)"},
		"deleted every time":     {starts: freeStarts + 1, fails: true, words: "still waiting"},
		"the latest pod is well": {pod: podIn(corev1.PodRunning, corev1.ContainerState{}), starts: freeStarts + 1},
	} {
		s := reportedShard(working(1))
		s.pod = test.pod
		for range test.starts {
			s.restarts.started(noon)
		}
		v := viewOf(s)
		v.spec.Deadline = &metav1.Duration{Duration: time.Minute}
		got := v.judge(new(v.progress()))
		if (got != nil) != test.fails || test.fails && (got.Reason != api.FaultDeadlineExceeded || !strings.Contains(got.Message, test.words)) {
			t.Errorf("%s: verdict %+v", name, got)
		}
	}
}
