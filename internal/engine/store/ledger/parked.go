package ledger

import (
	"bytes"
	"encoding/binary"
	"time"
)

func (h *Host) parkedKey() []byte {
	return append(binary.BigEndian.AppendUint64([]byte{parkedKey}, uint64(h.Wake)), h.Name...)
}

// Park lists a host that is not active among those to wake, at the given time.
func (c *Hosts) Park(h *Host, wake time.Time) {
	c.Unpark(h)
	h.Wake = wake.UnixNano()
	key := h.parkedKey()
	c.batch.set(key, nil)
	c.markDirty(h)
	if bytes.Compare(key, c.cursor) < 0 {
		c.cursor = key
	}
	if c.first == nil || bytes.Compare(key, c.first) < 0 {
		c.first = key
	}
}

// Unpark takes a host off the list of those to wake.
func (c *Hosts) Unpark(h *Host) {
	if h.Wake == 0 {
		return
	}
	key := h.parkedKey()
	c.batch.delete(key)
	c.markDirty(h)
	h.Wake, c.known = 0, c.known && !bytes.Equal(key, c.first)
}

// NextWake is when the first parked host is due.
func (c *Hosts) NextWake() (time.Time, bool) {
	if !c.known {
		c.first, c.known = nil, true
		for key := range c.batch.scan(c.cursor, after([]byte{parkedKey})) {
			c.first = bytes.Clone(key)
			break
		}
	}
	if c.first == nil {
		return time.Time{}, false
	}
	return time.Unix(0, int64(binary.BigEndian.Uint64(c.first[1:]))), true
}

// NotDue names some of the parked hosts that are not yet due, the soonest first.
func (c *Hosts) NotDue(now time.Time, limit int) []string {
	var names []string
	for key := range c.batch.scan(idKey(parkedKey, ID(now.UnixNano())), after([]byte{parkedKey})) {
		if names = append(names, string(key[9:])); len(names) == limit {
			break
		}
	}
	return names
}

// Wake returns the first parked host if it is due. It stays on the list, so the next process finds it after a crash,
// but this one is not given it again until it is parked anew.
func (c *Hosts) Wake(now time.Time) *Host {
	if wake, ok := c.NextWake(); !ok || wake.After(now) {
		return nil
	}
	name := string(c.first[9:])
	c.cursor, c.known = append(bytes.Clone(c.first), 0), false
	return c.Get(name)
}
