package ledger

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"time"

	"crawloperator.dev/operator/internal/engine/frontier"
)

// Queue saves an entry and makes it wait in a host's Ready or Retry lane, wherever it was before.
func (l *Ledger) Queue(e *Entry, host string, lane frontier.Lane, due time.Time) {
	l.unqueue(e)
	e.Place = Place{Host: host, Lane: lane, Due: due.UnixNano()}
	h := l.Host(host)
	key := h.laneKey(e)
	l.set(key, nil)
	length, head := h.lane(lane)
	if *length++; *head == nil || bytes.Compare(key, *head) < 0 {
		h.setHead(lane, key)
	}
	l.Touch(h)
	l.Save(e)
}

// Take removes the first entry from a host's lane, or from the Fresh lane the one at spot, between 0 and 1.
// The entry is in flight until it is queued, finished or removed. Take returns nil only after an error.
func (l *Ledger) Take(h *Host, lane frontier.Lane, spot float64) *Entry {
	var e *Entry
	if lane == frontier.Fresh {
		e = l.fresh(h, spot)
	} else if _, head := h.lane(lane); *head != nil {
		e = l.Entry(lastID(*head))
	}
	if e == nil || e.Place.Lane != lane {
		l.fail(fmt.Errorf("lane %d of host %q does not hold what its count says", lane, h.Name))
		return nil
	}
	l.unqueue(e)
	l.taken[e.ID] = e
	return e
}

// Reclaim returns an entry that was in flight at a crash, as Take would. What is stored of it may still name the
// lane that it has left.
func (l *Ledger) Reclaim(id ID) *Entry {
	e := l.Entry(id)
	if e != nil {
		e.Place.Lane = 0
		l.taken[id] = e
	}
	return e
}

// fresh passes over the entries that have left the lane out of turn.
func (l *Ledger) fresh(h *Host, spot float64) *Entry {
	waiting := func(e *Entry) bool { return e != nil && e.Place.Lane == frontier.Fresh }
	for n := h.Head + uint32(spot*float64(h.Tail-h.Head-1)); n > h.Head && l.err == nil; n-- {
		if e := l.Entry(h.id(n)); waiting(e) {
			return e
		}
	}
	for h.Head < h.Tail && l.err == nil {
		e := l.nextFresh(h)
		if h.Head++; waiting(e) {
			return e
		}
	}
	return nil
}

func (l *Ledger) unqueue(e *Entry) {
	delete(l.taken, e.ID)
	lane := e.Place.Lane
	if lane == 0 {
		return
	}
	h := l.Host(e.Place.Host)
	l.Touch(h)
	if lane == frontier.Fresh {
		if h.Backlog.Fresh--; h.Backlog.Fresh == 0 {
			h.Head = h.Tail
		}
	} else {
		l.leaveLane(h, lane, h.laneKey(e))
	}
	e.Place.Lane, e.Place.Due = 0, 0
}

// leaveLane looks for the lane's new head from the old one on, and so never wades through deleted keys.
func (l *Ledger) leaveLane(h *Host, lane frontier.Lane, key []byte) {
	l.delete(key)
	length, head := h.lane(lane)
	if *length--; !bytes.Equal(key, *head) {
		return
	}
	h.setHead(lane, nil)
	if *length == 0 {
		return
	}
	for next := range l.scan(key, after(key[:lanePrefixLen])) {
		h.setHead(lane, bytes.Clone(next))
		return
	}
}

const lanePrefixLen = 6

func (h *Host) laneKey(e *Entry) []byte {
	key := binary.BigEndian.AppendUint32(append(make([]byte, 0, lanePrefixLen+16), laneKey), h.Number)
	key = binary.BigEndian.AppendUint64(append(key, byte(e.Place.Lane)), uint64(e.Place.Due))
	return binary.BigEndian.AppendUint64(key, uint64(e.ID))
}

func (h *Host) lane(lane frontier.Lane) (length *int64, head *[]byte) {
	if lane == frontier.Ready {
		return &h.Backlog.Ready, &h.ReadyHead
	}
	return &h.Backlog.Retries, &h.RetryHead
}

func (h *Host) setHead(lane frontier.Lane, key []byte) {
	_, head := h.lane(lane)
	*head = key
	if lane == frontier.Retry {
		h.Backlog.RetryDue = time.Time{}
		if key != nil {
			h.Backlog.RetryDue = time.Unix(0, int64(binary.BigEndian.Uint64(key[lanePrefixLen:])))
		}
	}
}
