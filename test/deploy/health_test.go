package deploy

import (
	"testing"

	"github.com/google/cel-go/cel"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/test/argocd"
	"crawloperator.dev/operator/test/expect"
)

// conditions are Ready, which is false unless it is named, and the named ones.
func conditions(holding ...string) []metav1.Condition {
	all := []metav1.Condition{{Type: api.ConditionReady, Status: metav1.ConditionFalse, Message: "why"}}
	for _, kind := range holding {
		if kind == api.ConditionReady {
			all[0].Status = metav1.ConditionTrue
		} else {
			all = append(all, metav1.Condition{Type: kind, Status: metav1.ConditionTrue, Message: "why"})
		}
	}
	return all
}

func TestHealthOfAJob(t *testing.T) {
	const ready, reconciling, stalled = api.ConditionReady, api.ConditionReconciling, api.ConditionStalled
	seen := func(phase api.Phase, holding ...string) api.CrawlJobStatus {
		return api.CrawlJobStatus{ObservedGeneration: 2, Phase: phase, Conditions: conditions(holding...)}
	}
	for name, c := range map[string]struct {
		status     api.CrawlJobStatus
		argo, flux string
	}{
		"new":                       {api.CrawlJobStatus{ObservedGeneration: -1}, "Progressing", "inProgress"},
		"edited after a failure":    {api.CrawlJobStatus{ObservedGeneration: 1, Conditions: conditions(stalled)}, "Progressing", "inProgress"},
		"starting":                  {seen(api.PhasePending, reconciling), "Progressing", "inProgress"},
		"without its list":          {seen(api.PhasePending, stalled), "Degraded", "failed"},
		"running":                   {seen(api.PhaseRunning, reconciling), "Progressing", "current"},
		"running on a schedule":     {seen(api.PhaseRunning, ready), "Healthy", "current"},
		"waiting to retry":          {seen(api.PhaseWaiting, reconciling, api.ConditionDegraded), "Progressing", "current"},
		"waiting for a first tick":  {seen(api.PhaseWaiting, ready), "Healthy", "current"},
		"suspended":                 {seen(api.PhaseSuspended, ready), "Suspended", "current"},
		"suspended after a failure": {seen(api.PhaseSuspended, stalled), "Degraded", "failed"},
		"done, with dead letters":   {seen(api.PhaseSucceeded, ready, api.ConditionComplete, api.ConditionDegraded), "Healthy", "current"},
		"failed":                    {seen(api.PhaseFailed, stalled, api.ConditionFailed), "Degraded", "failed"},
	} {
		job := &api.CrawlJob{ObjectMeta: metav1.ObjectMeta{Generation: 2}, Status: c.status}
		status, message := argocd.Health(t, job)
		if status != c.argo || message == "" || (message == "why") != (c.status.ObservedGeneration == 2) {
			t.Errorf("%s: Argo CD says %s, %q; want %s", name, status, message, c.argo)
		}
		if got := fluxHealth(t, job); got != c.flux {
			t.Errorf("%s: Flux says %s, want %s", name, got, c.flux)
		}
	}
}

func TestHealthOfAPolicy(t *testing.T) {
	for want, status := range map[string]api.RetryPolicyStatus{
		"Progressing": {},
		"Healthy":     {ObservedGeneration: 1, Conditions: conditions(api.ConditionReady)},
		"Degraded":    {ObservedGeneration: 1, Conditions: conditions(api.ConditionStalled)},
	} {
		if got, _ := argocd.Health(t, &api.RetryPolicy{ObjectMeta: metav1.ObjectMeta{Generation: 1}, Status: status}); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestThePatchForArgoCDCoversBothKinds(t *testing.T) {
	patch := get[corev1.ConfigMap](t, kustomize(t, configDir+"/argocd"), "ConfigMap /argocd-cm")
	for _, kind := range []string{"CrawlJob", "RetryPolicy"} {
		if patch.Data["resource.customizations.health."+api.GroupVersion.Group+"_"+kind] != string(read(t, configDir+"/argocd/health.lua")) {
			t.Errorf("no script for %s in %v", kind, patch.Data)
		}
	}
}

// fluxHealth names the first of the example's expressions that holds, in the order in which Flux tries them.
func fluxHealth(t *testing.T, job *api.CrawlJob) string {
	var example struct {
		Spec struct{ HealthCheckExprs []map[string]string }
	}
	expect.OK(t, yaml.Unmarshal(read(t, configDir+"/gitops/flux.yaml"), &example))
	object, err := runtime.DefaultUnstructuredConverter.ToUnstructured(job)
	expect.OK(t, err)
	env, err := cel.NewEnv()
	expect.OK(t, err)
	for _, verdict := range []string{"inProgress", "failed", "current"} {
		expression, issues := env.Parse(example.Spec.HealthCheckExprs[0][verdict])
		expect.OK(t, issues.Err())
		program, err := env.Program(expression)
		expect.OK(t, err)
		holds, _, err := program.Eval(object)
		expect.OK(t, err)
		if holds.Value() == true {
			return verdict
		}
	}
	return "inProgress"
}
