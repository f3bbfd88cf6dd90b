package ledger

import (
	"encoding/binary"
	"slices"

	"crawloperator.dev/operator/internal/engine/store/keptpage"
)

// Pages keeps what spares a page another request: its links, and its body if that could not be parsed. The caller
// must save the entry after each change.
type Pages struct{ batch *batch }

// Keep stores an entry's page.
func (p Pages) Keep(e *Entry, page *keptpage.Page) {
	e.KeptBytes = int64(put(p.batch, idKey(bodyKey, e.ID), page))
}

// Drop frees an entry's page, if it has one.
func (p Pages) Drop(e *Entry) {
	if e.KeptBytes > 0 {
		p.batch.delete(idKey(bodyKey, e.ID))
		e.KeptBytes = 0
	}
}

// Page returns the page that is kept for an entry, or nil.
func (v *View) Page(e *Entry) *keptpage.Page { return load[keptpage.Page](v, idKey(bodyKey, e.ID)) }

// SetLinks stores the entries that a page links to, and sorts ids. A host's IDs lie close together, so each is written
// as its distance from the one before, mostly in a byte or two.
func (p Pages) SetLinks(e *Entry, ids []ID) {
	if len(ids) == 0 && e.HasLinks {
		p.batch.delete(idKey(linksKey, e.ID))
	}
	if e.HasLinks = true; len(ids) == 0 {
		return
	}
	slices.Sort(ids)
	p.batch.scratch.Reset()
	packed, last := p.batch.scratch.AvailableBuffer(), ID(0)
	for _, id := range ids {
		packed, last = binary.AppendUvarint(packed, uint64(id-last)), id
	}
	p.batch.set(idKey(linksKey, e.ID), packed)
}

// Links returns what SetLinks stored.
func (p Pages) Links(e *Entry) []ID {
	var ids []ID
	p.batch.get(idKey(linksKey, e.ID), func(packed []byte) {
		for last := ID(0); ; {
			distance, size := binary.Uvarint(packed)
			if size <= 0 {
				return
			}
			last, packed = last+ID(distance), packed[size:]
			ids = append(ids, last)
		}
	})
	return ids
}
