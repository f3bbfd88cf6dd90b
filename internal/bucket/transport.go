package bucket

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"syscall"
	"time"

	"crawloperator.dev/operator/internal/entry"
)

var (
	errStalled = errors.New("the store stopped answering")
	// amazonMetadata is the one metadata address that is not link-local.
	amazonMetadata = netip.MustParseAddr("fd00:ec2::254")
)

// newClient returns a client that follows no redirect, so that keys reach only the Secret's own bucket.
func newClient(ca []byte) (*http.Client, error) {
	t := &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 10 * time.Second, Control: refuseLinkLocal}).DialContext,
		TLSHandshakeTimeout: 10 * time.Second,
		IdleConnTimeout:     time.Minute,
		DisableCompression:  true,
	}
	if len(ca) > 0 {
		roots, err := entry.Roots(ca)
		if errors.Is(err, entry.ErrNoCertificate) {
			return nil, fmt.Errorf("%s holds no PEM certificate", caKey)
		} else if err != nil {
			return nil, err
		}
		t.TLSClientConfig = &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
	}
	return &http.Client{
		Transport:     watchedTransport{t},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}, nil
}

// refuseLinkLocal lets private addresses through, because a store may run in the cluster.
func refuseLinkLocal(_, address string, _ syscall.RawConn) error {
	to, err := netip.ParseAddrPort(address)
	if err == nil && (to.Addr().IsLinkLocalUnicast() || to.Addr() == amazonMetadata) {
		return errors.New("a bucket cannot be at a link-local or metadata address")
	}
	return err
}

// watchdog cancels its context when it has not been fed for a while.
type watchdog struct {
	ctx     context.Context
	cancel  context.CancelCauseFunc
	timer   *time.Timer
	timeout time.Duration
}

type watchdogKey struct{}

func watch(ctx context.Context, timeout time.Duration) *watchdog {
	w := &watchdog{timeout: timeout}
	w.ctx, w.cancel = context.WithCancelCause(context.WithValue(ctx, watchdogKey{}, w))
	w.timer = time.AfterFunc(timeout, func() { w.cancel(errStalled) })
	return w
}

func (w *watchdog) feed() { w.timer.Reset(w.timeout) }
func (w *watchdog) rest() { w.timer.Stop() }

func (w *watchdog) stop() {
	w.rest()
	w.cancel(nil)
}

// watchedTransport feeds a call's watchdog as a request's body goes out. The SDKs read megabytes ahead, so
// watching their input would take a slow link for a dead one.
type watchedTransport struct {
	*http.Transport
}

func (t watchedTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	if dog, ok := r.Context().Value(watchdogKey{}).(*watchdog); ok && r.Body != nil && r.Body != http.NoBody {
		r = r.Clone(r.Context())
		r.Body = watchedBody{r.Body, dog}
	}
	return t.Transport.RoundTrip(r)
}

type watchedBody struct {
	io.ReadCloser
	dog *watchdog
}

func (b watchedBody) Read(p []byte) (int, error) {
	b.dog.feed()
	return b.ReadCloser.Read(p)
}
