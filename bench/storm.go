package main

import (
	"context"
	"fmt"
	"log"
	"net/url"
	"slices"
	"strconv"
	"time"

	"crawloperator.dev/operator/test/site"
)

const stormPerHost = 8

// stormSettings are what varies between storms.
type stormSettings struct {
	limit  float64
	outage time.Duration
}

var (
	standardStorm    = site.NewStorm(site.Loopback)
	standardSettings = stormSettings{standardStorm.PerSecond, standardStorm.Outage}

	// The limits come with a short outage, or the outage would set the floor and hide how well they are learned.
	sweep = []stormSettings{
		{20, time.Second}, {35, time.Second}, {100, time.Second}, {120, time.Second},
		{80, 5 * time.Second}, {50, 17 * time.Second},
	}
)

// floor is the least time in which a crawler could get all of a host's pages from both the limiting hosts and the
// one that is down.
func (w stormSettings) floor(pages int) float64 {
	return max(float64(pages-site.StormBurst)/w.limit, w.outage.Seconds()+float64(pages)*site.StormLatency.Seconds()/stormPerHost)
}

// startStorm starts a site of its own, since an outage and a log cannot be used twice.
func (b *bench) startStorm(w stormSettings) (*site.Site, *job, error) {
	s, err := site.Start("127.0.0.1:0")
	if err != nil {
		return nil, nil, err
	}
	storm := site.NewStorm(site.Loopback)
	storm.Pages, storm.PerSecond, storm.Outage = b.stormPages(), w.limit, w.outage
	urls, recoverable := storm.Play(s)
	hosts := len(urls) / storm.Pages
	j := &job{CSS: ".price", Storm: true, PerHost: stormPerHost, Concurrency: stormPerHost * hosts, want: map[string]string{}}
	// Each host in turn, which is the kindest order to a tool with a single queue.
	for n := range urls {
		j.urls = append(j.urls, urls[n%hosts*storm.Pages+n/hosts])
	}
	for _, address := range recoverable {
		u, _ := url.Parse(address) // The site made it.
		j.want[address] = strconv.Itoa(site.Price(u.Path))
	}
	return s, j, nil
}

func (b *bench) stormPages() int { return b.scaled(standardStorm.Pages, 1) }

// A stormResult is how one tool fared in one storm.
type stormResult struct {
	usage
	tally
	site.Score

	recoverable, requests int
}

func (o stormResult) lastPage() float64 { return o.LastPage.Seconds() }

func (b *bench) runStorm(ctx context.Context, t tool, w stormSettings, stopEarly bool) (stormResult, error) {
	log.Printf("%s: a storm with a limit of %g/s and an outage of %s", t.name, w.limit, w.outage)
	s, j, err := b.startStorm(w)
	if err != nil {
		return stormResult{}, err
	}
	defer s.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var interrupt <-chan struct{}
	if stopEarly && t.isPlugin() {
		interrupt = allServed(ctx, s, j)
	}
	u, count, err := b.measure(ctx, t, j, b.cpus.one, interrupt)
	requests := s.Log()
	return stormResult{usage: u, tally: count, Score: site.Judge(requests), recoverable: len(j.want), requests: len(requests)}, err
}

// allServed returns a channel that is closed soon after the last recoverable page has been served.
func allServed(ctx context.Context, s *site.Site, j *job) <-chan struct{} {
	done := make(chan struct{})
	go func() {
		served := map[string]bool{}
		for len(served) < len(j.want) {
			select {
			case <-ctx.Done():
				return
			case <-time.After(time.Second):
			}
			for _, r := range s.Log() {
				if address := s.URLOn(r.Host, r.Path); r.Served() && j.want[address] != "" {
					served[address] = true
				}
			}
		}
		close(done)
	}()
	return done
}

var countColumns = []string{"Lost", "Doubled", "Avoidable", "Early", "Requests"}

func countCells(runs []stormResult) string {
	count := func(of func(stormResult) int) float64 {
		return median(runs, func(o stormResult) float64 { return float64(of(o)) })
	}
	return fmt.Sprintf("%g | %g | %g | %g | %g",
		count(func(o stormResult) int { return o.lost }), count(func(o stormResult) int { return o.doubled }),
		count(func(o stormResult) int { return o.Avoidable }), count(func(o stormResult) int { return o.Early }),
		count(func(o stormResult) int { return o.requests }))
}

func (b *bench) reportStorm(ctx context.Context) error {
	runs, err := repeat(b.repeats, b.crawlers, func(t tool) (stormResult, error) { return b.runStorm(ctx, t, b.storm, b.stopEarly) })
	if err != nil {
		return err
	}
	about := fmt.Sprintf("%d recoverable pages, a limit of %g/s and an outage of %s, which give a floor of %.1f s. ",
		runs[0][0].recoverable, b.storm.limit, b.storm.outage, b.storm.floor(b.stormPages()))
	if b.stopEarly {
		about += "Ours was interrupted after the last page, so its later requests are not counted."
	} else {
		about += "Requests are counted until each process exits."
	}
	lastPage := func(i int) float64 { return median(runs[i], stormResult.lastPage) }
	printTable("storm", about, slices.Concat([]string{"Tool"}, countColumns, []string{"Last page", "Exit", "CPU", "Peak memory", "Our time"})...)
	for i, r := range runs {
		fmt.Printf("| %s | %s | %.1f s | %.1f s | %.1f s | %.0f MiB | %s |\n", b.crawlers[i].name, countCells(r), lastPage(i),
			median(r, func(o stormResult) float64 { return o.wall.Seconds() }), median(r, func(o stormResult) float64 { return o.cpu.Seconds() }),
			median(r, stormResult.peakMiB), b.versus(i, lastPage))
	}
	return nil
}

func (b *bench) reportSweep(ctx context.Context) error {
	t, err := pluginTool(ours, b.binary)
	if err != nil {
		return err
	}
	runs, err := repeat(b.repeats, sweep, func(w stormSettings) (stormResult, error) { return b.runStorm(ctx, t, w, true) })
	if err != nil {
		return err
	}
	printTable("sweep", "Ours alone in other storms, interrupted after the last page.",
		slices.Concat([]string{"Limit", "Outage"}, countColumns, []string{"Last page", "Floor", "Over the floor"})...)
	for i, w := range sweep {
		lastPage, floor := median(runs[i], stormResult.lastPage), w.floor(b.stormPages())
		fmt.Printf("| %g/s | %g s | %s | %.1f s | %.1f s | %.2f× |\n", w.limit, w.outage.Seconds(), countCells(runs[i]), lastPage, floor, lastPage/floor)
	}
	return nil
}
