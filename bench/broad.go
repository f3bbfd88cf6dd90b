package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"slices"
)

const broadHosts = 20_000

// A broadCase is one crawl of the broad list.
type broadCase struct {
	name     string
	badHosts bool
	// shortWaits shortens the timeout and the rounds, as job.yaml sets out.
	shortWaits bool
	// toTheEnd lets the crawl go through all its rounds. It is otherwise interrupted after the last good page.
	toTheEnd  bool
	openFiles int
}

// The first is what the others' times are compared with.
var broadCases = []broadCase{
	{name: "Good hosts only"},
	{name: "All hosts", badHosts: true},
	{name: "Short waits, all rounds", badHosts: true, shortWaits: true, toTheEnd: true},
	{name: "Short waits, 1,024 files", badHosts: true, shortWaits: true, openFiles: 1024},
	{name: "Short waits, 256 files", badHosts: true, shortWaits: true, openFiles: 256},
}

// A broadResult is how one build fared in one case.
type broadResult struct {
	usage
	tally

	lastPage float64
	// mostAttempts is the most at any one URL, and so at any host. Those that failed on its robots.txt count.
	mostAttempts, localFailures int
}

func (b *bench) runBroad(ctx context.Context, t tool, c broadCase) (r broadResult, err error) {
	log.Printf("%s: the broad list: %s", t.name, c.name)
	hosts := b.scaled(broadHosts, 1)
	web, err := startBroadWeb(ctx, hosts-hosts/5)
	if err != nil {
		return r, err
	}
	defer web.close()
	j := &job{CSS: ".price", Storm: true, PerHost: 2, ShortWaits: c.shortWaits, want: map[string]string{}}
	for host := range hosts {
		good := kindOf(host) == answers
		if good {
			j.want[web.url(host)] = web.page.price
		}
		if good || c.badHosts {
			j.urls = append(j.urls, web.url(host))
		}
	}
	dir, err := b.writeJob(*j)
	if err != nil {
		return r, err
	}
	defer os.RemoveAll(dir)

	limited, interrupt := t, web.allServed
	if c.openFiles > 0 {
		limited.crawl = slices.Concat([]string{"prlimit", fmt.Sprintf("--nofile=%d", c.openFiles)}, t.crawl)
	}
	if c.toTheEnd {
		interrupt = nil
	}
	if r.usage, err = b.crawl(ctx, limited, j, dir, b.cpus.one, interrupt); err != nil {
		return r, err
	}
	r.lastPage = web.lastPage().Seconds()
	if r.tally, err = checkRecords(ctx, t, j, dir); err != nil {
		return r, err
	}
	err = r.countAttempts(ctx, t, dir)
	return r, err
}

// countAttempts asks the crawl itself, since no server sees a connection that was refused or could not be opened.
func (r *broadResult) countAttempts(ctx context.Context, t tool, dir string) error {
	cmd := exec.CommandContext(ctx, t.crawl[0], "urls", "--dir", "out", "-o", "json")
	cmd.Dir, cmd.Stderr = dir, os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return err
	}
	for line := range bytes.Lines(out) {
		var outcome struct{ History []struct{ Reason string } }
		if err := json.Unmarshal(line, &outcome); err != nil {
			return err
		}
		r.mostAttempts = max(r.mostAttempts, len(outcome.History))
		for _, attempt := range outcome.History {
			if attempt.Reason == "LocalNetwork" {
				r.localFailures++
			}
		}
	}
	return nil
}

func (b *bench) reportBroad(ctx context.Context) error {
	t, err := pluginTool(ours, b.binary)
	if err != nil {
		return err
	}
	runs, err := repeat(b.repeats, broadCases, func(c broadCase) (broadResult, error) { return b.runBroad(ctx, t, c) })
	if err != nil {
		return err
	}
	about := fmt.Sprintf("Ours alone on %d hosts of one URL. Four in five answer in %s, and the rest refuse the connection, hang or have "+
		"a bad certificate. Short waits are a timeout of 2 s, and four rounds of 20 s.", b.scaled(broadHosts, 1), broadLatency)
	printTable("broad", about, "List", "Lost", "Last page", "Over good hosts only", "Most requests to a host", "Local failures", "Peak memory")
	lastPage := func(i int) float64 { return median(runs[i], func(r broadResult) float64 { return r.lastPage }) }
	for i, c := range broadCases {
		requests := ""
		if c.toTheEnd {
			requests = fmt.Sprint(median(runs[i], func(r broadResult) float64 { return float64(r.mostAttempts) }))
		}
		fmt.Printf("| %s | %g | %.1f s | %.2f× | %s | %g | %.0f MiB |\n", c.name,
			median(runs[i], func(r broadResult) float64 { return float64(r.lost) }), lastPage(i), lastPage(i)/lastPage(0), requests,
			median(runs[i], func(r broadResult) float64 { return float64(r.localFailures) }), median(runs[i], broadResult.peakMiB))
	}
	return nil
}
