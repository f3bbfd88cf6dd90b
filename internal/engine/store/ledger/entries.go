package ledger

import (
	"encoding/binary"

	"crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/engine/frontier"
)

// Entry returns an entry, or nil. For one in flight it returns the copy that Take gave out.
func (l *Ledger) Entry(id ID) *Entry {
	if e, ok := l.taken[id]; ok {
		return e
	}
	return l.View.Entry(id)
}

// InFlight reports whether an entry has been taken and neither queued nor finished since.
func (l *Ledger) InFlight(e *Entry) bool { return l.taken[e.ID] != nil }

// Add records a request that Find does not know, as the last of its host's URLs. Unless it is already finished, it
// waits among the fresh ones.
func (l *Ledger) Add(e *Entry, key Key, host string) {
	h := l.Host(host)
	e.ID, e.Place = h.id(h.Tail), Place{Host: host}
	h.Tail++
	if !e.Finished() {
		e.Place.Lane = frontier.Fresh
		h.Backlog.Fresh++
	}
	l.Touch(h)
	l.setSeen(key, e.ID)
	l.Save(e)
}

// AddSource numbers a list or sitemap that Find does not know. The caller must queue it.
func (l *Ledger) AddSource(e *Entry) {
	l.Checkpoint.LastSource++
	e.ID = l.Checkpoint.LastSource
	l.setSeen(e.Key(), e.ID)
}

// Redirected notes that an entry's redirects ended at another request, which therefore need not be fetched.
func (l *Ledger) Redirected(e *Entry, to Key) { l.setSeen(to, e.ID, 1) }

func (l *Ledger) setSeen(key Key, id ID, redirected ...byte) {
	var value [9]byte
	l.set(seenKeyOf(key), append(binary.BigEndian.AppendUint64(value[:0], uint64(id)), redirected...))
}

// Save stores an entry where it stands.
func (l *Ledger) Save(e *Entry) {
	l.ahead.take(e.ID)
	l.recount(e, e.tally())
	put(l, idKey(entryKey, e.ID), e)
}

// Finish gives an entry its outcome.
func (l *Ledger) Finish(e *Entry, state v1alpha1.URLState, cause frontier.Cause) {
	l.unqueue(e)
	e.State, e.Cause = state, cause
	l.Save(e)
}

// Remove forgets an entry.
func (l *Ledger) Remove(e *Entry) {
	l.unqueue(e)
	l.DropRows(e)
	l.DropPage(e)
	l.ahead.take(e.ID)
	l.recount(e, tally{})
	l.delete(seenKeyOf(e.Key()))
	l.delete(idKey(entryKey, e.ID))
}
