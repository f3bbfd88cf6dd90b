package proxy

import "time"

// Backoff is how long a proxy is left out after that many ejections in a row, counted from 1.
type Backoff func(ejections int) time.Duration

// health is how a proxy has fared, for one site or for all. An ejected proxy gets one trial request in each period
// of its backoff, and is back once a request succeeds.
type health struct {
	strikes   int
	ejections int       // 0: healthy
	ejectedAt time.Time // requests sent before this tell nothing new
	due       time.Time
	onTrial   bool
	proven    bool // it has worked at some time
}

// strike counts a failure, and ejects the proxy at the limit or if it was out already.
func (h *health) strike(limit int, sentAt, now time.Time, backoff Backoff) {
	if sentAt.Before(h.ejectedAt) {
		return
	}
	h.strikes++
	// A last resort that fails before it is due does not lengthen the backoff.
	if h.ejections == 0 && h.strikes >= limit || h.ejections > 0 && (h.onTrial || !now.Before(h.due)) {
		h.ejections++
		h.ejectedAt, h.due, h.onTrial = now, now.Add(backoff(h.ejections)), false
	}
}

func (h *health) succeed(sentAt time.Time) {
	if h.proven = true; !sentAt.Before(h.ejectedAt) {
		*h = health{proven: true, ejectedAt: h.ejectedAt}
	}
}

func (h *health) ejected() bool { return h.ejections > 0 }

// waiting reports whether the proxy is out and not yet due for a trial.
func (h *health) waiting(now time.Time) bool { return h.ejected() && now.Before(h.due) }

func (h *health) startTrial(now time.Time, backoff Backoff) {
	if h.ejected() && !h.waiting(now) {
		h.due, h.onTrial = now.Add(backoff(h.ejections)), true
	}
}
