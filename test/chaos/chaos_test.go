// Package chaos tests the real manager, fetcher and plugin under abuse, on the local stack.
package chaos

import (
	"flag"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/test/harness"
	"crawloperator.dev/operator/test/podrunner"
	"crawloperator.dev/operator/test/stack"
)

var (
	seed = flag.Uint64("seed", 1, "seed of every random choice")
	long = flag.Bool("long", false, "run the long forms of the tests")
)

// The parts share a stack, which takes longer to start than most of them take to run.
func TestOperator(t *testing.T) {
	t.Logf("-seed=%d", *seed)
	operator := stack.ForTest(t)
	for _, part := range []struct {
		name string
		test func(*rig)
	}{
		{"network policy", testNetworkPolicy},
		{"long URLs", testLongURLs},
		{"odd sites", testOddSites},
		{"faults", testFaults},
		// Last, since its jobs keep the manager busy.
		{"manifests", testManifests},
	} {
		t.Run(part.name, func(t *testing.T) { part.test(newRig(t, operator)) })
	}
}

// A rig is a namespace on the stack, with a client for what would take too many runs of kubectl.
type rig struct {
	*harness.Namespace

	t      *testing.T
	stack  *stack.Stack
	client client.Client
}

func newRig(t *testing.T, operator *stack.Stack) *rig {
	r := &rig{Namespace: operator.Namespace(t), t: t, stack: operator}
	kinds := runtime.NewScheme()
	r.must(scheme.AddToScheme(kinds))
	r.must(api.AddToScheme(kinds))
	c, err := client.New(operator.Plane.Config, client.Options{Scheme: kinds})
	r.must(err)
	r.client = client.NewNamespacedClient(c, r.Name)
	return r
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) jobs() []api.CrawlJob {
	var jobs api.CrawlJobList
	r.must(r.client.List(r.t.Context(), &jobs))
	return jobs.Items
}

func (r *rig) events() []corev1.Event {
	var events corev1.EventList
	r.must(r.client.List(r.t.Context(), &events))
	return events.Items
}

func (r *rig) managers() []podrunner.Container {
	return r.stack.Runner.Running(harness.ManagerNamespace, "app.kubernetes.io/component", "manager")
}

func (r *rig) awaitManager() podrunner.Container {
	var running []podrunner.Container
	r.Eventually("the manager runs", func() bool {
		running = r.managers()
		return len(running) > 0
	})
	return running[0]
}

func (r *rig) current(name string) *api.CrawlJob {
	job := &api.CrawlJob{}
	r.must(r.client.Get(r.t.Context(), client.ObjectKey{Name: name}, job))
	return job
}

func (r *rig) getRaw(path string) string { return r.Kubectl("get", "--raw="+path) }

func (r *rig) managerLog() string {
	return r.getRaw("/api/v1/namespaces/" + harness.ManagerNamespace + "/pods/manager/log")
}

func (r *rig) peakMiB(c podrunner.Container) int {
	peak, err := harness.PeakMiB(c.PID())
	r.must(err)
	return peak
}
