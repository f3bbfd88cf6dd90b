package frontier

import (
	"slices"
	"time"
)

const (
	// maxWaiting is how many hosts stand in line for one site. More are postponed, so that they need not stay in memory.
	maxWaiting = 32
	// A postponed host comes back after postponeFor, and postponedGap after the one before it.
	postponeFor, postponedGap = 3 * time.Second, 5 * time.Millisecond
)

// site is the requests in flight to the hosts of one registrable domain, and the hosts that wait for one to end.
type site struct {
	inFlight int
	waiting  []*Host
	// postponedUntil is when the last host that found the line full comes back.
	postponedUntil time.Time
}

// sites holds those that have a request in flight.
type sites map[string]*site

func (s sites) start(name string) {
	at := s[name]
	if at == nil {
		at = &site{}
		s[name] = at
	}
	at.inFlight++
}

// end returns the hosts that were waiting for the request to end, in their order.
func (s sites) end(name string) []*Host {
	at := s[name]
	if at.inFlight--; at.inFlight == 0 {
		delete(s, name)
	}
	waiting := at.waiting
	at.waiting = nil
	return waiting
}

func (s sites) full(h *Host) bool {
	at := s[h.limits.Site]
	return at != nil && h.Name != "" && at.inFlight >= h.limits.PerSite
}

// wait puts a host in line for its full site, or else postpones it. One with a request in flight stays in memory anyway.
func (s sites) wait(h *Host, now time.Time) (inLine bool) {
	switch at := s[h.limits.Site]; {
	case slices.Contains(at.waiting, h):
	case len(at.waiting) < maxWaiting || h.inFlight > 0:
		at.waiting = append(at.waiting, h)
	default:
		at.postponedUntil = latest(at.postponedUntil, now.Add(postponeFor)).Add(postponedGap)
		h.postponedUntil = at.postponedUntil
		return false
	}
	return true
}
