package bucket

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"
)

var errStalled = errors.New("the store stopped answering")

// watchdog cancels its context unless it is reset within its timeout.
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

func (w *watchdog) reset() { w.timer.Reset(w.timeout) }
func (w *watchdog) pause() { w.timer.Stop() }

func (w *watchdog) stop() {
	w.pause()
	w.cancel(nil)
}

// watchedTransport resets a call's watchdog as a request's body goes out. The SDKs read megabytes ahead, so
// watching their input would mistake a slow connection for a dead one.
type watchedTransport struct {
	*http.Transport
}

func (t watchedTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	if stall, ok := r.Context().Value(watchdogKey{}).(*watchdog); ok && r.Body != nil && r.Body != http.NoBody {
		r = r.Clone(r.Context())
		r.Body = watchedBody{r.Body, stall}
	}
	return t.Transport.RoundTrip(r)
}

type watchedBody struct {
	io.ReadCloser
	stall *watchdog
}

func (b watchedBody) Read(p []byte) (int, error) {
	b.stall.reset()
	return b.ReadCloser.Read(p)
}
