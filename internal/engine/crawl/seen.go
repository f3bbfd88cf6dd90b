package crawl

import (
	"encoding/binary"

	"crawloperator.dev/operator/internal/engine/store/ledger"
)

// seenLinks remembers recent links, because most of a page's links were on the page before. It only saves asking
// the ledger, which knows exactly.
type seenLinks struct{ slots []seenLink }

type seenLink struct {
	key      ledger.Key
	depth    int32
	external bool
}

const seenLinkSlots = 1 << 16

// add reports whether the link is news: not seen lately, or seen only deeper or as an external link.
func (s *seenLinks) add(l *link, depth int) bool {
	if s.slots == nil {
		s.slots = make([]seenLink, seenLinkSlots)
	}
	slot := &s.slots[binary.BigEndian.Uint16(l.key[:])]
	if slot.key == l.key && (l.external || !slot.external && int(slot.depth) <= depth) {
		return false
	}
	*slot = seenLink{key: l.key, depth: int32(depth), external: l.external}
	return true
}

func (s *seenLinks) forget(key ledger.Key) {
	if s.slots != nil {
		s.slots[binary.BigEndian.Uint16(key[:])] = seenLink{}
	}
}
