package proxy

import "time"

// Backoff is how long a proxy stays ejected, that is, out of use, after that many ejections in a row, counted from 1.
type Backoff func(ejections int) time.Duration

// health is a proxy's recent record, for one site or for all. An ejected proxy gets one probe request in each period
// of its backoff, and is back once a request succeeds.
type health struct {
	failures  int
	ejections int       // 0: healthy
	ejectedAt time.Time // requests sent before this tell nothing new
	due       time.Time
	probing   bool
	proven    bool // it has worked at some time
}

// fail counts a failure, and ejects the proxy at the limit or if it was ejected already.
func (h *health) fail(limit int, sentAt, now time.Time, backoff Backoff) {
	if sentAt.Before(h.ejectedAt) {
		return
	}
	h.failures++
	// When all are ejected, one is used before its backoff ends. Such a failure does not lengthen the backoff.
	if h.ejections == 0 && h.failures >= limit || h.ejections > 0 && (h.probing || !now.Before(h.due)) {
		h.ejections++
		h.ejectedAt, h.due, h.probing = now, now.Add(backoff(h.ejections)), false
	}
}

func (h *health) succeed(sentAt time.Time) {
	if h.proven = true; !sentAt.Before(h.ejectedAt) {
		*h = health{proven: true, ejectedAt: h.ejectedAt}
	}
}

func (h *health) ejected() bool { return h.ejections > 0 }

// waiting reports whether the proxy is ejected and not yet due for a probe.
func (h *health) waiting(now time.Time) bool { return h.ejected() && now.Before(h.due) }

func (h *health) startProbe(now time.Time, backoff Backoff) {
	if h.ejected() && !h.waiting(now) {
		h.due, h.probing = now.Add(backoff(h.ejections)), true
	}
}
