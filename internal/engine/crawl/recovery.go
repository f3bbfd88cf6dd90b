package crawl

import (
	"cmp"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"crawloperator.dev/operator/internal/engine/attempt"
	"crawloperator.dev/operator/internal/engine/failure"
	"crawloperator.dev/operator/internal/engine/schedule"
	"crawloperator.dev/operator/internal/engine/settle"
	"crawloperator.dev/operator/internal/engine/store/ledger"
)

const (
	// maxCrashes is how often the process must die with a request alone in flight before the request is blamed.
	// Fewer could be bad luck; with more, the manager would give up on the shard first.
	maxCrashes = 3
	// isolateFor bounds the time in which requests go singly.
	isolateFor = 30 * time.Second
	// commitOftenFor is the time after a crash in which commits come often, to get close to a page that may have caused it.
	commitOftenFor = 5 * time.Second
)

// isolation finds a page that kills the fetcher, by sending requests singly, each after a commit that names it.
type isolation struct {
	// left counts the requests still to send singly.
	left  int
	until time.Time
	// suspect was alone in flight at the last crash. If it comes back, it was not the cause.
	suspect ledger.ID

	// Before commitOftenUntil, a commit follows each commitAfter outcomes.
	commitOftenUntil         time.Time
	commitAfter, uncommitted int
}

func (i *isolation) active(now time.Time) bool { return i.left > 0 && now.Before(i.until) }

func (i *isolation) settled(f *flight) {
	i.uncommitted++
	i.left = max(i.left-1, 0)
	if _, robots := f.Job.(*attempt.Robots); f.Entry != nil && f.Entry.ID == i.suspect && !robots {
		i.left = 0
	}
}

func (i *isolation) wantsCommit(now time.Time) bool {
	return i.uncommitted >= i.commitAfter && now.Before(i.commitOftenUntil)
}

// noteFlights tells the next process what is in flight at this commit.
func (i *isolation) noteFlights(l *ledger.Ledger, flights map[*flight]struct{}) {
	process := l.Checkpoint.Process
	process.Flights, i.uncommitted = process.Flights[:0], 0
	for f := range flights {
		if f.Entry != nil && l.InFlight(f.Entry) {
			process.Flights = append(process.Flights, ledger.Flight{ID: f.Entry.ID, Unrepeatable: f.Unrepeatable, Isolated: f.isolated})
		}
	}
	slices.SortFunc(process.Flights, func(a, b ledger.Flight) int { return cmp.Compare(a.ID, b.ID) })
}

// recoverFlights deals with what the last process left in flight, if it crashed.
func recoverFlights(l *ledger.Ledger, queue *schedule.Queue, failures *settle.Failures, concurrency int, log *slog.Logger, now time.Time) isolation {
	last := l.Checkpoint.Process
	// The dead letters made here are no progress.
	defer func() { l.Checkpoint.Process = &ledger.Process{} }()
	if last == nil {
		return isolation{}
	}
	i, isolate := isolation{commitOftenUntil: now.Add(commitOftenFor), commitAfter: concurrency}, !last.Progressed
	for _, flight := range last.Flights {
		e := l.Reclaim(flight.ID)
		if e == nil {
			continue
		}
		if flight.Isolated {
			e.Crashes++
		}
		switch {
		case flight.Unrepeatable:
			failures.OutcomeUnknown(e, now)
		case e.Crashes >= maxCrashes:
			isolate = false
			failures.DeadLetter(e, failure.PermanentCause(failure.FetcherCrashed, fmt.Sprintf(
				"the fetcher died %d times with only this request in flight; a higher memory limit may help", e.Crashes)), now)
		default:
			if flight.Isolated {
				isolate, i.suspect = true, e.ID
			}
			queue.PutBack(e, now)
		}
	}
	if isolate {
		i.left, i.until = 2*concurrency, now.Add(isolateFor)
	}
	log.Info("resuming after a crash", "inFlight", len(last.Flights), "singly", isolate)
	return i
}
