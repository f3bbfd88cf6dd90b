// Package ledger is the durable record of one run of one shard: every URL's state and attempts, the queues, and what
// is known of each host. Changes gather in one batch and become durable together at Commit.
package ledger

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"

	"github.com/cockroachdb/pebble/v2"
)

// Ledger writes a Store, for one goroutine. It reads its own uncommitted changes. After the first error nothing
// more is committed, so its methods return none: check Err.
type Ledger struct {
	View

	store   *Store
	batch   *pebble.Batch
	scratch bytes.Buffer
	// committed is the checkpoint as last written.
	committed []byte

	// taken holds the entries in flight, so that there is one copy of each.
	taken map[ID]*Entry
	ahead readAhead
	hosts hostCache
}

// Open opens or creates the ledger in a run's folder. Its caches take about the given number of bytes.
func Open(dir string, memory int64) (*Ledger, error) {
	store, err := createStore(dir, memory)
	if err != nil {
		return nil, err
	}
	l := &Ledger{store: store, batch: store.db.NewIndexedBatch(), taken: map[ID]*Entry{}, hosts: newHostCache(memory)}
	l.reader = l.batch
	l.readCheckpoint()
	if l.err != nil {
		return nil, l.Close()
	}
	if l.Checkpoint.Report.LedgerID == "" {
		l.Checkpoint.Report.LedgerID = rand.Text()
	}
	return l, nil
}

// Store gives other goroutines their views.
func (l *Ledger) Store() *Store { return l.store }

// Close drops what is not committed.
func (l *Ledger) Close() error { return errors.Join(l.View.Close(), l.store.Close()) }

// Uncommitted is the size of the changes since the last commit, in bytes.
func (l *Ledger) Uncommitted() int { return l.batch.Len() }

// Commit makes all changes durable, or none. It writes nothing if nothing has changed.
func (l *Ledger) Commit() error {
	l.closeFinder()
	l.flushHosts()
	checkpoint, err := json.Marshal(&l.Checkpoint)
	l.fail(err)
	if l.err != nil || l.batch.Empty() && bytes.Equal(checkpoint, l.committed) {
		return l.err
	}
	l.set([]byte{checkpointKey}, checkpoint)
	l.fail(l.batch.Commit(pebble.Sync))
	l.fail(l.batch.Close())
	l.batch = l.store.db.NewIndexedBatch()
	l.reader, l.committed = l.batch, checkpoint
	return l.err
}

func (l *Ledger) set(key, value []byte) { l.fail(l.batch.Set(key, value, nil)) }

func (l *Ledger) delete(key []byte) { l.fail(l.batch.Delete(key, nil)) }

// mark puts a key in an index, or takes it out.
func (l *Ledger) mark(key []byte, present bool) {
	if present {
		l.set(key, nil)
	} else {
		l.delete(key)
	}
}

func put[T any](l *Ledger, key []byte, value *T) {
	l.scratch.Reset()
	l.fail(encoding.MarshalToBuffer(value, &l.scratch))
	l.set(key, l.scratch.Bytes())
}
