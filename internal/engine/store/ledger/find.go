package ledger

import "github.com/cockroachdb/pebble/v2"

// Find returns the entry for a request. Redirected is set if that entry is for another request, which ended there.
//
// Most keys that it is asked for are new. Pebble's Get passes over the Bloom filters of the last level, where most of
// a large ledger lies, and would read a block for each.
func (v *View) Find(key Key) (id ID, redirected, ok bool) {
	options := pebble.IterOptions{UseL6Filters: true}
	if v.finder != nil {
		// This shows it the batch's latest writes.
		v.finder.SetOptions(&options)
	} else {
		var err error
		v.finder, err = v.reader.NewIter(&options)
		v.fail(err)
	}
	if v.err != nil {
		return 0, false, false
	}
	if !v.finder.SeekPrefixGE(seenKeyOf(key)) {
		v.fail(v.finder.Error())
		return 0, false, false
	}
	value := v.finder.Value()
	return lastID(value[:8]), len(value) > 8, true
}

func (v *View) closeFinder() {
	if v.finder != nil {
		v.fail(v.finder.Close())
		v.finder = nil
	}
}
