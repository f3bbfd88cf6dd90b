package conn

import (
	"errors"
	"net"
	"sync/atomic"
	"time"
)

// trackedSocket is the socket under a connection. It knows what net/http does not tell: whether anything went out, and
// whether the peer ended the connection.
type trackedSocket struct {
	net.Conn
	// writes counts the writes that have put bytes on the network, and any that is under way.
	writes  atomic.Int64
	readErr atomic.Pointer[error]
	closing atomic.Bool
}

func (s *trackedSocket) Read(p []byte) (int, error) {
	n, err := s.Conn.Read(p)
	if err != nil && !errors.Is(err, net.ErrClosed) {
		s.readErr.CompareAndSwap(nil, new(err))
		s.closing.Store(true)
	}
	return n, err
}

func (s *trackedSocket) Write(p []byte) (int, error) {
	if s.closing.Load() {
		return 0, net.ErrClosed
	}
	s.writes.Add(1)
	n, err := s.Conn.Write(p)
	if n == 0 {
		s.writes.Add(-1)
	}
	return n, err
}

// SetWriteDeadline is called only by crypto/tls, just before its closing alert. That alert is held back, as it
// would look like a request that was sent.
func (s *trackedSocket) SetWriteDeadline(time.Time) error {
	s.closing.Store(true)
	return nil
}
