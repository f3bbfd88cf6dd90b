//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/test/site"
)

func TestAPolicyEditGovernsARunningJobAndABrokenOneDoesNot(t *testing.T) {
	t.Parallel()
	// Each page is refused once. The built-in policy takes that as final, so a second request shows the edit in force.
	f := setUp(t, site.Rule{Path: "/p/*", Replies: []site.Reply{{Status: http.StatusBadRequest}, {}}})
	setPolicy := func(spec string) time.Time {
		f.Apply("{apiVersion: crawloperator.dev/v1alpha1, kind: RetryPolicy, metadata: {name: default}, spec: {%s}}", spec)
		return time.Now()
	}
	const retrying = `classify: [{category: Server, statusCodes: [400]}], circuitBreaker: {failures: 0}, budgetPercent: 100,
categories: [{name: Server, backoff: {strategy: Constant, initial: 10ms}}]`
	setPolicy("")
	job := f.crawl("shop", f.pages("/p/", 1000), "politeness: {delay: 200ms}")
	f.awaitRequests("/p/*", 3)
	pod := job.LivePods()[0].UID

	edited := setPolicy(retrying)
	took := f.awaitRetryOfPageAfter(time.Time{}).Sub(edited)
	t.Logf("the first retry came %s after the edit", took)
	if took > 5*time.Second {
		t.Error("that is more than 5 s")
	}

	setPolicy(`classify: [{category: Permanent, bodyPattern: "(unclosed"}]`)
	f.Wait("condition=Ready=false", "retrypolicy/default")
	job.WaitFor(api.ConditionStalled)
	if c := job.Condition(api.ConditionStalled); c.Reason != "InvalidPolicy" || !strings.Contains(c.Message, "classify[0].bodyPattern") {
		t.Errorf("the job does not name the broken field: %+v", c)
	}
	f.awaitRetryOfPageAfter(time.Now().Add(2 * time.Second))

	setPolicy(retrying)
	job.WaitFor(api.ConditionReconciling)
	f.expectOnlyPod(job, pod)
}

// awaitRetryOfPageAfter waits for a second request for a page whose first came after start, and returns its time.
func (f fixture) awaitRetryOfPageAfter(start time.Time) (retried time.Time) {
	f.Eventually("a page is retried", func() bool {
		first := map[string]time.Time{}
		for _, r := range f.site.Requests("", "/p/*") {
			if at, seen := first[r.Path]; !seen {
				first[r.Path] = r.Time
			} else if at.After(start) {
				retried = r.Time
				return true
			}
		}
		return false
	})
	return retried
}

func TestRedriveFetchesTheDeadLettersThatMatchOnce(t *testing.T) {
	t.Parallel()
	f := setUp(t)
	removeRule := f.site.Add(
		site.Rule{Path: "/forbidden/*", Replies: []site.Reply{{Status: http.StatusForbidden}}},
		site.Rule{Path: "/bad/*", Replies: []site.Reply{{Status: http.StatusBadRequest}}})
	urls := slices.Concat(f.pages("/good/", 5), f.pages("/forbidden/", 4), f.pages("/bad/", 3))
	job := f.crawl("shop", urls)
	job.WaitFor(api.ConditionFailed)
	job.WaitForNoPod()
	removeRule()
	good, blocked := len(f.site.Requests("", "/good/*")), len(f.site.Requests("", "/forbidden/*"))

	t.Log("by the plugin")
	f.Kubectl("crawl", "redrive", "shop", "--category=Blocked")
	f.Wait("jsonpath={.status.counts.succeeded}=9", job.String())
	job.WaitFor(api.ConditionFailed)
	f.expectRequests("/bad/*", 3)

	t.Log("by the spec")
	f.crawl("shop", urls, "redrive: {id: mended}")
	job.WaitFor(api.ConditionComplete)
	job.ExpectRecords(urls)
	f.expectRequests("/forbidden/*", blocked+4)
	f.expectRequests("/good/*", good)
	f.expectRequests("/bad/*", 6)
}

func TestAFixedSelectorRecoversEveryPageWithNoRequest(t *testing.T) {
	t.Parallel()
	f := setUp(t, site.Rule{Path: "/p/*", Replies: []site.Reply{{Changed: true}}})
	const extract = "extract: [{fields: [{name: price, css: %s, type: Number, required: true}]}]"
	urls := f.pages("/p/", 1000)
	job := f.crawl("shop", urls, fmt.Sprintf(extract, ".price"))
	job.WaitFor(api.ConditionFailed)
	job.WaitForNoPod()
	f.expectRequests("/p/*", len(urls))
	before := len(f.site.Log())

	f.crawl("shop", urls, fmt.Sprintf(extract, ".amount"))
	job.WaitFor(api.ConditionComplete)

	f.expectRequests("", before)
	job.ExpectRecords(urls)
	for _, r := range job.Results() {
		if want := fmt.Sprint(site.Price(strings.TrimPrefix(r.URL, f.site.URL("")))); string(r.Fields["price"]) != want {
			t.Fatalf("%s has the price %s, want %s", r.URL, r.Fields["price"], want)
		}
	}
	if alerts := job.Events(corev1.EventTypeWarning, "ParseStructuralErrors"); len(alerts) != 1 || alerts[0].Series != nil {
		t.Errorf("want one alert, got %+v", alerts)
	}
}
