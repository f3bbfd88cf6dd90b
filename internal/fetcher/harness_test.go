package fetcher

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/job/plan"
	"crawloperator.dev/operator/internal/kube"
	"crawloperator.dev/operator/test/controlplane"
	"crawloperator.dev/operator/test/expect"
)

var admin *rest.Config

func TestMain(m *testing.M) {
	plane, err := controlplane.Start()
	if err != nil {
		log.Fatal(err)
	}
	admin = plane.Config
	code := m.Run()
	_ = plane.Stop()
	os.Exit(code)
}

// rig is a shard, its site and its volume, with a proxy in front of the API server.
type rig struct {
	*testing.T

	client   *kube.Client
	name     string
	pod      Pod
	site     string
	apiProxy *httptest.Server
	// apiDown makes the API server unreachable for the fetcher, and patches counts its writes.
	apiDown atomic.Bool
	patches atomic.Int64
	// slow is closed to let the site answer /slow.
	slow chan struct{}

	mu   sync.Mutex
	hits map[string]int
	log  strings.Builder
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	r := &rig{T: t, name: strings.ToLower(t.Name()), hits: map[string]int{}, slow: make(chan struct{})}
	r.pod = Pod{Data: t.TempDir(), Inputs: t.TempDir(), Listen: "127.0.0.1:0", Logger: slog.New(slog.NewJSONHandler(r, nil))}
	site := httptest.NewServer(http.HandlerFunc(r.page))
	t.Cleanup(site.Close)
	r.site = site.URL

	var err error
	r.client, err = kube.New(admin, metav1.NamespaceDefault)
	r.check(err)
	target, err := url.Parse(admin.Host)
	r.check(err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	proxy.Transport, err = rest.TransportFor(admin)
	r.check(err)
	r.apiProxy = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.Method == http.MethodPatch {
			r.patches.Add(1)
		}
		if r.apiDown.Load() {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		proxy.ServeHTTP(w, req)
	}))
	t.Cleanup(r.apiProxy.Close)
	return r
}

func (r *rig) page(w http.ResponseWriter, req *http.Request) {
	r.mu.Lock()
	r.hits[req.URL.Path]++
	r.mu.Unlock()
	switch req.URL.Path {
	case "/slow":
		select {
		case <-r.slow:
		case <-r.Context().Done():
		}
	case "/later":
		w.Header().Set("Retry-After", "3600")
		w.WriteHeader(http.StatusTooManyRequests)
	}
	fmt.Fprint(w, "hello")
}

// Write takes the fetcher's log.
func (r *rig) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.log.Write(p)
}

func (r *rig) logged() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.log.String()
}

func (r *rig) hit(path string) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.hits[path]
}

func (r *rig) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) spec(paths ...string) api.CrawlShardSpec {
	job := &api.CrawlJob{ObjectMeta: metav1.ObjectMeta{Name: r.name, UID: "uid"}}
	job.Spec.AllowedNetworks, job.Spec.Politeness.RobotsTxt = []string{"127.0.0.0/8"}, api.IgnoreRobots
	for _, path := range paths {
		job.Spec.URLs = append(job.Spec.URLs, r.site+path)
	}
	spec := plan.ForShard(job, nil, 1)
	spec.ClusterNetworks = job.Spec.AllowedNetworks
	return spec
}

func (r *rig) create(spec api.CrawlShardSpec) {
	r.Helper()
	_, err := r.client.Shards.Create(r.Context(), &api.CrawlShard{ObjectMeta: metav1.ObjectMeta{Name: r.name}, Spec: spec}, metav1.CreateOptions{})
	r.check(err)
	r.Cleanup(func() { _ = r.client.Shards.Delete(context.WithoutCancel(r.Context()), r.name, metav1.DeleteOptions{}) })
}

func (r *rig) edit(spec api.CrawlShardSpec) {
	r.Helper()
	patch, err := json.Marshal([]kube.Op{{Op: "replace", Path: "/spec", Value: spec}})
	r.check(err)
	_, err = r.client.Shards.Patch(r.Context(), r.name, types.JSONPatchType, patch, metav1.PatchOptions{})
	r.check(err)
}

func (r *rig) lease(length time.Duration) {
	r.Helper()
	patch := kube.AnnotationPatch(api.AnnotationReadUntil, time.Now().Add(length).Format(time.RFC3339Nano))
	_, err := r.client.Shards.Patch(r.Context(), r.name, types.MergePatchType, patch, metav1.PatchOptions{})
	r.check(err)
}

func (r *rig) status() api.CrawlShardStatus {
	r.Helper()
	shard, err := r.client.Shards.Get(r.Context(), r.name, metav1.GetOptions{})
	r.check(err)
	return shard.Status
}

func (r *rig) await(what string, holds func() bool) {
	r.Helper()
	if !expect.Until(holds) {
		r.Fatalf("waited in vain until %s; the log:\n%s", what, r.logged())
	}
}

func (r *rig) awaitLog(words string) {
	r.Helper()
	r.await("the log says "+words, func() bool { return strings.Contains(r.logged(), words) })
}

func (r *rig) awaitStatus(generation int64, activity api.Activity) api.CrawlShardStatus {
	r.Helper()
	var s api.CrawlShardStatus
	r.await(fmt.Sprintf("generation %d is %s", generation, activity), func() bool {
		s = r.status()
		return s.ObservedGeneration == generation && s.Activity == activity
	})
	return s
}

// fetcher is a running pod.
type fetcher struct {
	rig       *rig
	terminate context.CancelFunc
	exited    atomic.Bool
	err       error
}

func (r *rig) start() *fetcher {
	ctx, cancel := context.WithCancel(r.Context())
	f := &fetcher{rig: r, terminate: cancel}
	go func() {
		defer f.exited.Store(true)
		_, f.err = r.pod.Follow(ctx, &rest.Config{Host: r.apiProxy.URL}, metav1.NamespaceDefault, r.name)
	}()
	r.Cleanup(func() { r.await("the fetcher has exited", f.exited.Load) })
	return f
}

func (f *fetcher) exitsCleanly() {
	f.rig.Helper()
	f.rig.await("the fetcher exits", f.exited.Load)
	f.rig.check(f.err)
}
