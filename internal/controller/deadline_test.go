package controller

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/controller/decide"
	"crawloperator.dev/operator/internal/job/run"
	"crawloperator.dev/operator/internal/job/status"
	"crawloperator.dev/operator/test/sample"
)

// refusingCluster plays a cluster whose admission refuses every new plan.
type refusingCluster struct {
	job decide.Job
	// shards are as the last reconcile left them.
	shards []decide.Shard
}

func newRefusingCluster(shards ...decide.Shard) *refusingCluster {
	job, _ := jobAtNoon(int32(len(shards)))
	return &refusingCluster{job, shards}
}

// reconcile returns the current run as it is then stored.
func (c *refusingCluster) reconcile() api.RunStatus {
	c.job.Spec = c.job.Stored.Spec.WithDefaults()
	for i := range c.shards {
		c.shards[i].NewPlan, c.shards[i].Hold = nil, nil
	}
	runs, shards := decide.Plan(c.job, c.shards)
	for i, s := range shards {
		if s.NewPlan != nil {
			shards[i].Hold = status.Holdf(status.ReasonAdmissionRefused, "Refused.")
		}
	}
	c.shards, c.job.Stored.Status = shards, decide.Report(c.job, decide.Judge(c.job, runs, shards), shards, nil).Status
	return run.FromStatus(&c.job.Stored.Status).Current()
}

func TestARefusedEditFailsAtItsDeadlineAndStaysFailed(t *testing.T) {
	for name, progress := range map[string]api.Progress{"working": sample.Working(1), "finished": sample.Finished(1)} {
		t.Run(name, func(t *testing.T) {
			c := newRefusingCluster(reportedShard(progress))
			c.job.Stored.Spec.Deadline, c.job.Stored.Spec.URLs = &metav1.Duration{Duration: 2 * time.Hour}, []string{"https://shop.example/new"}
			expect := func(when, reason string) {
				t.Helper()
				if got := c.reconcile(); got.Reason != reason || (got.CompletionTime == nil) != (reason == "") {
					t.Fatalf("%s, the run is %s", when, encode(got))
				}
				checkInvariants(t, c.job.Stored)
			}
			expect("at first", "")
			c.job.Now = noon.Add(time.Hour + decide.DeadlineGrace)
			expect("at the deadline", api.FaultDeadlineExceeded)
			expect("after it", api.FaultDeadlineExceeded)
			c.job.Inputs = decide.PlanInputs{Hold: status.Noticef(status.ReasonPolicyNotFound, "Missing.")}
			expect("with a broken input", api.FaultDeadlineExceeded)
			c.job.Inputs = decide.PlanInputs{Usable: true}
			expect("with that fixed", api.FaultDeadlineExceeded)
			c.job.Inputs.Digests = []api.ConfigMapDigest{{SHA256: "new"}}
			expect("with a new list", "")

			s := c.shards[0]
			s.Object.Spec, s.Object.Status.Activity = *s.NewPlan, api.Finished
			s.Object.Status.Counts = sample.Finished(2).Counts
			if got := c.reconcile(); got.Phase != api.PhaseSucceeded || got.PendingWork != "" {
				t.Errorf("once the shard has done the work, the run is %s", encode(got))
			}
		})
	}
}

func TestARefusedRedriveIsPendingUntilTheDeadline(t *testing.T) {
	c := newRefusingCluster(reportedShard(sample.Finished(1)))
	c.job.Stored.Spec.Deadline = &metav1.Duration{Duration: 2 * time.Hour}
	c.shards[0].Object.Spec.Crawl = c.job.Stored.Spec.WithDefaults().Crawl
	expect := func(when string, pending bool) {
		t.Helper()
		got := c.reconcile()
		if (run.PendingRedrive(c.job.Stored) != nil) != pending || (got.CompletionTime == nil) != pending {
			t.Fatalf("%s, the run is %s", when, encode(got))
		}
	}
	c.job.Stored.Annotations = map[string]string{api.AnnotationRedrive: `{"id":"first"}`}
	expect("at first", true)
	c.job.Now = noon.Add(time.Hour + decide.DeadlineGrace)
	expect("at the deadline", false)
	expect("after it", false)

	c.job.Stored.Annotations[api.AnnotationRedrive] = `{"id":"second"}`
	if run.PendingRedrive(c.job.Stored) == nil {
		t.Error("a redrive that the manager has not seen is not pending")
	}
	expect("with another redrive", true)
}

func TestARedriveForAShardThatCannotBeCreatedIsPendingUntilTheDeadline(t *testing.T) {
	c := newRefusingCluster(reportedShard(sample.Finished(1)), decide.Shard{Index: 1, Name: "prices-1"})
	c.job.Stored.Spec.Deadline = &metav1.Duration{Duration: 2 * time.Hour}
	c.job.Stored.Annotations = map[string]string{api.AnnotationRedrive: `{"id":"first"}`}
	c.reconcile()
	c.shards[0].Object.Spec = *c.shards[0].NewPlan
	for _, c.job.Now = range []time.Time{noon, noon.Add(time.Hour + decide.DeadlineGrace), noon.Add(2 * time.Hour)} {
		got := c.reconcile()
		if pending := c.job.Now.Equal(noon); (run.PendingRedrive(c.job.Stored) != nil) != pending || (got.CompletionTime == nil) != pending {
			t.Fatalf("at %v, the run is %s", c.job.Now, encode(got))
		}
	}
}
