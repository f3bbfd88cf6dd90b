package serve

import (
	"errors"
	"io"
	"sync"
	"time"
)

// A tunnel can go silent without closing. A server that is merely slow, as when few of many URLs match a filter,
// shows that it is there with a blank line between frames.
const (
	heartbeat = 10 * time.Second
	// StallTimeout is how long a client waits for any byte before it connects again.
	StallTimeout = 45 * time.Second
)

// ErrStalled ends a try that had no answer for that long.
var ErrStalled = errors.New("the connection went silent")

// beating calls beat at every heartbeat, under mu, until stop returns.
func beating(mu *sync.Mutex, beat func()) (stop func()) {
	done := make(chan struct{})
	var beats sync.WaitGroup
	beats.Go(func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(heartbeat):
				mu.Lock()
				beat()
				mu.Unlock()
			}
		}
	})
	return func() {
		close(done)
		beats.Wait()
	}
}

// watched closes a connection on which a read or write stalls. Time between calls, as under a pager, does not count.
type watched struct{ conn io.ReadWriteCloser }

func (w watched) Read(p []byte) (int, error)  { return w.watch(w.conn.Read, p) }
func (w watched) Write(p []byte) (int, error) { return w.watch(w.conn.Write, p) }

func (w watched) watch(move func([]byte) (int, error), p []byte) (int, error) {
	timer := time.AfterFunc(StallTimeout, func() { _ = w.conn.Close() })
	n, err := move(p)
	if !timer.Stop() {
		err = ErrStalled
	}
	return n, err
}
