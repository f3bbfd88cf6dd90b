package frontier

import (
	"fmt"
	"time"

	"crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/engine/failure"
)

// Outage is a time in which a host has done nothing but fail. Its rounds belong to the host, so moving all the
// host's URLs to the next round costs the same however many they are.
type Outage struct {
	Since      time.Time `cbor:"1,keyasint,omitzero"`
	Round      int       `cbor:"2,keyasint,omitempty"`
	RoundSince time.Time `cbor:"3,keyasint,omitzero"`
	// Mixed is set once the host has failed in another way than by blocking us.
	Mixed bool `cbor:"4,keyasint,omitempty"`
}

func (o *Outage) failed(category v1alpha1.Category, now time.Time) {
	if o.Since.IsZero() {
		o.Since, o.RoundSince = now, now
	}
	o.Mixed = o.Mixed || category != v1alpha1.Blocked
}

// endRound moves a host to its next round if this one is over, or gives up on it. It reports whether it began a round.
func (f *Frontier) endRound(host *Host, now time.Time) bool {
	h := &host.Health
	o := &h.Outage
	failsUntil := now
	if o.Round > 0 {
		// An earlier pause did not help, so the one that the host now asks for counts as failing.
		failsUntil = latest(now, h.PausedUntil)
	}
	if failsUntil.Sub(o.RoundSince) < f.policy.GiveUpAfter() {
		return false
	}
	host.epoch++
	away := now.Sub(o.Since)
	wait, ok := f.policy.HostRound(h.LastError.Category, o.Round, h.Served && away < f.policy.MaxOutage())
	if !ok || !h.Served && !o.Mixed {
		h.GaveUp = failure.Cause{Category: h.LastError.Category, Reason: failure.HostUnavailable, Detail: fmt.Sprintf(
			"%s did nothing but fail for %s, last with %s", host.Name, away.Round(time.Second), h.LastError)}
		return false
	}
	h.PausedUntil = latest(h.PausedUntil, now.Add(wait))
	o.Round++
	o.RoundSince = h.PausedUntil
	if h.Breaker.Open() {
		h.Breaker.OpenSince = h.PausedUntil
	}
	return true
}

// nextProbe is when to probe again, now that a probe of a host has failed.
func (f *Frontier) nextProbe(host *Host, now time.Time) time.Time {
	return now.Add(probeGap(now.Sub(host.Health.Breaker.OpenSince)))
}
