//go:build e2e && install

package e2e

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/test/expect"
	"crawloperator.dev/operator/test/harness"
	"crawloperator.dev/operator/test/site"
)

// The tests that "make e2e-install" runs are named TestInstall..., and each installs an operator of its own.

const (
	chartDir  = "../../charts/crawl-operator"
	configDir = "../../config"
)

// The cluster must be able to run both.
var image, nextImage = os.Getenv("E2E_IMAGE"), os.Getenv("E2E_NEXT_IMAGE")

// claimCluster refuses a cluster that has the operator's CRDs, since the test ends by deleting them.
func claimCluster(t *testing.T) {
	t.Helper()
	if found := manager(t, "get", "--kustomize="+configDir+"/crd", "--ignore-not-found", "--output=name"); found != "" {
		t.Fatalf("this test needs a cluster without the operator, and this one has:\n%s", found)
	}
	t.Cleanup(func() {
		// The jobs go first, while there is a manager to remove their finalizers.
		_, _ = cluster.Run(context.Background(), "", "delete", "crawljobs", "--all", "--all-namespaces", "--timeout=30s")
		manager(t, "delete", "--kustomize="+configDir+"/default", "--ignore-not-found", "--timeout=2m")
	})
}

func helm(t *testing.T, args ...string) {
	t.Helper()
	args = append(args, "--kubeconfig="+cluster.Kubeconfig, "--namespace="+harness.ManagerNamespace, "--wait", "--timeout=2m")
	if out, err := exec.Command("helm", args...).CombinedOutput(); err != nil {
		t.Fatalf("helm %s: %v\n%s", args[0], err, out)
	}
}

// helmInstall installs or upgrades. Each value is as for --set.
func helmInstall(t *testing.T, chart string, values ...string) {
	t.Helper()
	values = append([]string{"image=" + image, "allowedNetworks={" + hostAddress + "/32}"}, values...)
	helm(t, "upgrade", "--install", "--create-namespace", "crawl-operator", chart, "--set="+strings.Join(values, ","))
}

// olderChart returns a copy of the chart whose CRDs call a column Former.
func olderChart(t *testing.T) string {
	dir := t.TempDir()
	expect.OK(t, os.CopyFS(dir, os.DirFS(chartDir)))
	file := filepath.Join(dir, "generated/install.yaml")
	manifest, err := os.ReadFile(file)
	expect.OK(t, err)
	expect.OK(t, os.WriteFile(file, bytes.ReplaceAll(manifest, []byte(" name: Phase\n"), []byte(" name: Former\n")), 0o600))
	return dir
}

func TestInstallUpgradeAndUninstallWithHelm(t *testing.T) {
	claimCluster(t)
	helmInstall(t, olderChart(t))
	f := setUp(t, site.Rule{Latency: 100 * time.Millisecond})
	// The crawl cannot end, however slowly the test runs, until the last page is released.
	release := f.site.Add(site.Rule{Path: "/p/899", Hold: true})
	urls := f.pages("/p/", 900)
	job := f.crawl("shop", urls, "request: {timeout: 5m}")
	f.awaitRequests("/p/*", 20)
	hasOldColumn := func() bool { return strings.Contains(f.Kubectl("get", job.String()), "FORMER") }
	if !hasOldColumn() {
		t.Fatal("the older CRD is not in force")
	}

	helmInstall(t, chartDir, "image="+nextImage)
	f.Eventually("the CRD is upgraded", func() bool { return !hasOldColumn() })
	f.Eventually("a fetcher has the new image", func() bool {
		return slices.ContainsFunc(job.LivePods(), func(p corev1.Pod) bool { return p.Spec.Containers[0].Image == nextImage })
	})
	t.Logf("the fetcher was replaced after %d requests", len(f.site.Requests("", "/p/*")))
	release()
	job.WaitFor(api.ConditionComplete)
	job.ExpectRecords(urls)
	requests := len(f.site.Requests("", "/p/*"))
	t.Logf("%d pages took %d requests", len(urls), requests)
	if requests > len(urls)+1 {
		t.Error("a page other than the held one was fetched twice")
	}

	helm(t, "uninstall", "crawl-operator")
	manager(t, "wait", "--for=delete", "pods", "--selector="+harness.ManagerLabel, "--timeout=2m")
	f.Kubectl("delete", "pods", job.Selector())
	job.ExpectRecords(urls)

	helmInstall(t, chartDir)
	job.ExpectRecords(urls)
	if status := job.Status(); status.Phase != api.PhaseSucceeded || len(f.site.Requests("", "/p/*")) != requests {
		t.Errorf("installing again disturbed the job: %+v", status)
	}
}

func TestInstallWithHelmForOneNamespace(t *testing.T) {
	claimCluster(t)
	watched, other := setUp(t), setUp(t)
	helmInstall(t, chartDir, "watchNamespaces={"+watched.Name+"}")
	expectOnlyOneWatched(t, watched, other)

	account := "--as=system:serviceaccount:" + harness.ManagerNamespace + ":crawl-operator-manager"
	if answer, _ := other.Try("auth", "can-i", "list", "configmaps", account); answer != "no\n" {
		t.Errorf("may the manager read another namespace? %s", answer)
	}
	if log := manager(t, "logs", "--selector="+harness.ManagerLabel, "--tail=-1"); strings.Contains(log, "forbidden") {
		t.Errorf("the manager lacks a right:\n%s", log)
	}
}

func TestInstallWithKustomizeForOneNamespace(t *testing.T) {
	claimCluster(t)
	watched, other := setUp(t), setUp(t)
	dir := t.TempDir()
	expect.OK(t, os.CopyFS(filepath.Join(dir, "config"), os.DirFS(configDir)))
	tag := strings.LastIndex(image, ":")
	expect.OK(t, os.WriteFile(filepath.Join(dir, "kustomization.yaml"), fmt.Appendf(nil, `
resources: [config/default]
images: [{name: crawl-operator, newName: %q, newTag: %q}]
patches:
- target: {kind: Deployment}
  patch: |
    - {op: add, path: /spec/template/spec/containers/0/args/-, value: --allowed-networks=%s/32}
    - {op: add, path: /spec/template/spec/containers/0/args/-, value: --watch-namespaces=%s}
`, image[:tag], image[tag+1:], hostAddress, watched.Name), 0o600))
	manager(t, "apply", "--kustomize="+dir)
	manager(t, "rollout", "status", "deployment/crawl-operator-manager", "--timeout=2m")

	expectAnEditedListToAddOnlyItsNewURL(t, watched)
	expectOnlyOneWatched(t, watched, other)
}

func expectOnlyOneWatched(t *testing.T, watched, other fixture) {
	ignored := other.crawl("shop", other.pages("/p/", 1))
	urls := watched.pages("/p/", 5)
	job := watched.crawl("shop", urls)
	job.WaitFor(api.ConditionComplete)
	job.ExpectRecords(urls)
	watched.Kubectl("delete", job.String())
	if status := ignored.Status(); status.Phase != "" {
		t.Errorf("a job in a namespace that is not watched is %s", status.Phase)
	}
}

// expectAnEditedListToAddOnlyItsNewURL syncs the GitOps example twice, and prunes as Flux would.
func expectAnEditedListToAddOnlyItsNewURL(t *testing.T, f fixture) {
	dir := t.TempDir()
	expect.OK(t, os.CopyFS(dir, os.DirFS(configDir+"/gitops")))
	expect.OK(t, os.WriteFile(filepath.Join(dir, "kustomization.yaml"), fmt.Appendf(nil, `
resources: [crawls]
namespace: %s
labels: [{pairs: {synced: "true"}}]
patches:
- target: {kind: CrawlJob}
  patch: |
    - {op: add, path: /spec/allowedNetworks, value: [%s/32]}
`, f.Name, hostAddress), 0o600))
	job := f.Job("prices")
	for _, urls := range [][]string{f.pages("/list/", 3), f.pages("/list/", 4)} {
		expect.OK(t, os.WriteFile(filepath.Join(dir, "crawls/urls.txt"), []byte(strings.Join(urls, "\n")), 0o600))
		f.Kubectl("apply", "--kustomize="+dir, "--prune", "--selector=synced", "--prune-allowlist=core/v1/ConfigMap")
		f.Wait(fmt.Sprint("jsonpath={.status.counts.succeeded}=", len(urls)), job.String())
		job.WaitFor(api.ConditionComplete)
		job.ExpectRecords(urls)
	}
	f.expectRequests("/list/*", 4)
}
