package crawl_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"crawloperator.dev/operator/test/expect"
	"crawloperator.dev/operator/test/site"
)

const stormSpec = prices + "politeness: {concurrencyPerHost: 8}\n"

// TestStormLosesNothing is a smaller storm than the benchmark's, and leaves the judging of time to that.
func TestStormLosesNothing(t *testing.T) {
	t.Parallel()
	inBubble(t, func(t *testing.T) {
		s := site.InMemory()
		storm := site.NewStorm(func(n int) string { return fmt.Sprintf("shop%d.example", n) })
		storm.Pages, storm.Outage = 100, 2*time.Second
		urls, recoverable := storm.Play(s)
		j := newJob(t, stormSpec, "circuitBreaker: {giveUpAfter: 8s}", urls...).on(s).start()
		p := j.finish()
		j.wantRecords(recoverable...)
		expect.Equal(t, "total", p.Counts.Total, int64(len(urls)))
		atMost(t, "avoidable requests", site.Judge(s.Log()).Avoidable, 200)
	})
}

// BenchmarkChangedLayout crawls a healthy host that answers in 20 ms, alone and then beside 50,000 pages with a new
// layout that come as fast as they are asked for. It then fixes the selector.
func BenchmarkChangedLayout(b *testing.B) {
	const doomedPages = 50_000
	for _, minified := range []bool{false, true} {
		b.Run(fmt.Sprint("minified=", minified), func(b *testing.B) {
			for b.Loop() {
				healthyHost, changedHost := site.Loopback(1), site.Loopback(2)
				crawlBeside := func(doomed int) (*job, *site.Site, time.Duration) {
					s := site.ForTest(b, site.Rule{Host: healthyHost, Latency: 20 * time.Millisecond},
						site.Rule{Host: changedHost, Path: "/p/*", Replies: []site.Reply{{Changed: true, Minified: minified}}})
					urls := slices.Concat(numbered(s.URLOn(healthyHost, "/p/"), 2000), numbered(s.URLOn(changedHost, "/p/"), doomed))
					j := newJob(b, stormSpec, "", urls...).start()
					j.finish()
					healthy := s.Requests(healthyHost, "")
					return j, s, healthy[len(healthy)-1].Answered.Sub(healthy[0].Time)
				}
				_, _, alone := crawlBeside(0)
				j, s, beside := crawlBeside(doomedPages)
				requests, fixed := len(s.Requests(changedHost, "/p/*")), time.Now()
				j.configure("extract: [{fields: [{name: title, css: title, required: true}]}]", "")
				expect.Equal(b, "records", j.apply().finish().Counts.Records, 2000+doomedPages)
				b.ReportMetric(time.Since(fixed).Seconds(), "s-to-recover")
				expect.Equal(b, "requests after the fix", len(s.Requests(changedHost, "/p/*")), requests)
				b.ReportMetric(float64(requests-doomedPages), "extra-requests")
				b.ReportMetric(100*(beside.Seconds()/alone.Seconds()-1), "%-slower")
			}
		})
	}
}
