package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	limiterPages   = 300
	limiterRate    = 10
	limiterBurst   = 5
	limiterLatency = 50 * time.Millisecond
	// limiterPatience is how many times the floor our job may run for. Its rounds could otherwise take most of an hour.
	limiterPatience = 3
)

// limiterFloor is the least time from the first request to the last page, in seconds.
func limiterFloor(pages int) float64 {
	return float64(max(pages-1-limiterBurst, 0))/limiterRate + limiterLatency.Seconds()
}

// startLimiter starts an nginx of its own, so that no tool meets the bucket or the log of another.
func (b *bench) startLimiter(ctx context.Context) (*nginx, *job, error) {
	server := &nginx{
		Root: filepath.Join(b.dir, "pages"), Hosts: loopbacks(1), Delay: limiterLatency, Rate: limiterRate, Burst: limiterBurst,
	}
	products, err := writeProducts(server.Root)
	if err != nil {
		return nil, nil, err
	}
	if err := server.start(ctx, b.dir); err != nil {
		return nil, nil, err
	}
	j := &job{CSS: ".price", Storm: true, Throttle: true, PerHost: stormPerHost, Concurrency: stormPerHost, want: map[string]string{}}
	for n := range b.scaled(limiterPages, 1) {
		url := fmt.Sprintf("%s/p/%06d", server.origin(0), n)
		j.urls, j.want[url] = append(j.urls, url), products[n%distinctPages].price
	}
	return server, j, nil
}

// limiterLog sums up nginx's access log.
type limiterLog struct {
	requests, refusals int
	// lastPage is the time from the first answer to the last page, in seconds.
	lastPage float64
}

func readLimiterLog(r io.Reader) (limiterLog, error) {
	var (
		sum       limiterLog
		first, at float64
		status    int
		path      string
	)
	lines := bufio.NewScanner(r)
	for lines.Scan() {
		if _, err := fmt.Sscan(lines.Text(), &at, &status, &path); err != nil {
			return sum, fmt.Errorf("nginx's log has %q: %w", lines.Text(), err)
		}
		if sum.requests++; sum.requests == 1 {
			first = at
		}
		if status == http.StatusServiceUnavailable {
			sum.refusals++
		} else if status == http.StatusOK && strings.HasPrefix(path, "/p/") {
			sum.lastPage = at - first
		}
	}
	return sum, lines.Err()
}

// A limiterResult is how one tool fared against the limiter.
type limiterResult struct {
	usage
	tally
	limiterLog
}

func (b *bench) runLimiter(ctx context.Context, t tool, patience time.Duration) (r limiterResult, err error) {
	log.Printf("%s: nginx's limit_req at %d/s", t.name, limiterRate)
	server, j, err := b.startLimiter(ctx)
	if err != nil {
		return r, err
	}
	defer server.stop()
	interrupt := make(chan struct{})
	if t.isPlugin() {
		defer time.AfterFunc(patience, func() { close(interrupt) }).Stop()
	}
	if r.usage, r.tally, err = b.measure(ctx, t, j, b.cpus.one, interrupt); err != nil {
		return r, err
	}
	file, err := os.Open(filepath.Join(server.dir, "access.log"))
	if err != nil {
		return r, err
	}
	defer file.Close()
	r.limiterLog, err = readLimiterLog(file)
	return r, err
}

func (b *bench) reportLimiter(ctx context.Context) error {
	pages := b.scaled(limiterPages, 1)
	floor := limiterFloor(pages)
	patience := max(time.Duration(limiterPatience*floor*float64(time.Second)), 20*time.Second).Round(time.Second)
	runs, err := repeat(b.repeats, b.crawlers, func(t tool) (limiterResult, error) { return b.runLimiter(ctx, t, patience) })
	if err != nil {
		return err
	}
	about := fmt.Sprintf("%d pages behind nginx's `limit_req` at %d/s with a burst of %d, which give a floor of %.1f s. A refusal is a bare 503. "+
		"Scrapy has AutoThrottle on. Ours is interrupted after %s, and what it has not fetched by then counts as lost.",
		pages, limiterRate, limiterBurst, floor, patience)
	printTable("limiter", about, "Tool", "Lost", "Refusals", "Requests", "Last page", "Exit", "Over the floor")
	for i, r := range runs {
		lost := median(r, func(o limiterResult) float64 { return float64(o.lost) })
		lastPage := median(r, func(o limiterResult) float64 { return o.lastPage })
		over := "incomplete"
		if lost == 0 {
			over = fmt.Sprintf("%.2f×", lastPage/floor)
		}
		fmt.Printf("| %s | %g | %g | %g | %.1f s | %.1f s | %s |\n", b.crawlers[i].name, lost,
			median(r, func(o limiterResult) float64 { return float64(o.refusals) }),
			median(r, func(o limiterResult) float64 { return float64(o.requests) }),
			lastPage, median(r, func(o limiterResult) float64 { return o.wall.Seconds() }), over)
	}
	return nil
}
