//go:build e2e

// Package e2e tests the deployed operator on a real cluster. "make e2e" runs it.
//
// Sites run in the test's own process, at the address by which pods reach this machine. A test that disturbs the
// manager must not be parallel; every other should be. One that is slow or heavy has a name that starts with TestLong,
// and "make e2e-long" runs it.
package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"crawloperator.dev/operator/test/expect"
	"crawloperator.dev/operator/test/harness"
	"crawloperator.dev/operator/test/site"
)

var (
	cluster = harness.Cluster{Kubeconfig: os.Getenv("E2E_KUBECONFIG"), Kubectl: "kubectl"}
	// hostAddress is this machine's IPv4 address, as pods see it.
	hostAddress = os.Getenv("E2E_HOST")
)

func TestMain(m *testing.M) {
	if cluster.Kubeconfig == "" || hostAddress == "" {
		log.Fatal("set E2E_KUBECONFIG and E2E_HOST: see docs/development.md")
	}
	var err error
	if cluster.Programs, err = filepath.Abs("../../bin"); err != nil {
		log.Fatal(err)
	}
	m.Run()
}

// A fixture is a namespace and a site that one test has to itself.
type fixture struct {
	*harness.Namespace

	t    testing.TB
	site *site.Site
}

func setUp(t testing.TB, rules ...site.Rule) fixture {
	t.Helper()
	s := startSite(t, hostAddress, rules...)
	return fixture{cluster.Namespace(t), t, s}
}

func startSite(t testing.TB, address string, rules ...site.Rule) *site.Site {
	t.Helper()
	s, err := site.Start(net.JoinHostPort(address, "0"))
	if err != nil {
		t.Fatalf("E2E_HOST must be an address of this machine: %v", err)
	}
	t.Cleanup(s.Close)
	s.Add(rules...)
	return s
}

// serve runs a handler that pods can reach until the test ends, and returns its origin.
func serve(t testing.TB, handler http.Handler) string {
	t.Helper()
	l, err := net.Listen("tcp", net.JoinHostPort(hostAddress, "0"))
	expect.OK(t, err)
	server := &http.Server{Handler: handler}
	go func() { _ = server.Serve(l) }() // it ends with Close
	t.Cleanup(func() { server.Close() })
	return "http://" + l.Addr().String()
}

// pages returns the URLs of n pages, whose paths are the prefix and a number.
func (f fixture) pages(prefix string, n int) []string {
	urls := make([]string, n)
	for i := range urls {
		urls[i] = f.site.URL(fmt.Sprint(prefix, i))
	}
	return urls
}

// crawl applies a job that may reach this machine. Each of more is one line of YAML to add to its spec.
func (f fixture) crawl(name string, urls []string, more ...string) harness.Job {
	f.Apply("%s", jobManifest(name, urls, more...))
	return f.Job(name)
}

func jobManifest(name string, urls []string, more ...string) string {
	spec := append([]string{"allowedNetworks: [" + hostAddress + "/32]"}, more...)
	if len(urls) > 0 {
		list, _ := json.Marshal(urls) // strings always can be
		spec = append(spec, "urls: "+string(list))
	}
	return fmt.Sprintf(`
apiVersion: crawloperator.dev/v1alpha1
kind: CrawlJob
metadata: {name: %s}
spec:
  %s`, name, strings.Join(spec, "\n  "))
}

// secret creates or replaces a Secret.
func (f fixture) secret(name string, values map[string]string) {
	data, _ := json.Marshal(values) // strings always can be
	f.Apply("{apiVersion: v1, kind: Secret, metadata: {name: %s}, stringData: %s}", name, data)
}

// hostName makes one more name for this machine in the cluster's DNS, so that a test can have several hosts.
func (f fixture) hostName(label string) string { return f.nameFor(label, hostAddress) }

func (f fixture) nameFor(label, address string) string {
	f.Apply(`
apiVersion: v1
kind: Service
metadata: {name: %[1]s}
spec: {clusterIP: None}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata:
  name: %[1]s
  labels: {kubernetes.io/service-name: %[1]s}
addressType: IPv4
ports: [{port: 80}]
endpoints: [{addresses: [%[2]s]}]`, label, address)
	return label + "." + f.Name + ".svc.cluster.local"
}

// awaitRequests waits until the site has had n requests for paths that match, as in a site.Rule.
func (f fixture) awaitRequests(path string, n int) {
	f.Eventually(fmt.Sprintf("the site has had %d requests for %s", n, path), func() bool {
		return len(f.site.Requests("", path)) >= n
	})
}

// expectRequests checks that the site has had exactly n requests for paths that match.
func (f fixture) expectRequests(path string, n int) {
	f.t.Helper()
	if got := len(f.site.Requests("", path)); got != n {
		f.t.Errorf("the site had %d requests for %q, want %d", got, path, n)
	}
}

// expectOnlyPod checks that the job's pod has been neither replaced nor restarted.
func (f fixture) expectOnlyPod(job harness.Job, uid types.UID) {
	f.t.Helper()
	if pods := job.Pods(); len(pods) != 1 || pods[0].UID != uid || pods[0].Status.ContainerStatuses[0].RestartCount > 0 {
		f.t.Error("the fetcher was restarted")
	}
}

// manager runs kubectl in the manager's namespace.
func manager(t testing.TB, args ...string) string {
	t.Helper()
	out, err := cluster.Run(context.Background(), "", append(args, "--namespace="+harness.ManagerNamespace)...)
	if err != nil {
		t.Fatal(err)
	}
	return out
}
