package deploy

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/job/plan"
	"crawloperator.dev/operator/test/expect"
)

func writeFiles(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, content := range files {
		expect.OK(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
}

func copyOfExamples(t *testing.T) string {
	dir := t.TempDir()
	expect.OK(t, os.CopyFS(dir, os.DirFS(configDir+"/gitops")))
	return dir
}

func expectReferencesToResolve(t *testing.T, all objects, job *api.CrawlJob, want int) {
	t.Helper()
	configMaps, secrets := plan.References(&job.Spec.Crawl)
	named := map[string]string{}
	for _, configMap := range configMaps {
		named[configMap.Name] = "ConfigMap"
	}
	for _, secret := range secrets {
		named[secret] = "Secret"
	}
	if policy := job.Spec.RetryPolicyRef; policy != nil {
		named[policy.Name] = "RetryPolicy"
	}
	if account := job.Spec.Fetchers.ServiceAccountName; account != "" {
		named[account] = "ServiceAccount"
	}
	for name, kind := range named {
		if _, found := all[kind+" "+job.Namespace+"/"+name]; !found {
			t.Errorf("the job names the %s %s, which was not built", kind, name)
		}
	}
	if len(named) != want {
		t.Errorf("the job names %v, want %d objects", named, want)
	}
}

func TestTheExampleJobFollowsItsListToANewName(t *testing.T) {
	dir := filepath.Join(copyOfExamples(t), "crawls")
	list := func() string {
		all := kustomize(t, dir)
		job := get[api.CrawlJob](t, all, "CrawlJob crawls/prices")
		expect.OK(t, plan.Check(&job.Spec))
		expectReferencesToResolve(t, all, &job, 2)
		return job.Spec.Sources[0].ConfigMap.Name
	}
	before := list()
	writeFiles(t, dir, map[string]string{"urls.txt": "https://shop.example/products/mixer\n"})
	if after := list(); after == before || !strings.HasPrefix(after, "products-") {
		t.Errorf("the list was named %s and is now %s", before, after)
	}
}

func TestEveryKindOfReferenceIsRenamed(t *testing.T) {
	dir := copyOfExamples(t)
	writeFiles(t, filepath.Join(dir, "crawls"), map[string]string{"kustomization.yaml": `
components: [../names]
resources: [prices.yaml]
configMapGenerator: [{name: list, files: [urls.txt]}, {name: ca, literals: [ca.crt=x]}]
secretGenerator: [{name: in}, {name: login}, {name: proxies}, {name: out}]`, "prices.yaml": `
apiVersion: crawloperator.dev/v1alpha1
kind: CrawlJob
metadata: {name: prices}
spec:
  sources:
  - sitemap: https://shop.example/sitemap.xml
  - configMap: {name: list, key: urls.txt}
  - bucket: {secretRef: {name: in}, key: urls.txt}
  request: {caBundle: {name: ca, key: ca.crt}}
  credentials: [{secretRef: {name: login}}]
  proxies: {secretRef: {name: proxies}}
  output: {bucket: {secretRef: {name: out}}}
  retryPolicyRef: {name: shops}
  fetchers: {serviceAccountName: cloud}
---
{apiVersion: crawloperator.dev/v1alpha1, kind: RetryPolicy, metadata: {name: shops}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: cloud}}`})
	writeFiles(t, dir, map[string]string{"kustomization.yaml": "{resources: [crawls], namespace: team, namePrefix: prod-}"})
	all := kustomize(t, dir)
	job := get[api.CrawlJob](t, all, "CrawlJob team/prod-prices")
	expectReferencesToResolve(t, all, &job, 8)
}
