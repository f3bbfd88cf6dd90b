package crawl

import (
	"context"
)

// rowBuffer is small because a row may be a megabyte long.
const rowBuffer = 32

// workers runs tasks. Its goroutines are kept for the next task, since net/http grows each new one's stack.
type workers struct {
	// flights has every task that has not been settled, and sources those that read a source.
	flights map[*task]struct{}
	sources map[*task]context.CancelFunc
	// unsynced tasks wait for the next commit.
	unsynced []*task

	done chan *task
	// rows carries the sources' rows, and then their tasks, so that the two keep their order.
	rows chan listedRow

	idle   chan job
	parent context.Context
	ctx    context.Context
	cancel context.CancelFunc
}

type job struct {
	ctx  context.Context
	task *task
}

func newWorkers() workers {
	return workers{
		flights: map[*task]struct{}{}, sources: map[*task]context.CancelFunc{},
		done: make(chan *task, stepSize), rows: make(chan listedRow, rowBuffer), idle: make(chan job),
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

// abort interrupts every task in flight.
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

func (w *workers) add(t *task) {
	w.flights[t] = struct{}{}
	if t.unrepeatable || t.isolated {
		w.unsynced = append(w.unsynced, t)
	} else {
		w.launch(t)
	}
}

// launchSynced sends the tasks that were waiting for a commit, or forgets them if that failed.
func (w *workers) launchSynced(committed bool) {
	for _, t := range w.unsynced {
		if committed {
			w.launch(t)
		} else {
			delete(w.flights, t)
		}
	}
	w.unsynced = nil
}

func (w *workers) launch(t *task) {
	j := job{ctx: w.ctx, task: t}
	if t.kind == sourceTask {
		j.ctx, w.sources[t] = context.WithCancel(w.ctx)
		t.source.rows = w.rows
	}
	select {
	case w.idle <- j:
	default:
		go w.work(j)
	}
}

func (w *workers) work(j job) {
	for ok := true; ok; j, ok = <-w.idle {
		j.task.run(j.ctx)
		if j.task.kind == sourceTask {
			w.rows <- listedRow{task: j.task, last: true}
		} else {
			w.done <- j.task
		}
	}
}

func (w *workers) remove(t *task) {
	delete(w.flights, t)
	if cancel, ok := w.sources[t]; ok {
		cancel()
		delete(w.sources, t)
	}
}
