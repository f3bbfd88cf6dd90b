//go:build e2e

package e2e

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/test/expect"
	"crawloperator.dev/operator/test/harness"
	"crawloperator.dev/operator/test/site"
)

func TestAFetchersTokenReachesOnlyItsOwnShard(t *testing.T) {
	t.Parallel()
	f := setUp(t, site.Rule{Hold: true})
	f.secret("login", map[string]string{"origins": f.site.URL(""), "token": "example"})
	job := f.crawl("shop", f.pages("/p/", 1), withLogin, "request: {timeout: 5m}", "fetchers: {shards: 2}")
	f.awaitRequests("", 1)
	pod := f.busyPod(job)
	names := strings.Fields(f.Kubectl("get", "crawlshards", "--output=jsonpath={.items[*].metadata.name}"))
	core, crawl := "/api/v1/namespaces/"+f.Name, "/apis/"+api.GroupVersion.String()+"/namespaces/"+f.Name
	own := crawl + "/crawlshards/" + pod.Name
	other := crawl + "/crawlshards/" + names[1-slices.Index(names, pod.Name)]
	ask := f.asPod(pod)

	for _, c := range []struct {
		method, path string
		want         int
	}{
		{http.MethodGet, own, http.StatusOK},
		{http.MethodPatch, own + "/status", http.StatusOK},
		{http.MethodPatch, own, http.StatusForbidden},
		{http.MethodGet, other, http.StatusForbidden},
		{http.MethodPatch, other + "/status", http.StatusForbidden},
		{http.MethodGet, crawl + "/crawlshards", http.StatusForbidden},
		{http.MethodGet, crawl + "/crawljobs/shop", http.StatusForbidden},
		{http.MethodGet, core + "/secrets/login", http.StatusForbidden},
		{http.MethodGet, core + "/secrets", http.StatusForbidden},
		{http.MethodGet, core + "/pods", http.StatusForbidden},
	} {
		if got := ask(c.method, c.path); got != c.want {
			t.Errorf("%s %s: got %d, want %d", c.method, c.path, got, c.want)
		}
	}
}

// busyPod waits until the shards that have no URL have ended, and returns the one pod that is left.
func (f fixture) busyPod(job harness.Job) corev1.Pod {
	var pods []corev1.Pod
	f.Eventually("one pod is left", func() bool {
		pods = job.LivePods()
		return len(pods) == 1
	})
	return pods[0]
}

// asPod returns a function that gives the status of an API request made with the pod's identity. A patch is empty.
// kubectl will not do, since it reads an object before it patches it.
func (f fixture) asPod(pod corev1.Pod) func(method, path string) int {
	f.t.Helper()
	admin, err := clientcmd.BuildConfigFromFlags("", cluster.Kubeconfig)
	expect.OK(f.t, err)
	config := rest.AnonymousClientConfig(admin)
	config.BearerToken = strings.TrimSpace(
		f.Kubectl("create", "token", pod.Spec.ServiceAccountName, "--bound-object-kind=Pod", "--bound-object-name="+pod.Name))
	client, err := rest.HTTPClientFor(config)
	expect.OK(f.t, err)
	return func(method, path string) int {
		request, err := http.NewRequestWithContext(f.t.Context(), method, config.Host+path, strings.NewReader("{}"))
		expect.OK(f.t, err)
		request.Header.Set("Content-Type", "application/merge-patch+json")
		response, err := client.Do(request)
		expect.OK(f.t, err)
		defer response.Body.Close()
		return response.StatusCode
	}
}

func TestAJobRunsAsAServiceAccountOnlyOnceThatIsOffered(t *testing.T) {
	t.Parallel()
	f := setUp(t)
	f.Kubectl("create", "serviceaccount", "cloud")
	urls := f.pages("/p/", 2)
	job := f.crawl("shop", urls, "fetchers: {serviceAccountName: cloud}")
	if c := job.WaitForMessage(api.LabelFetcherAccount); c.Reason != "ServiceAccountNotAllowed" {
		t.Errorf("got %+v", c)
	}
	if pods := job.Pods(); len(pods) > 0 {
		t.Errorf("%s was started", pods[0].Name)
	}

	f.Kubectl("label", "serviceaccount", "cloud", api.LabelFetcherAccount+"=true")
	job.WaitFor(api.ConditionComplete)
	if account := job.Pods()[0].Spec.ServiceAccountName; account != "cloud" {
		t.Errorf("the fetcher ran as %q", account)
	}
	job.ExpectRecords(urls)
}
