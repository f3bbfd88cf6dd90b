package local

import (
	"context"
	"errors"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync"

	"github.com/gofrs/flock"

	"crawloperator.dev/operator/internal/engine/serve"
	"crawloperator.dev/operator/internal/engine/web/fetch"
)

// maxSocketPath is the shortest limit of any system: macOS's 104 bytes, less the closing zero.
const maxSocketPath = 103

// A volumeServer is in the one process that has the folder's ledgers open. It serves them to every other process.
type volumeServer struct {
	volume *serve.Volume
	http   *http.Server
	close  func()
}

// serve starts the folder's server, which releases the lock when it closes.
func (f Folder) serve(lock *flock.Flock, files fetch.Files) *volumeServer {
	volume := serve.NewVolume(string(f), files)
	server := serve.NewServer(volume)
	_ = os.Remove(f.path(socketFile)) // Left by a process that was killed.
	// Some file systems have no sockets. Other processes then wait for this one to end.
	if listener, err := withSocketPath(f, listen); err == nil {
		go func() { _ = server.Serve(listener) }()
	}
	return &volumeServer{volume: volume, http: server, close: sync.OnceFunc(func() {
		_ = server.Close()
		volume.Close()
		_ = os.Remove(f.path(socketFile))
		_ = lock.Close()
	})}
}

func listen(path string) (net.Listener, error) {
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: path})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false) // By then the path may lead nowhere, or to the next server's socket.
	return listener, nil
}

func (f Folder) dialServer(ctx context.Context) (net.Conn, error) {
	return withSocketPath(f, func(path string) (net.Conn, error) { return new(net.Dialer).DialContext(ctx, "unix", path) })
}

// withSocketPath gives use a path of the folder's socket, through a temporary link if the real one is too long.
func withSocketPath[T any](f Folder, use func(path string) (T, error)) (none T, err error) {
	dir, err := filepath.Abs(string(f))
	if err != nil {
		return none, err
	}
	if path := filepath.Join(dir, socketFile); len(path) <= maxSocketPath {
		return use(path)
	}
	base := os.TempDir()
	if len(base) > maxSocketPath/2 {
		base = "/tmp"
	}
	links, err := os.MkdirTemp(base, "crawl")
	if err != nil {
		return none, err
	}
	defer os.Remove(links)
	link := filepath.Join(links, "d")
	if err := os.Symlink(dir, link); err != nil {
		return none, err
	}
	defer os.Remove(link)
	return use(filepath.Join(link, socketFile))
}

// connect returns this process's own connection to the server, which ends with it.
func (s *volumeServer) connect() net.Conn {
	ours, theirs := net.Pipe()
	go func() { _ = s.http.Serve(&oneConn{conn: theirs, addr: theirs.LocalAddr()}) }()
	return serverConn{ours, s}
}

type serverConn struct {
	net.Conn

	server *volumeServer
}

func (c serverConn) Close() error {
	defer c.server.close()
	return c.Conn.Close()
}

// oneConn is a listener with a single connection.
type oneConn struct {
	conn net.Conn
	addr net.Addr
}

func (l *oneConn) Accept() (conn net.Conn, err error) {
	if conn, l.conn = l.conn, nil; conn == nil {
		return nil, errors.New("no more connections")
	}
	return conn, nil
}

func (l *oneConn) Close() error   { return nil }
func (l *oneConn) Addr() net.Addr { return l.addr }
