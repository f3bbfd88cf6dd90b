package plan

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	api "crawloperator.dev/operator/api/v1alpha1"
)

func parse(t *testing.T, text string) *api.CrawlJobSpec {
	t.Helper()
	var spec api.CrawlJobSpec
	if err := yaml.UnmarshalStrict([]byte(text), &spec); err != nil {
		t.Fatal(err)
	}
	return &spec
}

func TestForShardFillsInDefaultsAndSharesNoMemory(t *testing.T) {
	job := &api.CrawlJob{Spec: *parse(t, `{urls: [a], suspend: true, fetchers: {shards: 9}}`)}
	job.Name, job.UID = "prices", "uid"
	policy := &api.RetryPolicySpec{MaxRetries: new(int32(1))}

	got := ForShard(job, policy, 3)
	job.Spec.URLs[0], *policy.MaxRetries = "b", 2

	if got.JobName != "prices" || got.JobUID != "uid" || got.Run != 3 || got.Index != 0 || got.Shards != 1 || !got.Suspend {
		t.Errorf("wrong identity: %+v", got)
	}
	if got.Concurrency != 0 || got.ExitAfterIdle.Duration != 30*time.Second || got.Crawl.Request.Method != http.MethodGet {
		t.Errorf("defaults are missing: %+v", got)
	}
	if got.Crawl.URLs[0] != "a" || *got.RetryPolicy.MaxRetries != 1 || job.Spec.Request.Method != "" {
		t.Error("the plan shares memory with its inputs")
	}
}

func TestReferences(t *testing.T) {
	configMaps, secrets := References(&parse(t, `
sources:
- configMap: {name: lists, key: b}
- configMap: {name: lists, key: a}
- configMap: {name: lists, key: b}
- bucket: {secretRef: {name: input}, key: a}
request: {caBundle: {name: ca, key: z}}
credentials: [{secretRef: {name: login}}, {secretRef: {name: login}}]
proxies: {secretRef: {name: exits}}
output: {bucket: {secretRef: {name: archive}}}`).Crawl)
	if want := []api.ConfigMapKey{{Name: "ca", Key: "z"}, {Name: "lists", Key: "a"}, {Name: "lists", Key: "b"}}; !slices.Equal(configMaps, want) {
		t.Errorf("got %v, want %v", configMaps, want)
	}
	if want := []string{"archive", "exits", "input", "login"}; !slices.Equal(secrets, want) {
		t.Errorf("got %v, want %v", secrets, want)
	}
}
