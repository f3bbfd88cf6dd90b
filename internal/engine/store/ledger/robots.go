package ledger

import "time"

// Robots is an origin's robots.txt. Its body is empty if there is none.
type Robots struct {
	Body      []byte    `cbor:"1,keyasint,omitempty"`
	FetchedAt time.Time `cbor:"2,keyasint,omitzero"`
	// Provisional is set if the request was refused with credentials that had not yet worked for any page.
	Provisional bool `cbor:"3,keyasint,omitempty"`
}

// Robots returns an origin's robots.txt, or nil if it has not been fetched.
func (v *View) Robots(origin string) *Robots { return load[Robots](v, nameKey(robotsKey, origin)) }

// SetRobots stores an origin's robots.txt.
func (l *Ledger) SetRobots(origin string, r *Robots) { put(l, nameKey(robotsKey, origin), r) }
