package ledger

import (
	"bytes"
)

// row is a further list row that repeats a request with other meta.
type row struct {
	Meta []byte `cbor:"1,keyasint,omitempty"`
	// Recorded is set once the results have the row's records.
	Recorded bool `cbor:"2,keyasint,omitempty"`
}

// AddRow notes that another row lists the entry's request, and reports whether its meta is new.
func (l *Ledger) AddRow(e *Entry, meta []byte) bool {
	if bytes.Equal(meta, e.Meta) {
		return false
	}
	key := rowKeyOf(e, meta)
	if e.MoreRows && l.get(key, func([]byte) {}) {
		return false
	}
	put(l, key, &row{Meta: meta})
	if !e.MoreRows {
		e.MoreRows = true
		l.Save(e)
	}
	return true
}

func rowKeyOf(e *Entry, meta []byte) []byte {
	digest := KeyOf("", "", meta)
	return append(idKey(rowKey, e.ID), digest[:]...)
}

// RowRecorded notes that the results have the records of one of the entry's further rows.
func (l *Ledger) RowRecorded(e *Entry, meta []byte) {
	put(l, rowKeyOf(e, meta), &row{Meta: meta, Recorded: true})
}

// Rows returns the meta of the entry's further rows: all of them, and those that have no records yet.
func (l *Ledger) Rows(e *Entry) (all, unrecorded [][]byte) {
	if !e.MoreRows {
		return nil, nil
	}
	prefix := idKey(rowKey, e.ID)
	for _, value := range l.scan(prefix, after(prefix)) {
		r := decode[row](&l.View, value)
		if all = append(all, r.Meta); !r.Recorded {
			unrecorded = append(unrecorded, r.Meta)
		}
	}
	return all, unrecorded
}

// DropRows forgets the entry's further rows that have no records yet.
func (l *Ledger) DropRows(e *Entry) {
	_, unrecorded := l.Rows(e)
	for _, meta := range unrecorded {
		l.delete(rowKeyOf(e, meta))
	}
}

// KeepLines keeps a page's record lines for rows that repeat its request later: until DropLines, or for good.
func (l *Ledger) KeepLines(e *Entry, lines []byte, forGood bool) {
	prefix := byte(linesKey)
	if forGood {
		prefix = lastingKey
	}
	l.set(idKey(prefix, e.ID), lines)
}

// Lines returns the record lines that were kept for an entry, or nil.
func (l *Ledger) Lines(e *Entry) []byte {
	var lines []byte
	keep := func(value []byte) { lines = bytes.Clone(value) }
	if !l.get(idKey(linesKey, e.ID), keep) {
		l.get(idKey(lastingKey, e.ID), keep)
	}
	return lines
}

// DropLines frees the lines that are not kept for good.
func (l *Ledger) DropLines() {
	from, to := []byte{linesKey}, after([]byte{linesKey})
	// A range deletion slows every read until it is compacted away, so none is written without need.
	for range l.scan(from, to) {
		l.fail(l.batch.DeleteRange(from, to, nil))
		return
	}
}
