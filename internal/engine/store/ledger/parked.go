package ledger

import (
	"bytes"
	"encoding/binary"
	"time"
)

func (h *Host) parkedKey() []byte {
	return append(binary.BigEndian.AppendUint64([]byte{parkedKey}, uint64(h.Wake)), h.Name...)
}

// Park lists a host that is not admitted among those to wake, at the given time.
func (l *Ledger) Park(h *Host, wake time.Time) {
	l.Unpark(h)
	h.Wake = wake.UnixNano()
	key, c := h.parkedKey(), &l.hosts
	l.set(key, nil)
	l.markDirty(h)
	if bytes.Compare(key, c.cursor) < 0 {
		c.cursor = key
	}
	if c.first == nil || bytes.Compare(key, c.first) < 0 {
		c.first = key
	}
}

// Unpark takes a host off the list of those to wake.
func (l *Ledger) Unpark(h *Host) {
	if h.Wake == 0 {
		return
	}
	key := h.parkedKey()
	l.delete(key)
	l.markDirty(h)
	h.Wake, l.hosts.known = 0, l.hosts.known && !bytes.Equal(key, l.hosts.first)
}

// NextWake is when the first parked host is due.
func (l *Ledger) NextWake() (time.Time, bool) {
	c := &l.hosts
	if !c.known {
		c.first, c.known = nil, true
		for key := range l.scan(c.cursor, after([]byte{parkedKey})) {
			c.first = bytes.Clone(key)
			break
		}
	}
	if c.first == nil {
		return time.Time{}, false
	}
	return time.Unix(0, int64(binary.BigEndian.Uint64(c.first[1:]))), true
}

// Sleepers names some of the parked hosts that are not yet due, the soonest first.
func (l *Ledger) Sleepers(now time.Time, limit int) []string {
	var names []string
	for key := range l.scan(idKey(parkedKey, ID(now.UnixNano())), after([]byte{parkedKey})) {
		if names = append(names, string(key[9:])); len(names) == limit {
			break
		}
	}
	return names
}

// Wake returns the first parked host if it is due. It stays on the list, so the next process finds it after a crash,
// but this one is not given it again until it is parked anew.
func (l *Ledger) Wake(now time.Time) *Host {
	if wake, ok := l.NextWake(); !ok || wake.After(now) {
		return nil
	}
	c := &l.hosts
	name := string(c.first[9:])
	c.cursor, c.known = append(bytes.Clone(c.first), 0), false
	return l.Host(name)
}
