// Package crawl is the engine: it runs one shard's part of one run, in a pod or on a laptop.
//
// One goroutine, the loop, owns the ledger and the frontier. It hands each request to a worker as a task, and
// settles the task when it comes back. Workers share only the immutable settings, the HTTP client and the memory budgets.
package crawl

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"path/filepath"
	"time"

	"crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/engine/frontier"
	"crawloperator.dev/operator/internal/engine/readout"
	"crawloperator.dev/operator/internal/engine/store/ledger"
	"crawloperator.dev/operator/internal/engine/store/output"
	"crawloperator.dev/operator/internal/engine/web/fetch"
)

// Options are what a crawl needs beside its plan.
type Options struct {
	// Dir is the run's folder.
	Dir   string
	Files fetch.Files
	// Local is set outside a cluster, where the job alone decides which networks are allowed.
	Local bool
	// MemoryLimit, in bytes, sizes the caches and the bodies in flight. 0 means that there is no limit.
	MemoryLimit int64
	// Limit, if set, ends the crawl once that many URLs have an outcome.
	Limit  int64
	Logger *slog.Logger
	// NewClient, if set, takes the place of fetch.New.
	NewClient func(fetch.Options) (Client, error)
}

// RunDir is a run's folder on a volume.
func RunDir(volume string, run int32) string {
	return filepath.Join(volume, fmt.Sprintf("run-%d", run))
}

// Crawl is an open run.
type Crawl struct {
	options  Options
	settings *settings
	inputs   inputs
	memory   memory

	ledger   *ledger.Ledger
	state    *ledger.Checkpoint
	frontier *frontier.Frontier
	records  *output.Log
	warc     *output.Log
	readout  *readout.Run

	// admitted has the time at which each host in the frontier was let in.
	admitted  map[*ledger.Host]time.Time
	robots    robotsCache
	seenLinks seenLinks
	workers   workers
	isolation isolation
	volume    volume
	delivery  delivery
	reporter  reporter

	edits    chan edit
	ended    chan struct{}
	stopping bool
	// err is the first failure to write. Nothing is committed after it.
	err error
}

func jitter() float64 { return 2*rand.Float64() - 1 }

// Open opens or creates a run and applies the plan to it. A Secret or ConfigMap that is missing or invalid is no
// error: the crawl reports a hold, and goes on when it is put right.
func Open(o Options, plan *v1alpha1.CrawlShardSpec) (*Crawl, error) {
	s, err := compile(plan)
	if err != nil {
		return nil, err
	}
	o.Logger = cmp.Or(o.Logger, slog.Default())
	c := &Crawl{
		options: o, memory: shareMemory(o.MemoryLimit), admitted: map[*ledger.Host]time.Time{},
		frontier: frontier.New(s.policy, s.limits(), jitter), workers: newWorkers(), delivery: newDelivery(),
		reporter: newReporter(), edits: make(chan edit), ended: make(chan struct{}),
	}
	c.volume = openVolume(o.Dir)
	if c.ledger, err = ledger.Open(o.Dir, c.memory.ledger); err != nil {
		return nil, err
	}
	c.state, c.readout = &c.ledger.Checkpoint, readout.Over(c.ledger.Store(), o.Dir, o.Files)
	c.state.Report.Run = plan.Run
	c.records, err = output.OpenLog(o.Dir, output.Records, c.state.Records)
	c.fail(err)
	c.warc, err = output.OpenLog(o.Dir, output.WARC, c.state.WARC)
	c.fail(err)
	if c.err == nil {
		now := time.Now()
		c.settings = s
		c.recover(now)
		c.apply(s, now)
	}
	if c.err != nil {
		return nil, errors.Join(c.err, c.Close())
	}
	return c, nil
}

func (c *Crawl) fail(err error) { c.err = cmp.Or(c.err, err) }

// Changed is signalled when the activity, the holds, the faults or the set of categories seen change.
func (c *Crawl) Changed() <-chan struct{} { return c.reporter.changed }

// Readout reads what the crawl has committed, from any goroutine, until Close.
func (c *Crawl) Readout() *readout.Run { return c.readout }

// Close releases the run. Run must have returned, if it was called.
func (c *Crawl) Close() error {
	var errs []error
	if c.err == nil {
		c.state.Life = nil
		errs = append(errs, c.ledger.Commit(), c.volume.dropBallast())
	}
	for _, log := range []*output.Log{c.records, c.warc} {
		if log != nil {
			errs = append(errs, log.Close())
		}
	}
	if c.inputs.client != nil {
		c.inputs.client.Close()
	}
	return errors.Join(append(errs, c.readout.Close(), c.ledger.Close())...)
}
