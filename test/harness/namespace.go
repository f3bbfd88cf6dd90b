package harness

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/test/expect"
)

// Namespace is one test's own namespace. Its methods end the test if they fail.
type Namespace struct {
	Name string

	cluster Cluster
	t       testing.TB
}

// Namespace creates a namespace that enforces the restricted Pod Security level. When the test ends it is deleted,
// and if the test failed its contents are logged first.
func (c Cluster) Namespace(t testing.TB) *Namespace {
	t.Helper()
	n := &Namespace{Name: "crawl-test-" + strings.ToLower(rand.Text()[:8]), cluster: c, t: t}
	n.Apply(`
apiVersion: v1
kind: Namespace
metadata:
  name: %s
  labels: {pod-security.kubernetes.io/enforce: restricted}`, n.Name)
	t.Cleanup(func() {
		if t.Failed() {
			n.logContents()
		}
		n.Kubectl("delete", "namespace", n.Name, "--wait=false")
	})
	return n
}

func (n *Namespace) logContents() {
	for _, args := range [][]string{
		{"describe", "crawljobs,pods,persistentvolumeclaims"},
		{"logs", "--selector=" + api.LabelJob, "--tail=30", "--prefix"},
	} {
		out, err := n.Try(args...)
		n.t.Logf("kubectl %s: %v\n%s", args[0], err, out)
	}
	out, err := n.cluster.Run(context.Background(), "", "logs", "-n", ManagerNamespace, "-l", ManagerLabel, "--tail=30")
	n.t.Logf("the manager's log: %v\n%s", err, out)
}

// Try runs kubectl in the namespace, and leaves a failure to the caller.
func (n *Namespace) Try(args ...string) (string, error) { return n.run("", args) }

func (n *Namespace) run(stdin string, args []string) (string, error) {
	// Not the test's context, which has ended by the time of its clean-up.
	ctx, cancel := context.WithTimeout(context.Background(), expect.Patience+10*time.Second)
	defer cancel()
	return n.cluster.Run(ctx, stdin, append(args, "--namespace="+n.Name)...)
}

// Kubectl runs kubectl in the namespace and returns its output.
func (n *Namespace) Kubectl(args ...string) string {
	n.t.Helper()
	out, err := n.Try(args...)
	if err != nil {
		n.t.Fatal(err)
	}
	return out
}

// Apply formats a manifest as fmt.Sprintf does, and applies it.
func (n *Namespace) Apply(format string, args ...any) {
	n.t.Helper()
	if _, err := n.run(fmt.Sprintf(format, args...), []string{"apply", "--filename=-"}); err != nil {
		n.t.Fatal(err)
	}
}

// Wait runs kubectl wait, with a condition such as "condition=Complete" or "delete", on what args name.
func (n *Namespace) Wait(condition string, args ...string) {
	n.t.Helper()
	n.Kubectl(append([]string{"wait", "--for=" + condition, "--timeout=" + expect.Patience.String()}, args...)...)
}

// Eventually waits until holds does. what completes the sentence "waiting until".
func (n *Namespace) Eventually(what string, holds func() bool) {
	n.t.Helper()
	if !expect.Until(holds) {
		n.t.Fatalf("gave up waiting until %s", what)
	}
}

// Decode reads a stream of JSON values.
func Decode[T any](t testing.TB, stream string) []T {
	t.Helper()
	var values []T
	for in := json.NewDecoder(strings.NewReader(stream)); in.More(); {
		var value T
		if err := in.Decode(&value); err != nil {
			t.Fatalf("value %d of kubectl's output: %v", len(values)+1, err)
		}
		values = append(values, value)
	}
	return values
}
