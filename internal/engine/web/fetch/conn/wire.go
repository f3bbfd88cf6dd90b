package conn

import (
	"errors"
	"net"
	"sync/atomic"
	"time"
)

// wire is the socket under a connection. It knows what net/http does not tell: whether anything went out, and
// whether the peer ended the connection.
type wire struct {
	net.Conn
	// writes never counts fewer than have put bytes on the network.
	writes  atomic.Int64
	readErr atomic.Pointer[error]
	ending  atomic.Bool
}

func (w *wire) Read(p []byte) (int, error) {
	n, err := w.Conn.Read(p)
	if err != nil && !errors.Is(err, net.ErrClosed) {
		w.readErr.CompareAndSwap(nil, new(err))
		w.ending.Store(true)
	}
	return n, err
}

func (w *wire) Write(p []byte) (int, error) {
	if w.ending.Load() {
		return 0, net.ErrClosed
	}
	w.writes.Add(1)
	n, err := w.Conn.Write(p)
	if n == 0 {
		w.writes.Add(-1)
	}
	return n, err
}

// SetWriteDeadline is called only by crypto/tls, just before its closing alert. That alert is held back, as it
// would look like a request that was sent.
func (w *wire) SetWriteDeadline(time.Time) error {
	w.ending.Store(true)
	return nil
}
