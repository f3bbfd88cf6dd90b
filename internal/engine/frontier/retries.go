package frontier

import "crawloperator.dev/operator/internal/engine/retry"

// Retries is what has come of trying a host's failed URLs again.
type Retries struct {
	// Served counts the host's pages, and Rescued those of them that had failed before.
	Served  int `cbor:"1,keyasint,omitempty"`
	Rescued int `cbor:"2,keyasint,omitempty"`
	// Wasted counts the retries that failed, and Unblocked and Spent the successes and all of those that followed a block.
	Wasted    int `cbor:"3,keyasint,omitempty"`
	Unblocked int `cbor:"4,keyasint,omitempty"`
	Spent     int `cbor:"5,keyasint,omitempty"`
}

// Evidence says how far retries are worth it on this host, beyond the policy's own.
func (h *Host) Evidence() retry.Evidence {
	r := &h.Health.Retries
	e := retry.Evidence{MostlySucceed: r.Rescued >= 10 && r.Rescued > r.Wasted}
	// A block may be chance, on a host that serves other pages or may yet. Finding out takes a share of its requests.
	left := 30 + r.Served/10 + 50*r.Unblocked - r.Spent
	switch {
	case r.Served == 0 && h.Backlog.Len() == 0 && h.inFlight <= 1:
	case r.Unblocked > 0 && left > 0:
		e.BlockedRetries = 12
	case left <= 0:
	case left > 20:
		e.BlockedRetries = 3
	default:
		e.BlockedRetries = 1
	}
	return e
}

func (r *Retries) note(result *Result) {
	before := result.Charge.Before
	switch {
	case result.Served:
		r.Served++
		if before.HasFailed() {
			r.Rescued++
		}
		if before.WasBlocked() {
			r.Unblocked++
		}
	case result.Failure != nil && before.HasFailed():
		r.Wasted++
	}
	if result.RetriesBlock {
		r.Spent++
	}
}
