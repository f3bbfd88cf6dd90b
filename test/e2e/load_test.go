//go:build e2e

package e2e

import (
	"bufio"
	"bytes"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/test/expect"
	"crawloperator.dev/operator/test/harness"
)

const largeBodies, largeBodySize = 256, 10 << 20

func TestLongLargeBodiesFitInTheDefaultMemoryLimit(t *testing.T) {
	const parse = "extract: [{fields: [{name: price, css: .price, type: Number, required: true}]}]"
	for _, c := range []struct {
		name, spec string
		withLength bool
	}{
		{"stored with length", "", true}, {"stored without length", "", false},
		{"parsed with length", parse, true}, {"parsed without length", parse, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := setUp(t)
			urls, requests := serveLargeBodies(t, c.withLength)
			job := f.crawl("large", urls, c.spec, "politeness: {concurrencyPerHost: 256, robotsTxt: Ignore}", "request: {timeout: 5m}")
			pid, start := f.fetcherPID(), time.Now()
			pod := job.LivePods()[0]
			if limit := pod.Spec.Containers[0].Resources.Limits.Memory(); limit.Value() != 512<<20 {
				t.Fatalf("the memory limit is %s", limit)
			}
			t.Logf("the fetcher peaked at %d MiB, and took %s", peakUntilExit(pid), time.Since(start))

			job.WaitForNoPod()
			if ended := job.Pods()[0]; ended.UID != pod.UID || ended.Status.Phase != corev1.PodSucceeded {
				t.Fatalf("the first pod did not succeed: %+v", ended.Status.ContainerStatuses)
			}
			job.WaitFor(api.ConditionComplete)
			if n, counts := requests.Load(), job.Status().Counts; n != largeBodies || counts.Records != largeBodies {
				t.Errorf("%d requests gave %+v", n, counts)
			}
			if c.spec == parse {
				job.ExpectRecords(urls)
			} else {
				f.expectLargeRecords(job)
			}
		})
	}
}

// serveLargeBodies answers no request until all have come. They share one page, which a site.Site would copy for each.
func serveLargeBodies(t *testing.T, withLength bool) (urls []string, requests *atomic.Int32) {
	t.Helper()
	const row, end = `<tr><td><a href="/p/1">An oak table</a></td><td>Oiled twice and delivered flat</td></tr>` + "\n",
		`</table><span class="price">7</span></body></html>`
	page := []byte("<!doctype html><html><body><table>")
	page = append(page, strings.Repeat(row, (largeBodySize-len(page)-len(end))/len(row))...)
	page = append(page, strings.Repeat(" ", largeBodySize-len(page)-len(end))+end...)

	requests = new(atomic.Int32)
	allHere := make(chan struct{})
	origin := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) == largeBodies {
			close(allHere)
		}
		select {
		case <-allHere:
		case <-r.Context().Done():
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		if withLength {
			w.Header().Set("Content-Length", strconv.Itoa(len(page)))
		}
		_, _ = w.Write(page) // a fetcher that hangs up fails the test in other ways
	}))
	for i := range largeBodies {
		urls = append(urls, fmt.Sprint(origin, "/p/", i))
	}
	return urls, requests
}

// peakUntilExit follows a process to its end, and returns the most MiB that it had resident.
func peakUntilExit(pid int) (peak int) {
	for ; ; time.Sleep(100 * time.Millisecond) {
		latest, err := harness.PeakMiB(pid)
		if err != nil {
			return peak
		}
		peak = latest
	}
}

// expectLargeRecords reads the results as a stream, since they are gigabytes.
func (f fixture) expectLargeRecords(job harness.Job) {
	f.t.Helper()
	cmd := cluster.Command(f.t.Context(), "crawl", "results", job.Name(), "--namespace="+f.Name)
	cmd.Stderr = f.t.Output()
	out, err := cmd.StdoutPipe()
	expect.OK(f.t, err)
	expect.OK(f.t, cmd.Start())
	whole, lines := 0, bufio.NewScanner(out)
	for lines.Buffer(nil, 4*largeBodySize); lines.Scan(); {
		if len(lines.Bytes()) > largeBodySize && bytes.HasSuffix(lines.Bytes(), []byte(`</html>"}`)) {
			whole++
		}
	}
	expect.OK(f.t, lines.Err())
	expect.OK(f.t, cmd.Wait())
	if whole != largeBodies {
		f.t.Errorf("read back %d whole pages", whole)
	}
}

func TestLongFiftyJobsAppliedAtOnceAllComplete(t *testing.T) {
	const jobs, pages = 50, 10
	f := setUp(t)
	manifests := make([]string, jobs)
	for i := range manifests {
		manifests[i] = jobManifest(fmt.Sprint("job-", i), f.pages(fmt.Sprintf("/p/%d/", i), pages))
	}
	start := time.Now()
	f.Apply("%s", strings.Join(manifests, "\n---"))
	complete := func() int {
		return strings.Count(f.Kubectl("get", "crawljobs", "--output=jsonpath={.items[*].status.phase}"), string(api.PhaseSucceeded))
	}
	// The node runs a few pods at a time, so patience is for each step rather than for the whole.
	for done := 0; done < jobs; done = complete() {
		f.Eventually("one more job is complete", func() bool {
			time.Sleep(time.Second)
			return complete() > done
		})
	}
	t.Logf("%d jobs took %s", jobs, time.Since(start))

	f.expectRequests("/p/*", jobs*pages)
	if got := f.Kubectl("get", "crawljobs", "--output=jsonpath={range .items[*]}{.status.counts.records} {end}"); got != strings.Repeat(fmt.Sprint(pages, " "), jobs) {
		t.Errorf("the jobs have these records: %s", got)
	}
}
