package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"crawloperator.dev/operator/test/certificate"
	"crawloperator.dev/operator/test/site"
)

const broadLatency = 50 * time.Millisecond

// hostKind is how a host of the broad list behaves.
type hostKind int

const (
	answers hostKind = iota
	refuses
	hangs
	untrusted
	hostKinds
)

// kindOf makes every fifth host a bad one, of each kind in turn.
func kindOf(host int) hostKind {
	if host%5 != 4 {
		return answers
	}
	return refuses + hostKind(host/5)%(hostKinds-refuses)
}

// broadWeb plays any number of hosts on loopback addresses. The port decides how a host behaves.
type broadWeb struct {
	ports   [hostKinds]int
	closers []func() error
	page    product

	mu sync.Mutex
	// missing counts the good hosts that have not served their page. allServed is closed when none is left.
	missing     int
	served      map[string]bool
	allServed   chan struct{}
	first, last time.Time
}

func startBroadWeb(ctx context.Context, goodHosts int) (*broadWeb, error) {
	w := &broadWeb{page: newProduct(0), missing: goodHosts, served: map[string]bool{}, allServed: make(chan struct{})}
	pair, err := untrustedCertificate()
	if err != nil {
		return nil, err
	}
	hang := func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
	err = errors.Join(w.listen(ctx, answers, w.answer, nil), w.listen(ctx, hangs, hang, nil),
		w.listen(ctx, untrusted, http.NotFound, &tls.Config{Certificates: []tls.Certificate{pair}}), w.reserveClosedPort())
	if err != nil {
		w.close()
		return nil, err
	}
	return w, nil
}

func untrustedCertificate() (tls.Certificate, error) {
	cert, key, err := certificate.SelfSigned(net.IPv4(127, 0, 0, 1), false)
	if err != nil {
		return tls.Certificate{}, err
	}
	return tls.X509KeyPair(cert, key)
}

// listen serves every address of the loopback device with one socket, since one for each host would be too many.
func (w *broadWeb) listen(ctx context.Context, kind hostKind, handler http.HandlerFunc, secure *tls.Config) error {
	config := net.ListenConfig{Control: func(_, _ string, socket syscall.RawConn) error {
		var bound error
		err := socket.Control(func(fd uintptr) { bound = unix.BindToDevice(int(fd), "lo") })
		return errors.Join(err, bound)
	}}
	config.SetMultipathTCP(false)
	l, err := config.Listen(ctx, "tcp4", ":0")
	if err != nil {
		return err
	}
	w.ports[kind] = l.Addr().(*net.TCPAddr).Port
	if secure != nil {
		l = tls.NewListener(l, secure)
	}
	server := &http.Server{Handler: handler, ErrorLog: log.New(io.Discard, "", 0)}
	w.closers = append(w.closers, server.Close)
	go func() { _ = server.Serve(l) }() // It ends when it is closed.
	return nil
}

// reserveClosedPort binds a port and does not listen, so that connections are refused and no other program can take it.
func (w *broadWeb) reserveClosedPort() error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	w.closers = append(w.closers, func() error { return unix.Close(fd) })
	if err := unix.Bind(fd, &unix.SockaddrInet4{}); err != nil {
		return err
	}
	address, err := unix.Getsockname(fd)
	if err == nil {
		w.ports[refuses] = address.(*unix.SockaddrInet4).Port
	}
	return err
}

func (w *broadWeb) close() {
	for _, closer := range w.closers {
		_ = closer() // The measurement is over.
	}
}

func (w *broadWeb) url(host int) string {
	kind, scheme := kindOf(host), "http"
	if kind == untrusted {
		scheme = "https"
	}
	return fmt.Sprintf("%s://%s:%d/", scheme, site.Loopback(host), w.ports[kind])
}

func (w *broadWeb) answer(out http.ResponseWriter, r *http.Request) {
	arrived := time.Now()
	time.Sleep(broadLatency)
	isPage := r.URL.Path == "/"
	if isPage {
		_, _ = io.WriteString(out, w.page.html) // The records show whether it arrived.
	} else {
		http.NotFound(out, r)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.first.IsZero() {
		w.first = arrived
	}
	if isPage && !w.served[r.Host] {
		w.served[r.Host], w.last = true, time.Now()
		if w.missing--; w.missing == 0 {
			close(w.allServed)
		}
	}
}

// lastPage is the time from the first request until the last new page was served.
func (w *broadWeb) lastPage() time.Duration {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.last.Sub(w.first)
}
