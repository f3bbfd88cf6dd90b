package frontier

import "time"

// Quota is how many more requests a host has said that it takes before a time.
type Quota struct {
	Remaining int       `cbor:"1,keyasint,omitempty"`
	Reset     time.Time `cbor:"2,keyasint,omitzero"`
}

// sameWindow allows for resets that are given in whole seconds.
const sameWindow = 1500 * time.Millisecond

// note takes what an answer says. Answers overtake each other, so within one window only a lower count is news.
func (q *Quota) note(said Quota, sentAt time.Time) {
	if sentAt.Before(q.Reset) && said.Reset.Sub(q.Reset).Abs() < sameWindow && said.Remaining > q.Remaining {
		return
	}
	*q = said
}

// UsedUp reports whether the host takes no more requests before Reset.
func (q *Quota) UsedUp() bool { return q.Remaining == 0 && !q.Reset.IsZero() }

// allowsAt is when one more request may go beside those in flight, which the count may not include yet.
func (q *Quota) allowsAt(inFlight int) time.Time {
	if q.Remaining > inFlight {
		return time.Time{}
	}
	return q.Reset
}
