package crawl_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/engine/store/ledger"
	"crawloperator.dev/operator/test/expect"
	"crawloperator.dev/operator/test/site"
)

// asChild, in the environment, makes the test binary a fetcher that can be killed. It reads a childJob.
const asChild = "CRAWL_TEST_CHILD"

type childJob struct {
	Dir     string
	Objects map[string]map[string][]byte
	Plan    v1alpha1.CrawlShardSpec
}

// crawlUntilKilled is the life of a child.
func crawlUntilKilled() {
	var j childJob
	if err := json.NewDecoder(os.Stdin).Decode(&j); err != nil {
		panic(err)
	}
	c, err := (&job{dir: j.Dir, files: &files{objects: j.Objects}, plan: j.Plan}).open()
	if err != nil {
		panic(err)
	}
	fmt.Println("open")
	// It ends by itself should its parent die.
	ctx, cancel := context.WithTimeout(context.Background(), 2*patience)
	defer cancel()
	panic(c.Run(ctx))
}

// spawn runs the job in another process, and returns a function that kills it.
func (j *job) spawn() (kill func()) {
	j.t.Helper()
	input, err := json.Marshal(childJob{Dir: j.dir, Objects: j.files.objects, Plan: j.plan})
	j.must(err)
	child := exec.Command(os.Args[0])
	child.Env, child.Stdin, child.Stderr = append(os.Environ(), asChild+"=1"), strings.NewReader(string(input)), os.Stderr
	out, err := child.StdoutPipe()
	j.must(err)
	j.must(child.Start())
	kill = func() { _, _ = child.Process.Kill(), child.Wait() }
	j.t.Cleanup(kill)
	_, err = fmt.Fscanln(out, new(string))
	j.must(err)
	return kill
}

func TestKillsLoseAndDoubleNothing(t *testing.T) {
	t.Parallel()
	faults := []site.Reply{{Status: 503}, {Fault: site.Reset}, {Fault: site.Half}}
	s := site.ForTest(t, site.Rule{Path: "/p/*", Flaky: &site.Flaky{Percent: 5, Replies: faults}})
	// The latency keeps requests in flight at each kill. The last run has no need of it.
	removeLatency := s.Add(site.Rule{Latency: 5 * time.Millisecond})
	var urls []string
	for n := range 4 {
		urls = append(urls, numbered(s.URLOn(site.Loopback(n), "/p/"), 1000)...)
	}
	j := newJob(t, prices, quick, urls...)
	random := rand.New(rand.NewPCG(1, 0))
	for range 8 {
		seen, more := len(s.Log()), 1+random.IntN(450)
		kill := j.spawn()
		expect.Eventually(t, "requests", func() bool { return len(s.Log()) >= seen+more })
		kill()
	}
	removeLatency()
	expect.Equal(t, "records", j.start().finish().Counts.Records, int64(len(urls)))
	j.wantRecords(urls...)
}

func TestPostInFlightAtAKillIsNotSentAgain(t *testing.T) {
	t.Parallel()
	s := site.ForTest(t)
	release := s.Add(site.Rule{Path: "/order/*", Hold: true})
	j := newJob(t, "request: {method: POST, body: one}", "", numbered(s.URL("/order/"), 5)...)
	kill := j.spawn()
	expect.Eventually(t, "two requests", func() bool { return len(s.Requests("", "/order/*")) == 2 })
	kill()
	release()
	j.start().finish()
	j.redrive(v1alpha1.Redrive{ID: "1"}).finish()
	expect.Equal(t, "requests", len(s.Requests("", "/order/*")), 5)
	j.wantOutcome(s.URL("/order/0"), "DeadLettered Permanent OutcomeUnknown")
	j.wantRecords(numbered(s.URL("/order/"), 5)[2:]...)
}

func TestPageThatKillsTheFetcherIsFound(t *testing.T) {
	t.Parallel()
	s := site.ForTest(t, site.Rule{Path: "/p/40", Hold: true})
	urls := numbered(s.URL("/p/"), 200)
	j := newJob(t, "politeness: {concurrencyPerHost: 1}", "", urls...)
	// The process dies whenever it asks for the page. Once a start has blamed the page, the last URL is reached.
	for crashes, blamed := 0, false; !blamed; crashes++ {
		if crashes > 8 {
			t.Fatal("the page was not found")
		}
		seen := len(s.Requests("", "/p/40"))
		kill := j.spawn()
		expect.Eventually(t, "the page or the end", func() bool {
			blamed = len(s.Requests("", "/p/40")) == seen
			return !blamed || len(s.Requests("", "/p/199")) > 0
		})
		kill()
	}
	j.start().finish()
	j.wantOutcome(urls[40], "DeadLettered Permanent FetcherCrashed")
	j.wantRecords(append(urls[:40:40], urls[41:]...)...)
}

func TestSecondProcessIsRefused(t *testing.T) {
	t.Parallel()
	j := newJob(t, "", "", site.ForTest(t).URL("/p/1"))
	j.spawn()
	if _, err := j.open(); !errors.Is(err, ledger.ErrLocked) {
		t.Errorf("got %v", err)
	}
}
