package fakeweb_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/engine/failure"
	"crawloperator.dev/operator/internal/engine/web/fetch"
	"crawloperator.dev/operator/internal/engine/web/weburl"
	"crawloperator.dev/operator/internal/job/plan"
	"crawloperator.dev/operator/test/expect"
	"crawloperator.dev/operator/test/fakeweb"
	"crawloperator.dev/operator/test/site"
)

type client interface {
	Do(context.Context, fetch.Request) (*fetch.Response, *failure.Failure)
	Stream(context.Context, fetch.Request) (*fetch.Response, io.ReadCloser, *failure.Failure)
}

// TestAgreesWithTheRealClient is what lets the engine's scripts speak for a real network.
func TestAgreesWithTheRealClient(t *testing.T) {
	job := v1alpha1.CrawlJob{}
	job.Spec.AllowedNetworks = []string{"127.0.0.0/8"}
	spec := plan.ForShard(&job, &v1alpha1.RetryPolicySpec{}, 1).Crawl
	realClient, err := fetch.New(fetch.Options{Crawl: &spec, Local: true, Bodies: fetch.NewBodyMemory(1 << 20)})
	expect.OK(t, err)
	defer realClient.Close()

	for name, reply := range map[string]site.Reply{
		"page": {}, "error": {Status: 503}, "error cut short": {Status: 503, Fault: site.Cut},
		"refusal": {Status: 429, RetryAfter: "2"}, "redirect": {Location: "/elsewhere"},
		"reset": {Fault: site.Reset}, "cut": {Fault: site.Cut}, "half": {Fault: site.Half}, "half unframed": {Fault: site.HalfUnframed},
		"stalling list": fakeweb.List(fakeweb.Row{Text: "one"}, fakeweb.Row{Stall: time.Millisecond, Text: "two"}),
	} {
		t.Run(name, func(t *testing.T) {
			s := site.ForTest(t, site.Rule{Replies: []site.Reply{reply}})
			url, err := weburl.Parse(s.URL("/page"))
			expect.OK(t, err)
			request, fake := fetch.Request{URL: url}, &fakeweb.Client{Site: s}
			expect.Equal(t, "Do", do(t, fake, request), do(t, realClient, request))
			expect.Equal(t, "Stream", stream(t, fake, request), stream(t, realClient, request))
		})
	}
}

func do(t *testing.T, c client, request fetch.Request) string {
	return describe(c.Do(t.Context(), request))
}

func stream(t *testing.T, c client, request fetch.Request) string {
	r, body, f := c.Stream(t.Context(), request)
	if body != nil {
		defer body.Close()
		var err error
		r.Body, err = io.ReadAll(body)
		f, _ = errors.AsType[*failure.Failure](err)
	}
	return describe(r, f)
}

func describe(r *fetch.Response, f *failure.Failure) string {
	text := fmt.Sprintf("status %d, headers %q, %d bytes, delimited %t, partial %t", r.Status,
		[]string{r.Header.Get("Content-Type"), r.Header.Get("Location"), r.Header.Get("Retry-After")}, len(r.Body), r.Delimited, r.Partial)
	if f != nil {
		text += fmt.Sprintf(", %s/%s, unsent %t", f.Category, f.Reason, f.Unsent)
	}
	return text
}

func TestDelayAddsToTheSitesOwn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := site.InMemory(site.Rule{Latency: time.Second})
		url, err := weburl.Parse(s.URL("/page"))
		expect.OK(t, err)
		c := &fakeweb.Client{Site: s, Delay: func(fetch.Request) time.Duration { return time.Minute }}
		began := time.Now()
		r, _ := c.Do(t.Context(), fetch.Request{URL: url})
		expect.Equal(t, "status", r.Status, 200)
		expect.Equal(t, "time", time.Since(began), time.Minute+time.Second)
	})
}
