package crawl

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"crawloperator.dev/operator/internal/engine/failure"
	"crawloperator.dev/operator/internal/engine/store/ledger"
)

const (
	// maxCrashes is how often the process must die with a request alone in flight before the request is blamed.
	// Fewer could be bad luck; more would use up the manager's patience.
	maxCrashes = 3
	// isolateFor bounds the time in which requests go singly.
	isolateFor = 30 * time.Second
	// waryFor is the time after a crash in which commits come often, to get close to a page that may have caused it.
	waryFor = 5 * time.Second
)

// isolation finds a page that kills the fetcher, by sending requests singly with the intent on disk.
type isolation struct {
	// left counts the requests still to send singly.
	left  int
	until time.Time
	// suspect was alone in flight at the last crash. If it comes back, it was not the cause.
	suspect ledger.ID

	waryUntil   time.Time
	uncommitted int
}

func (i *isolation) active(now time.Time) bool { return i.left > 0 && now.Before(i.until) }

func (i *isolation) settled(t *task) {
	i.uncommitted++
	i.left = max(i.left-1, 0)
	if t.entry != nil && t.entry.ID == i.suspect && t.kind != robotsTask {
		i.left = 0
	}
}

func (i *isolation) wantsCommit(now time.Time, concurrency int) bool {
	return i.uncommitted >= concurrency && now.Before(i.waryUntil)
}

// recover deals with what the last process left in flight, if it crashed.
func (c *Crawl) recover(now time.Time) {
	last := c.state.Life
	c.state.Life = &ledger.Life{}
	if last == nil {
		return
	}
	isolate := !last.Progressed
	for _, flight := range last.Flights {
		e := c.ledger.Reclaim(flight.ID)
		if e == nil {
			continue
		}
		if flight.Isolated {
			e.Crashes++
		}
		switch {
		case flight.Unrepeatable:
			c.outcomeUnknown(e, now)
		case e.Crashes >= maxCrashes:
			isolate = false
			c.deadLetter(e, permanent(failure.FetcherCrashed, fmt.Sprintf(
				"the fetcher died %d times with only this request in flight; a higher memory limit may help", e.Crashes)), now)
		default:
			if flight.Isolated {
				isolate, c.isolation.suspect = true, e.ID
			}
			c.putBack(e, now)
		}
	}
	c.isolation.waryUntil = now.Add(waryFor)
	if isolate {
		c.isolation.left, c.isolation.until = 2*int(c.settings.Concurrency), now.Add(isolateFor)
	}
	c.options.Logger.Info("resuming after a crash", "inFlight", len(last.Flights), "singly", isolate)
}

// noteFlights tells the next process what is in flight at this commit.
func (c *Crawl) noteFlights() {
	flights := c.state.Life.Flights[:0]
	for t := range c.workers.flights {
		if t.entry != nil && c.ledger.InFlight(t.entry) {
			flights = append(flights, ledger.Flight{ID: t.entry.ID, Unrepeatable: t.unrepeatable, Isolated: t.isolated})
		}
	}
	slices.SortFunc(flights, func(a, b ledger.Flight) int { return cmp.Compare(a.ID, b.ID) })
	c.state.Life.Flights, c.isolation.uncommitted = flights, 0
}
