package ledger

import (
	"crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/engine/failure"
)

// unreachable is the reason why the host's requests fail on the network, or empty if they do not. Of a host that has
// given a page, a few such failures say too little.
func (h *Host) unreachable() string {
	switch s := &h.Health; {
	case s.GaveUp.Reason == failure.NoSuchHost:
		return failure.NoSuchHost
	case s.Outage.Since.IsZero(), s.LastError.Category != v1alpha1.Network, s.Served && !s.Breaker.Open():
		return ""
	default:
		return s.LastError.Reason
	}
}

// countUnreachable moves a host to the count of the reason that it now has.
func (c *Checkpoint) countUnreachable(h *Host) {
	was, is := h.CountedUnreachable, h.unreachable()
	if was == is {
		return
	}
	if c.Unreachable == nil {
		c.Unreachable = map[string]int64{}
	}
	if was != "" {
		c.Unreachable[was]--
	}
	if is != "" {
		c.Unreachable[is]++
	}
	h.CountedUnreachable = is
}
