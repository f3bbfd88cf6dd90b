package frontier

import (
	"slices"
	"time"

	"crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/engine/failure"
)

const (
	// This many requests in a row with no response, to this many hosts, cast doubt on our own network.
	silentRequests = 20
	silentHosts    = 3
	// maxSilence bounds the charges that are kept for a refund.
	maxSilence = 4096
	witnesses  = 3
	// trustFor spares the witnesses when a list is full of dead hosts.
	trustFor = 30 * time.Second
)

// uplink tells the loss of our own network from hosts that are down. Breakers cannot: with a few URLs on each of
// many hosts none would open, and every URL would spend its retries.
type uplink struct {
	// witnesses are hosts that have served us, and should still answer if the network is there.
	witnesses []*Host
	silence   []Charge
	silent    []string

	// doubtedSince is set while only probes go out.
	doubtedSince time.Time
	trustedUntil time.Time
	nextProbe    time.Time
	probes       int
	probing      bool
}

func (u *uplink) doubted() bool { return !u.doubtedSince.IsZero() }

// NetworkLost reports whether no host answers, not even those that did before.
func (f *Frontier) NetworkLost() bool { return f.uplink.doubted() && f.uplink.probes > 0 }

// Admitting reports whether another host could get a turn. While our own network is in doubt one host is enough.
func (f *Frontier) Admitting() bool {
	u := &f.uplink
	return !u.doubted() || !u.probing && (len(f.turns) == 0 || f.turns[0].due.After(u.nextProbe))
}

// witness picks a host to ask. Every other probe is left to ordinary work, in case the witnesses are what is down.
func (f *Frontier) witness(now time.Time) *Host {
	u := &f.uplink
	if u.probes%2 == 1 {
		return nil
	}
	for i := range u.witnesses {
		h := u.witnesses[(u.probes/2+i)%len(u.witnesses)]
		if f.hasRoom(h) && !latest(h.Health.PausedUntil, f.politeAt(h)).After(now) {
			return h
		}
	}
	return nil
}

func (u *uplink) responded(h *Host, now time.Time) {
	if u.doubted() {
		u.trustedUntil = now.Add(trustFor)
	}
	u.doubtedSince, u.probes, u.silence, u.silent = time.Time{}, 0, u.silence[:0], u.silent[:0]
	if u.trustedUntil.Sub(now) > trustFor {
		u.trustedUntil = now
	}
	if h.Health.Canary == "" || h.witness {
		return
	}
	u.witnesses = slices.DeleteFunc(u.witnesses, func(w *Host) bool {
		w.witness = w.Health.Outage.Since.IsZero()
		return !w.witness
	})
	if len(u.witnesses) < witnesses {
		h.witness, u.witnesses = true, append(u.witnesses, h)
	}
}

// unanswered notes a request that got no response. It reports whether our own network is in doubt, in which case
// the failure says nothing of the URL or the host.
func (f *Frontier) unanswered(t *Turn, r *Result, now time.Time) (refunds []Charge, doubted bool) {
	u := &f.uplink
	if r.Failure.Category != v1alpha1.Network && r.Failure.Category != v1alpha1.Proxy {
		return nil, false
	}
	if !u.doubted() {
		u.noteSilence(t.Host, r, now)
		return nil, false
	}
	if !t.testsUplink {
		return nil, true
	}
	u.probes++
	away := now.Sub(u.doubtedSince)
	u.nextProbe = now.Add(probeGap(away))
	limit := f.policy.MaxOutage()
	if len(u.witnesses) == 0 {
		limit = f.policy.GiveUpAfter()
	}
	if away >= limit {
		// From here the hosts' own rounds end the wait. Only a response brings the doubt back.
		u.doubtedSince, u.trustedUntil = time.Time{}, now.AddDate(100, 0, 0)
	}
	refunds, u.silence = refundable(u.silence), nil
	return refunds, true
}

func (u *uplink) noteSilence(h *Host, r *Result, now time.Time) {
	if r.Failure.Reason == failure.NoSuchHost && !h.Health.Served {
		return
	}
	if len(u.silence) < maxSilence {
		u.silence = append(u.silence, r.Charge)
	}
	if len(u.silent) < silentHosts && !slices.Contains(u.silent, h.Name) {
		u.silent = append(u.silent, h.Name)
	}
	canTell := len(u.witnesses) > 0 || r.Failure.Blameless
	if canTell && len(u.silence) >= silentRequests && len(u.silent) >= silentHosts && !now.Before(u.trustedUntil) {
		u.doubtedSince, u.nextProbe = now, now
	}
}
