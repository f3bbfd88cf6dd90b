package frontier

import "time"

const (
	// sameWindow allows for resets that are given in whole seconds.
	sameWindow = 1500 * time.Millisecond
	// untestedWait is the longest wait for a quota that the host has never enforced. Its headers may be wrong, or
	// count only some of the host's paths.
	untestedWait = 15 * time.Second
)

// Quota is how many more requests a host has said that it takes before a time.
type Quota struct {
	Remaining int       `cbor:"1,keyasint,omitempty"`
	Reset     time.Time `cbor:"2,keyasint,omitzero"`
}

// UsedUp reports whether the host takes no more requests before Reset.
func (q *Quota) UsedUp() bool { return q.Remaining == 0 && !q.Reset.IsZero() }

// KnownQuota is a host's latest quota, and how far it is believed.
type KnownQuota struct {
	Quota Quota `cbor:"1,keyasint,omitzero"`
	// Until is when the next request may go, if the quota is used up.
	Until time.Time `cbor:"2,keyasint,omitzero"`
	// Enforced is set once the host has refused a request beyond its quota, and Ignored while it serves them.
	Enforced bool `cbor:"3,keyasint,omitempty"`
	Ignored  bool `cbor:"4,keyasint,omitempty"`
}

// note takes the answer to a request.
func (k *KnownQuota) note(r *Result, sentAt, now time.Time, longest time.Duration) {
	old, said := k.Quota, r.Quota
	switch {
	case said == nil || said.Reset.Sub(now) > longest:
		if sentAt.After(old.Reset) {
			k.Quota = Quota{}
		}
	case said.UsedUp() && r.Refusal:
		*k = KnownQuota{Quota: *said, Enforced: true}
		// A wait that the refusal names has the last word.
		if r.RetryAfter == 0 {
			k.Until = said.Reset
		}
	case k.Ignored:
	case said.UsedUp() && old.UsedUp() && !k.Enforced && !sentAt.Before(k.Until) && sentAt.Before(old.Reset):
		*k = KnownQuota{Ignored: true}
	case said.Remaining > old.Remaining && sentAt.Before(old.Reset) && said.Reset.Sub(old.Reset).Abs() < sameWindow:
		// Answers overtake each other, so within one window only a lower count is news.
	case !said.UsedUp():
		k.Quota, k.Until = *said, time.Time{}
	case k.Enforced || said.Reset.Sub(now) <= untestedWait:
		k.Quota, k.Until = *said, said.Reset
	default:
		k.Quota, k.Until = *said, now.Add(untestedWait)
	}
}

// hasRoom reports whether one more request may go beside those in flight, which the count may not include yet. After a
// wait, one request finds out the new count.
func (k *KnownQuota) hasRoom(inFlight int) bool {
	return k.Quota.Reset.IsZero() || inFlight < max(k.Quota.Remaining, 1)
}
