package crawl_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/engine/store/ledger"
	"crawloperator.dev/operator/internal/engine/store/output"
	"crawloperator.dev/operator/test/expect"
	"crawloperator.dev/operator/test/site"
)

var addFormat = flag.Bool("add-format", false, "write the sample run of a format version that has none")

// sampleJob reaches its hosts through the test site as a proxy, so that its URLs do not depend on a port.
func sampleJob(t *testing.T, s *site.Site, css string) *job {
	spec := `{proxies: {secretRef: {name: proxy}}, output: {warc: true}, politeness: {concurrencyPerHost: 1},
  extract: [{fields: [{name: value, css: "` + css + `", required: true}]}]}`
	j := newJob(t, spec, "categories: [{name: Server, backoff: {initial: 1m}}]",
		`{"url":"http://shop.example/ok","meta":1}`, `{"url":"http://shop.example/gone"}`, `{"url":"http://shop.example/changed"}`,
		`{"url":"http://shop.example/order","method":"POST","body":"one"}`, `{"url":"http://shop.example/later"}`, `{"url":"no URL"}`,
		`{"url":"http://paused.example/first"}`, `{"url":"http://paused.example/second","meta":1}`, `{"url":"http://paused.example/second","meta":2}`)
	j.files.put("proxy", map[string]string{"proxies": s.URL("")})
	return j
}

func writeSample(t *testing.T, dir string) {
	j := sampleJob(t, site.ForTest(t, serve("/gone", site.Reply{Status: 404}), serve("/changed", site.Reply{Changed: true}),
		serve("/order", site.Reply{Status: 500}), serve("/later", site.Reply{Status: 503}),
		serve("/first", site.Reply{Status: 429, RetryAfter: "60"})), ".price")
	j.start().until(v1alpha1.Idle)
	j.stop()
	j.must(os.CopyFS(dir, os.DirFS(j.dir)))
	j.must(os.Remove(filepath.Join(dir, "lock")))
}

// TestEveryFormatOpens reads and then finishes a run that each format's first release left half done.
// The samples must never be rewritten.
func TestEveryFormatOpens(t *testing.T) {
	t.Parallel()
	for version := 1; version <= ledger.FormatVersion; version++ {
		sample := filepath.Join("testdata", fmt.Sprint("format-", version))
		if _, err := os.Stat(sample); err != nil && *addFormat {
			writeSample(t, sample)
			t.Skip("The sample can be finished once its waits are over, in two minutes.")
		}
		s := site.ForTest(t)
		j := sampleJob(t, s, ".price")
		j.must(os.CopyFS(j.dir, os.DirFS(sample)))
		j.plan.Suspend = true
		want := v1alpha1.Counts{Total: 8, Pending: 1, Retrying: 2, Succeeded: 1, Gone: 1, DeadLettered: 3, Attempts: 6, Records: 1}
		p := j.start().until(v1alpha1.Paused)
		expect.Equal(t, "counts", p.Counts, want)
		expect.Equal(t, "host", p.Hosts[0].Host+" "+p.Hosts[0].LastError, "paused.example RateLimit/TooManyRequests")
		expect.Equal(t, "record", string(j.records()[0].Fields), fmt.Sprintf(`{"value":"%d"}`, site.Price("/ok")))
		order := j.wantOutcome("http://shop.example/order", "DeadLettered Server InternalServerError")
		expect.Equal(t, "dead letter", fmt.Sprint(order.Method, " ", order.Body, " ", order.History[0].StatusCode), "POST one 500")
		archived := 0
		j.must(j.crawl.Readout().Results(t.Context(), nil, output.WARC, "", func(chunk []byte, _ output.Cursor) error {
			archived += len(chunk)
			return nil
		}))
		expect.Equal(t, "has WARC", archived > 0, true)

		j.plan = sampleJob(t, s, "title").plan
		j.redrive(v1alpha1.Redrive{ID: "1", Categories: []v1alpha1.Category{v1alpha1.Server}}).finish()
		j.wantRecords("http://shop.example/ok", "http://shop.example/changed", "http://shop.example/later",
			"http://paused.example/first", "http://paused.example/second", "http://paused.example/second")
		// Whether the sample's robots.txt is fetched again depends on its age.
		pages := slices.DeleteFunc(s.Log(), func(r site.Request) bool { return r.Path == "/robots.txt" })
		expect.Equal(t, "requests for pages", len(pages), 3)
		atMost(t, "requests, with each host's robots.txt", len(s.Log()), 5)
	}
}
