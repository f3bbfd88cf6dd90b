package intake

import (
	"time"

	"crawloperator.dev/operator/internal/engine/admit"
	"crawloperator.dev/operator/internal/engine/store/ledger"
)

// A step ends after this many entries, or this many bytes of changes, so that the loop can look at its channels.
const (
	stepSize  = 64
	stepBytes = 1 << 20
)

// Review goes back to pages that are done: those whose provenance has changed, and those that were deferred.
type Review struct {
	door     *door
	links    *links
	chains   *chains
	recorder *recorder

	// passes are under way over the deferred entries, and next has those that the first pass has reached.
	passes []*ledger.DeferredCursor
	next   []ledger.ID
	// sources is set while the sources are read, and keptLines until the rows that came late have their records.
	sources, keptLines bool
}

func newReview(d *door, l *links, c *chains, rec *recorder) *Review {
	r := &Review{door: d, links: l, chains: c, recorder: rec, sources: true}
	// The last process may have died in a pass.
	r.passOverAll()
	return r
}

func (r *Review) passOverAll() {
	if r.door.ledger.Checkpoint.Deferred > 0 {
		r.passes = append(r.passes[:0], ledger.AllDeferred())
	}
}

// Busy reports whether Step has more to do.
func (r *Review) Busy() bool { return len(r.door.changed)+len(r.next)+len(r.passes) > 0 }

// Step reviews some entries. Idle says that all of the crawl's unfinished work is waiting out a long delay.
func (r *Review) Step(now time.Time, idle bool) {
	l, u := r.door.ledger, r.door.unsettled
	if becameIdle := u.setIdle(idle); becameIdle || r.sources && !u.sources() {
		r.passOverAll()
	}
	r.keptLines, r.sources = r.keptLines || r.sources, u.sources()

	for n, limit := 0, l.Uncommitted()+stepBytes; n < stepSize && r.Busy() && l.Uncommitted() < limit && !r.recorder.volume.Full(); n++ {
		switch d := r.door; {
		case len(d.changed) > 0:
			id := d.changed[0]
			d.changed = d.changed[1:]
			r.review(id, now)
		case len(r.next) > 0:
			r.review(r.next[0], now)
			r.next = r.next[1:]
		default:
			if r.next = l.Sites.NextDeferred(r.passes[0], stepSize); len(r.next) < stepSize {
				r.passes = r.passes[1:]
			}
		}
	}
	for _, site := range l.Sites.TakeSettled() {
		r.passes = append(r.passes, ledger.DeferredOf(site))
	}
	if r.keptLines && l.Checkpoint.OpenSources == 0 && !r.Busy() {
		l.Rows.DropLines()
		r.keptLines = false
	}
}

// review brings an entry's successors and records in line with its provenance.
func (r *Review) review(id ledger.ID, now time.Time) {
	l := r.door.ledger
	e := l.Entry(id)
	if e == nil || e.Omission != admit.NotOmitted {
		return
	}
	l.Pin(e)
	defer l.Unpin()
	changed, results := e.Changed, e.Results
	e.Changed, e.Deferred = false, false
	if changed {
		r.links.reoffer(e, now)
	}
	r.chains.passOn(e, now)
	if r.recorder.catchUp(e) {
		r.door.queue.Reopen(e, now)
	} else if changed || e.Results != results {
		l.Save(e)
	}
}
