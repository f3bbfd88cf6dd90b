package ratelimit

import (
	"cmp"
	"math"
	"net/http"
	"slices"
	"time"
)

// Quota says how many more requests a server will accept, and how long it is until it will accept more than those.
type Quota struct {
	Remaining int
	// Reset is 0 if the time that the server named has passed.
	Reset time.Duration
}

// QuotaOf returns the quota that a response announces, and of several the one that runs out first. It reports false
// unless the response gives both values, and for one from a cache, whose values were meant for an earlier request.
// The length of a policy's window stands in for a reset that is not given.
func QuotaOf(h http.Header, now time.Time) (Quota, bool) {
	all := claims(h)
	if len(all) == 0 {
		return Quota{}, false
	}
	if age, ok := number(h.Get("Age")); ok && age > 0 {
		return Quota{}, false
	}
	now = serverTime(h, now, dateResolution+transit)
	var usable []reading
	for _, c := range all {
		if r, ok := c.read(now); ok {
			usable = append(usable, r)
		}
	}
	if len(usable) == 0 {
		return Quota{}, false
	}
	return slices.MinFunc(usable, byUrgency).Quota, true
}

// transit is how long a response may take to arrive before that looks like a difference between the clocks.
const transit = time.Second

// claim is one quota in the server's words. What it left out is empty.
type claim struct{ remaining, reset, window string }

// reading is a claim that could be understood.
type reading struct {
	Quota

	// fromWindow says that Reset is only an upper bound.
	fromWindow bool
}

func (c claim) read(now time.Time) (reading, bool) {
	remaining, ok := number(c.remaining)
	if !ok {
		return reading{}, false
	}
	reset, stated := until(c.reset, time.Second, now)
	if !stated {
		if reset, _ = until(c.window, time.Second, now); reset <= 0 {
			return reading{}, false
		}
	}
	return reading{Quota{Remaining: int(min(remaining, math.MaxInt32)), Reset: max(reset, 0)}, !stated}, true
}

// byUrgency puts first the quota that will stop us soonest and, of those, for longest. Many servers describe one quota
// in two ways, so a reset that is stated goes before one that is taken from a window.
func byUrgency(a, b reading) int {
	return cmp.Or(
		falseFirst(a.Reset == 0, b.Reset == 0),
		cmp.Compare(a.Remaining, b.Remaining),
		falseFirst(a.fromWindow, b.fromWindow),
		cmp.Compare(b.Reset, a.Reset))
}

func falseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}
