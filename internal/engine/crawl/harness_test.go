package crawl_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/engine/crawl"
	"crawloperator.dev/operator/internal/engine/readout"
	"crawloperator.dev/operator/internal/engine/store/output"
	"crawloperator.dev/operator/internal/job/plan"
)

// patience is how long a test waits for something that should take a moment.
const patience = 90 * time.Second

// quick is a policy whose retries take no time to speak of, with one more round.
const quick = `
requeue: {after: [50ms]}
categories:
- {name: Network, backoff: {initial: 5ms}}
- {name: Server, backoff: {initial: 5ms}}
- {name: ParseTransient, backoff: {initial: 5ms}}
`

// prices extracts the field that the test site's pages end with.
const prices = "extract: [{fields: [{name: price, css: .price, type: Number, required: true}]}]\n"

// files holds a job's ConfigMaps and Secrets, which a test may change in mid-crawl.
type files struct {
	mu      sync.Mutex
	objects map[string]map[string][]byte
}

func (f *files) put(name string, data map[string]string) {
	object := map[string][]byte{}
	for key, value := range data {
		object[key] = []byte(value)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.objects[name] = object
}

func (f *files) Secret(name string) (map[string][]byte, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if object, ok := f.objects[name]; ok {
		return object, nil
	}
	return nil, fmt.Errorf("%s is missing", name)
}

func (f *files) ConfigMap(name, key string) ([]byte, error) {
	object, err := f.Secret(name)
	return object[key], err
}

// job is one run of the real engine.
type job struct {
	t       testing.TB
	dir     string
	files   *files
	plan    v1alpha1.CrawlShardSpec
	crawl   *crawl.Crawl
	stopped chan error
	cancel  context.CancelFunc
}

// newJob prepares a job from the YAML of its spec and of its policy's. Any lines given are its list.
func newJob(t testing.TB, spec, policy string, lines ...string) *job {
	t.Helper()
	j := &job{t: t, dir: crawl.RunDir(t.TempDir(), 1), files: &files{objects: map[string]map[string][]byte{}}}
	if lines != nil {
		j.setList(lines...)
	}
	j.configure(spec, policy)
	t.Cleanup(j.stop)
	return j
}

func (j *job) setList(lines ...string) {
	j.files.put("list", map[string]string{"urls": strings.Join(lines, "\n")})
}

func (j *job) configure(spec, policy string) {
	j.t.Helper()
	var (
		manifest v1alpha1.CrawlJob
		retries  v1alpha1.RetryPolicySpec
	)
	j.must(yaml.UnmarshalStrict([]byte(spec), &manifest.Spec))
	j.must(yaml.UnmarshalStrict([]byte(policy), &retries))
	manifest.Name, manifest.UID, manifest.Spec.AllowedNetworks = "test", "uid", []string{"127.0.0.0/8"}
	if _, err := j.files.Secret("list"); err == nil {
		manifest.Spec.Sources = append(manifest.Spec.Sources, v1alpha1.Source{ConfigMap: &v1alpha1.ConfigMapKey{Name: "list", Key: "urls"}})
	}
	j.plan = plan.ForShard(&manifest, &retries, 1)
}

func (j *job) must(err error) {
	j.t.Helper()
	if err != nil {
		j.t.Fatal(err)
	}
}

func (j *job) start() *job {
	j.t.Helper()
	c, err := crawl.Open(crawl.Options{Dir: j.dir, Files: j.files, Local: true, Logger: slog.New(slog.DiscardHandler)}, &j.plan)
	j.must(err)
	var ctx context.Context
	ctx, j.cancel = context.WithCancel(context.Background())
	j.crawl, j.stopped = c, make(chan error, 1)
	go func() { j.stopped <- c.Run(ctx) }()
	return j
}

func (j *job) stop() {
	j.t.Helper()
	if j.crawl == nil {
		return
	}
	c := j.crawl
	j.crawl = nil
	j.cancel()
	j.must(<-j.stopped)
	j.must(c.Close())
}

// apply hands the running crawl the job's plan as it now is.
func (j *job) apply() *job {
	j.t.Helper()
	j.must(j.crawl.Apply(context.Background(), &j.plan))
	return j
}

func (j *job) redrive(r v1alpha1.Redrive) *job {
	j.t.Helper()
	j.plan.Redrives = append(j.plan.Redrives, r)
	return j.apply()
}

// await returns the first progress that ok accepts. It checks that the counts add up in each that it sees.
func (j *job) await(what string, ok func(p *v1alpha1.Progress) bool) v1alpha1.Progress {
	j.t.Helper()
	for deadline := time.Now().Add(patience); ; {
		p, err := j.crawl.Readout().Progress()
		j.must(err)
		if n := p.Counts; n.Total != n.Pending+n.Retrying+n.Succeeded+n.Gone+n.Skipped+n.DeadLettered {
			j.t.Fatalf("the counts do not add up: %+v", n)
		}
		if ok(&p) {
			return p
		}
		if p.URLs = p.URLs[:min(len(p.URLs), 5)]; time.Now().After(deadline) {
			j.t.Fatalf("gave up waiting for %s: %+v", what, p)
		}
		select {
		case <-j.crawl.Changed():
		case <-time.After(50 * time.Millisecond):
		case err := <-j.stopped:
			j.stopped <- nil
			j.t.Fatalf("the crawl stopped: %v", err)
		}
	}
}

func (j *job) until(activity v1alpha1.Activity) v1alpha1.Progress {
	j.t.Helper()
	return j.await(string(activity), func(p *v1alpha1.Progress) bool { return p.Activity == activity })
}

func (j *job) finish() v1alpha1.Progress {
	j.t.Helper()
	return j.until(v1alpha1.Finished)
}

type record struct {
	URL      string          `json:"url"`
	Attempts int             `json:"attempts"`
	Meta     json.RawMessage `json:"meta"`
	Fields   json.RawMessage `json:"fields"`
}

func (j *job) records() []record {
	j.t.Helper()
	var all []record
	j.must(j.crawl.Readout().Results(context.Background(), nil, output.Records, "", func(chunk []byte, _ output.Cursor) error {
		for line := range bytes.Lines(chunk) {
			var r record
			j.must(json.Unmarshal(line, &r))
			all = append(all, r)
		}
		return nil
	}))
	return all
}

// wantRecords checks that each of the URLs, and no other, has exactly one record.
func (j *job) wantRecords(urls ...string) {
	j.t.Helper()
	surplus := map[string]int{}
	for _, r := range j.records() {
		surplus[r.URL]++
	}
	for _, url := range urls {
		surplus[url]--
	}
	for url, n := range surplus {
		if n != 0 {
			j.t.Fatalf("%s has %+d records: %+v", url, n, j.outcomes()[url])
		}
	}
}

func (j *job) outcomes() map[string]*readout.Outcome {
	j.t.Helper()
	all := map[string]*readout.Outcome{}
	j.must(j.crawl.Readout().Outcomes(context.Background(), readout.Filter{}, "", func(o *readout.Outcome, _ output.Cursor) error {
		all[o.URL] = o
		return nil
	}))
	return all
}

// wantOutcome checks a URL's state, category and reason, as far as it has them, written with spaces between.
func (j *job) wantOutcome(url, want string) *readout.Outcome {
	j.t.Helper()
	o := j.outcomes()[url]
	if o == nil {
		j.t.Fatalf("%s has no outcome", url)
		return nil // staticcheck cannot see through testing.TB that Fatalf never returns
	}
	if got := strings.Join(strings.Fields(fmt.Sprintf("%s %s %s", o.State, o.Category, o.Reason)), " "); got != want {
		j.t.Errorf("%s is %s, want %s: %+v", url, got, want, o)
	}
	return o
}

// numbered returns prefix with each number from 0 up to n.
func numbered(prefix string, n int) []string {
	urls := make([]string, n)
	for i := range urls {
		urls[i] = fmt.Sprint(prefix, i)
	}
	return urls
}

func atMost(t testing.TB, what string, got, limit int) {
	t.Helper()
	if got > limit {
		t.Errorf("%s: got %d, want at most %d", what, got, limit)
	}
}
