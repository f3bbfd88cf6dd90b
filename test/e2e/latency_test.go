//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/test/daemon"
	"crawloperator.dev/operator/test/expect"
)

// BenchmarkApply times a job of one URL, from the start of kubectl apply. Each round uses up a volume.
func BenchmarkApply(b *testing.B) {
	f := setUp(b)
	var toRequest, toComplete time.Duration
	for round := 0; b.Loop(); round++ {
		earlier, start := len(f.site.Log()), time.Now()
		job := f.crawl(fmt.Sprint("job-", round), f.pages("/p/", 1))
		job.WaitFor(api.ConditionComplete)
		toComplete += time.Since(start)
		toRequest += f.site.Log()[earlier].Time.Sub(start)
		job.WaitForNoPod()
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(toRequest.Seconds()/float64(b.N), "s-to-first-request")
	b.ReportMetric(toComplete.Seconds()/float64(b.N), "s-to-Complete")
}

// BenchmarkPodAgainstLocal runs one crawl of 100,000 pages of 4 KB from nginx, on this machine and then in a pod.
// Both times include starting up.
func BenchmarkPodAgainstLocal(b *testing.B) {
	const pages = 100_000
	f, root := setUp(b), b.TempDir()
	origin := daemon.StartNginx(b, hostAddress, root).Plain
	var list strings.Builder
	for n := range pages {
		fmt.Fprintf(&list, "%s/page.html?n=%d\n", origin, n)
	}
	spec := []string{
		"sources: [{list: '" + origin + "/list.txt'}]", "politeness: {concurrencyPerHost: 64}",
		"extract: [{fields: [{name: price, css: .price, required: true}]}]",
	}
	item := `<li class="item"><a href="/p/1">A product</a> <span>in stock</span></li>`
	for name, content := range map[string]string{
		"list.txt": list.String(), "job.yaml": jobManifest("local", nil, spec...),
		"page.html": "<html><body><ul>" + strings.Repeat(item, 56) + `</ul><p class="price">9.50</p></body></html>`,
	} {
		expect.OK(b, os.WriteFile(filepath.Join(root, name), []byte(content), 0o644))
	}
	var local, inPod time.Duration
	for round := 0; b.Loop(); round++ {
		start := time.Now()
		f.Kubectl("crawl", "run", "-f", filepath.Join(root, "job.yaml"), "--dir", b.TempDir())
		local += time.Since(start)
		start = time.Now()
		job := f.crawl(fmt.Sprint("job-", round), nil, spec...)
		job.WaitFor(api.ConditionComplete)
		inPod += time.Since(start)
		if records := job.Status().Counts.Records; records != pages {
			b.Fatalf("%d records", records)
		}
		start = time.Now()
		f.Kubectl("crawl", "results", job.Name())
		b.ReportMetric(time.Since(start).Seconds(), "s-for-results")
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(pages*b.N)/local.Seconds(), "pages/s-local")
	b.ReportMetric(float64(pages*b.N)/inPod.Seconds(), "pages/s-pod")
}
