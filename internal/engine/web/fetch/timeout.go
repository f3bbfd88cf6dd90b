package fetch

import (
	"context"
	"time"
)

// timeout is a deadline that can be paused while we wait for something other than the server.
type timeout struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	timer  *time.Timer
	due    time.Time
}

func (t *timeout) start(parent context.Context, limit time.Duration) {
	ctx, cancel := context.WithCancelCause(parent)
	t.ctx, t.cancel, t.due = ctx, cancel, time.Now().Add(limit)
	t.timer = time.AfterFunc(limit, func() { cancel(context.DeadlineExceeded) })
}

// pause stops the clock and returns the time that is left.
func (t *timeout) pause() time.Duration {
	t.timer.Stop()
	return time.Until(t.due)
}

func (t *timeout) resume(left time.Duration) {
	t.due = time.Now().Add(left)
	t.timer.Reset(left)
}

func (t *timeout) stop() {
	t.timer.Stop()
	t.cancel(nil)
}
