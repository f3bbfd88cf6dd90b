package ledger

import (
	"encoding/json"
	"errors"
	"fmt"
	"iter"

	"github.com/cockroachdb/pebble/v2"
	"github.com/fxamacker/cbor/v2"
)

// Sites and lists put any bytes into strings, and a ledger must read back whatever it wrote.
var (
	encoding = must(cbor.EncOptions{Time: cbor.TimeRFC3339NanoUTC}.UserBufferEncMode())
	decoding = must(cbor.DecOptions{UTF8: cbor.UTF8DecodeInvalid, MaxArrayElements: 1 << 30, MaxMapPairs: 1 << 30}.DecMode())
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// View reads a ledger. After the first error its methods find nothing, and Err returns that error.
type View struct {
	Checkpoint Checkpoint

	reader pebble.Reader
	// finder serves Find, once that is called.
	finder *pebble.Iterator
	err    error
}

// View returns the ledger as of its last commit. One goroutine may use it, while another writes.
func (s *Store) View() *View {
	v := &View{reader: s.db.NewSnapshot()}
	v.readCheckpoint()
	return v
}

// Close ends a view and returns its error, if any.
func (v *View) Close() error {
	v.closeFinder()
	return errors.Join(v.err, v.reader.Close())
}

// Err is the first error in reading or writing.
func (v *View) Err() error { return v.err }

func (v *View) fail(err error) {
	if v.err == nil && err != nil {
		v.err = fmt.Errorf("ledger: %w", err)
	}
}

func (v *View) readCheckpoint() {
	v.get([]byte{checkpointKey}, func(value []byte) { v.fail(json.Unmarshal(value, &v.Checkpoint)) })
}

// get calls read with a key's value, which is valid only during the call, and reports whether there is one.
func (v *View) get(key []byte, read func(value []byte)) bool {
	value, closer, err := v.reader.Get(key)
	if err != nil {
		if !errors.Is(err, pebble.ErrNotFound) {
			v.fail(err)
		}
		return false
	}
	read(value)
	v.fail(closer.Close())
	return v.err == nil
}

func load[T any](v *View, key []byte) *T {
	var out *T
	if !v.get(key, func(value []byte) { out = decode[T](v, value) }) {
		return nil
	}
	return out
}

func decode[T any](v *View, value []byte) *T {
	out := new(T)
	v.fail(decoding.Unmarshal(value, out))
	return out
}

// scan yields the keys and values in [from, to), each valid until the next.
func (v *View) scan(from, to []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		it, err := v.reader.NewIter(&pebble.IterOptions{LowerBound: from, UpperBound: to})
		if err != nil {
			v.fail(err)
			return
		}
		for ok := it.First(); ok && v.err == nil && yield(it.Key(), it.Value()); {
			ok = it.Next()
		}
		v.fail(it.Close())
	}
}

// Entry returns an entry, or nil.
func (v *View) Entry(id ID) *Entry {
	e := load[Entry](v, idKey(entryKey, id))
	if e != nil {
		e.loaded(id)
	}
	return e
}

func (e *Entry) loaded(id ID) *Entry {
	e.ID = id
	e.counted = e.tally()
	return e
}

// Entries yields a class's entries in order, from the given one on.
func (v *View) Entries(class Class, from ID) iter.Seq[*Entry] {
	if class == All {
		return v.entries(idKey(entryKey, from), after([]byte{entryKey}))
	}
	return func(yield func(*Entry) bool) {
		for key := range v.scan(classKeyOf(class, from), []byte{classKey, byte(class) + 1}) {
			if e := v.Entry(lastID(key)); e != nil && !yield(e) {
				return
			}
		}
	}
}

// URLs is Entries without the sources.
func (v *View) URLs(class Class, from ID) iter.Seq[*Entry] {
	return v.Entries(class, max(from, firstURL))
}

// Sources yields the lists and sitemaps.
func (v *View) Sources() iter.Seq[*Entry] {
	return v.entries(idKey(entryKey, 0), idKey(entryKey, firstURL))
}

// HostURLs yields one host's URLs in order, from the given one on.
func (v *View) HostURLs(name string, from ID) iter.Seq[*Entry] {
	h := v.StoredHost(name)
	if h == nil {
		return func(func(*Entry) bool) {}
	}
	end := h.id(h.Tail)
	return v.entries(idKey(entryKey, min(max(from, h.id(0)), end)), idKey(entryKey, end))
}

func (v *View) entries(from, to []byte) iter.Seq[*Entry] {
	return func(yield func(*Entry) bool) {
		for key, value := range v.scan(from, to) {
			if e := decode[Entry](v, value).loaded(lastID(key)); v.err != nil || !yield(e) {
				return
			}
		}
	}
}

// StoredHost returns a copy of a host's record, or nil.
func (v *View) StoredHost(name string) *Host {
	h := load[Host](v, nameKey(hostKey, name))
	if h != nil {
		h.Name = name
		h.counted = h.tally()
	}
	return h
}

// TroubledHosts yields the hosts that are limiting us, are behind an open breaker or were given up on.
func (v *View) TroubledHosts() iter.Seq[*Host] {
	return func(yield func(*Host) bool) {
		for key := range v.scan([]byte{troubleKey}, after([]byte{troubleKey})) {
			if h := v.StoredHost(string(key[1:])); h != nil && !yield(h) {
				return
			}
		}
	}
}
