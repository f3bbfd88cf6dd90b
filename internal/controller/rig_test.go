package controller

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/yaml"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/controller/child"
	"crawloperator.dev/operator/internal/job/status"
	"crawloperator.dev/operator/test/controlplane"
	"crawloperator.dev/operator/test/expect"
)

const managerUser = "manager"

var (
	plane *controlplane.ControlPlane
	admin client.WithWatch
)

func TestMain(m *testing.M) {
	ctrl.SetLogger(logr.Discard())
	// These tests mostly wait for their managers, so the default of one test for each core would leave the cores idle.
	// A -parallel on the command line is parsed later, and wins.
	if err := flag.Set("test.parallel", "64"); err != nil {
		panic(err)
	}
	code := m.Run()
	if plane != nil {
		if err := plane.Stop(); err != nil {
			fmt.Fprintln(os.Stderr, err)
		}
	}
	os.Exit(code)
}

// startPlane gives the manager the generated role and no more, so that every test also checks the RBAC markers.
var startPlane = sync.OnceValue(func() (err error) {
	if plane, err = controlplane.Start(); err != nil {
		return err
	}
	types := runtime.NewScheme()
	if err := errors.Join(scheme.AddToScheme(types), api.AddToScheme(types)); err != nil {
		return err
	}
	if admin, err = client.NewWithWatch(plane.Config, client.Options{Scheme: types}); err != nil {
		return err
	}
	manifest, err := os.ReadFile("../../config/rbac/role.yaml")
	if err != nil {
		return err
	}
	var role rbacv1.ClusterRole
	if err := yaml.Unmarshal(manifest, &role); err != nil {
		return err
	}
	return errors.Join(admin.Create(context.Background(), &role), admin.Create(context.Background(), &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: role.Name},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: role.Name},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: managerUser}},
	}))
})

// rig is a namespace with its own manager and clock, and one job at a time. The test is the user, the kubelet
// and the fetcher.
type rig struct {
	*testing.T

	namespace string
	job       *api.CrawlJob
	options   Options
	stop      func()
	skew      atomic.Int64
	// writes counts the manager's writes, events apart.
	writes atomic.Int64
}

func newRig(t *testing.T) *rig {
	t.Helper()
	t.Parallel()
	if err := startPlane(); err != nil {
		t.Fatal(err)
	}
	r := &rig{T: t}
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		GenerateName: "test-", Labels: map[string]string{"pod-security.kubernetes.io/enforce": "restricted"},
	}}
	r.must(admin.Create(t.Context(), namespace))
	r.namespace = namespace.Name
	r.options = Options{Settings: child.Settings{FetcherImage: "fetcher:1"}, Namespaces: []string{r.namespace}, Now: r.now}
	r.checkEveryStatus()
	r.start()
	t.Cleanup(func() { r.stop() })
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) now() time.Time { return time.Now().Add(time.Duration(r.skew.Load())) }

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

func (r *rig) start() {
	access := rest.CopyConfig(plane.Config)
	access.Impersonate.UserName = managerUser
	access.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(request *http.Request) (*http.Response, error) {
			if request.Method != http.MethodGet && !strings.Contains(request.URL.Path, "/events") {
				r.writes.Add(1)
			}
			return next.RoundTrip(request)
		})
	})
	mgr, err := NewManager(access, ctrl.Options{
		Metrics: metricsserver.Options{BindAddress: "0"}, Controller: config.Controller{SkipNameValidation: new(true)},
	}, r.options)
	r.must(err)
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- mgr.Start(ctx) }()
	r.stop = sync.OnceFunc(func() {
		cancel()
		if err := <-done; err != nil {
			r.Error(err)
		}
	})
}

func (r *rig) restart() {
	r.stop()
	r.start()
}

func (r *rig) checkEveryStatus() {
	watch, err := admin.Watch(r.Context(), &api.CrawlJobList{}, client.InNamespace(r.namespace))
	r.must(err)
	var checker sync.WaitGroup
	r.Cleanup(checker.Wait)
	checker.Go(func() {
		for change := range watch.ResultChan() {
			if job, ok := change.Object.(*api.CrawlJob); ok && job.DeletionTimestamp == nil {
				checkInvariants(r.T, job)
			}
		}
	})
}

func (r *rig) eventually(what string, holds func() bool) {
	r.Helper()
	if !expect.Until(holds) {
		r.Fatalf("gave up waiting for %s; last status seen: %s", what, encode(r.job.Status))
	}
}

func (r *rig) named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: r.namespace, Name: name}
}

func (r *rig) create(object client.Object) {
	r.Helper()
	r.must(admin.Create(r.Context(), object))
}

// get returns nil for an object that does not exist.
func get[T any, P object[T]](r *rig, name string) P {
	r.Helper()
	found := P(new(T))
	if err := admin.Get(r.Context(), client.ObjectKey{Namespace: r.namespace, Name: name}, found); err != nil {
		r.must(client.IgnoreNotFound(err))
		return nil
	}
	return found
}

// await returns the object once it exists and satisfies holds, which may be nil.
func await[T any, P object[T]](r *rig, name, what string, holds func(P) bool) P {
	r.Helper()
	var found P
	r.eventually(what, func() bool {
		found = get[T, P](r, name)
		return found != nil && (holds == nil || holds(found))
	})
	return found
}

func (r *rig) patch(object client.Object, edit func()) {
	r.Helper()
	before := object.DeepCopyObject().(client.Object)
	edit()
	r.must(admin.Patch(r.Context(), object, client.MergeFrom(before)))
}

func (r *rig) patchStatus(object client.Object, edit func()) {
	r.Helper()
	before := object.DeepCopyObject().(client.Object)
	edit()
	r.must(admin.Status().Patch(r.Context(), object, client.MergeFrom(before)))
}

func (r *rig) apply(edits ...func(*api.CrawlJob)) {
	r.Helper()
	r.job = &api.CrawlJob{ObjectMeta: r.named("prices")}
	r.job.Spec.URLs = []string{"https://shop.example/"}
	for _, edit := range edits {
		edit(r.job)
	}
	r.create(r.job)
}

func (r *rig) edit(edit func(*api.CrawlJobSpec)) {
	r.Helper()
	r.patch(r.job, func() { edit(&r.job.Spec) })
}

func (r *rig) annotate(object client.Object, key, value string) {
	r.Helper()
	patch := encode(map[string]any{"metadata": map[string]any{"annotations": map[string]string{key: value}}})
	r.must(admin.Patch(r.Context(), object, client.RawPatch("application/merge-patch+json", patch)))
}

// pass moves the clock on, and has the job reconciled in place of the manager's timer, which runs on real time.
func (r *rig) pass(d time.Duration) {
	r.Helper()
	r.skew.Add(int64(d))
	r.annotate(r.job, "test/now", r.now().String())
}

// settle returns once the manager has reconciled the job twice more, for tests that expect nothing to happen.
func (r *rig) settle() {
	r.Helper()
	for _, annotation := range []string{"not JSON", ""} {
		r.annotate(r.job, api.AnnotationRedrive, annotation)
		r.until("a reconcile", func(st *api.CrawlJobStatus) bool {
			return meta.IsStatusConditionTrue(st.Conditions, status.ConditionRedriveIgnored) == (annotation != "")
		})
	}
}

// until waits for a status that describes the latest spec.
func (r *rig) until(what string, holds func(*api.CrawlJobStatus) bool) {
	r.Helper()
	await(r, r.job.Name, what, func(job *api.CrawlJob) bool {
		r.job = job
		return job.Status.ObservedGeneration == job.Generation && holds(&job.Status)
	})
}

func (r *rig) untilPhase(phase api.Phase) {
	r.Helper()
	r.until(string(phase), func(st *api.CrawlJobStatus) bool { return st.Phase == phase })
}

// untilTrue waits for a condition with that reason, whose message has all those parts.
func (r *rig) untilTrue(kind, reason string, parts ...string) {
	r.Helper()
	r.until(fmt.Sprintf("%s for %s with %q", kind, reason, parts), func(st *api.CrawlJobStatus) bool {
		c := meta.FindStatusCondition(st.Conditions, kind)
		for _, part := range parts {
			if c != nil && !strings.Contains(c.Message, part) {
				return false
			}
		}
		return c != nil && c.Status == metav1.ConditionTrue && c.Reason == reason
	})
}

func (r *rig) events(kind, reason string) (notes []string) {
	r.Helper()
	var list eventsv1.EventList
	r.must(admin.List(r.Context(), &list, client.InNamespace(r.namespace)))
	for _, e := range list.Items {
		if e.Type == kind && e.Reason == reason {
			notes = append(notes, e.Note)
		}
	}
	return notes
}

func (r *rig) untilEvent(kind, reason, part string) {
	r.Helper()
	r.eventually("event "+reason+" with "+part, func() bool { return strings.Contains(strings.Join(r.events(kind, reason), "\n"), part) })
}
