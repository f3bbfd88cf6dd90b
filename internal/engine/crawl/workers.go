package crawl

import (
	"context"
	"time"

	"crawloperator.dev/operator/internal/engine/attempt"
	"crawloperator.dev/operator/internal/engine/schedule"
	"crawloperator.dev/operator/internal/engine/web/fetch/conn"
)

// flight is a turn that has not been settled.
type flight struct {
	*schedule.Turn

	// isolated is set if no other request may be in flight beside it.
	isolated bool
	wait     responseWait
	// outcome is set by the worker, before it sends the flight back.
	outcome attempt.Outcome
}

// sourceRow is a row on its way to the loop, or with last set the end of its source's flight.
type sourceRow struct {
	attempt.Row

	from *flight
	last bool
}

// workers runs jobs. Its goroutines are kept for the next job, since net/http grows each new one's stack.
type workers struct {
	flights map[*flight]struct{}
	// sources has the flights that read a source.
	sources map[*flight]context.CancelFunc
	slots   slots

	done chan *flight
	// rows carries the sources' rows, and then their flights, so that the two keep their order.
	rows chan sourceRow

	idle   chan assignment
	parent context.Context
	ctx    context.Context
	cancel context.CancelFunc
}

type assignment struct {
	ctx    context.Context
	job    attempt.Job
	env    *attempt.Env
	flight *flight
}

func newWorkers() *workers {
	// rowBuffer is small because a row may be a megabyte long.
	const rowBuffer, doneBuffer = 32, 256
	return &workers{
		flights: map[*flight]struct{}{}, sources: map[*flight]context.CancelFunc{},
		done: make(chan *flight, doneBuffer), rows: make(chan sourceRow, rowBuffer), idle: make(chan assignment),
	}
}

func (w *workers) begin(ctx context.Context) {
	w.parent = ctx
	w.ctx, w.cancel = context.WithCancel(ctx)
}

func (w *workers) end() {
	w.cancel()
	close(w.idle)
}

// abort interrupts every job that is running.
func (w *workers) abort() {
	w.cancel()
	w.begin(w.parent)
}

// interruptSources stops the reading of sources, which may take long and can be taken up again.
func (w *workers) interruptSources() {
	for _, cancel := range w.sources {
		cancel()
	}
}

// add counts a turn as in flight. Then launch or remove must follow.
func (w *workers) add(t *schedule.Turn, isolated bool) *flight {
	f := &flight{Turn: t, isolated: isolated}
	w.flights[f] = struct{}{}
	return f
}

func (w *workers) launch(f *flight) {
	a := assignment{ctx: w.ctx, job: f.Job, env: f.Env, flight: f}
	if source, ok := f.Job.(*attempt.Source); ok {
		a.ctx, w.sources[f] = context.WithCancel(w.ctx)
		source.Emit = func(row *attempt.Row) { w.rows <- sourceRow{Row: *row, from: f} }
	} else if f.Entry == nil || f.FetchesEntry() {
		w.slots.sent(&f.wait, time.Now())
		a.ctx = conn.OnResponse(a.ctx, func() { w.slots.answered(&f.wait, time.Now()) })
	}
	select {
	case w.idle <- a:
	default:
		go w.work(a)
	}
}

func (w *workers) work(a assignment) {
	for ok := true; ok; a, ok = <-w.idle {
		a.flight.outcome = a.job.Run(a.ctx, a.env)
		if _, isSource := a.job.(*attempt.Source); isSource {
			w.rows <- sourceRow{from: a.flight, last: true}
		} else {
			w.done <- a.flight
		}
	}
}

func (w *workers) remove(f *flight) {
	delete(w.flights, f)
	w.slots.ended(&f.wait)
	if cancel, ok := w.sources[f]; ok {
		cancel()
		delete(w.sources, f)
	}
}
