package bucket

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"
)

var errStalled = errors.New("the store stopped answering")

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
