package frontier

import "time"

// Interval counts the first attempts that a server accepted and refused over some time.
type Interval struct {
	Accepted int           `cbor:"1,keyasint,omitempty"`
	Length   time.Duration `cbor:"2,keyasint,omitempty"`
	Refused  int           `cbor:"3,keyasint,omitempty"`
	// Waited is the time spent in pauses, which Length leaves out.
	Waited time.Duration `cbor:"5,keyasint,omitempty"`
	// Beside counts the refused requests that were sent while another was in flight.
	Beside int `cbor:"4,keyasint,omitempty"`
}

func (i *Interval) rate() float64 {
	return float64(i.Accepted+i.Refused) / max(i.Length, time.Millisecond).Seconds()
}

func (i *Interval) share() float64 { return float64(i.Refused) / float64(max(i.Accepted+i.Refused, 1)) }

// goodput is the pages a second that the interval gave.
func (i *Interval) goodput() float64 {
	return float64(i.Accepted) / max(i.Length+i.Waited, time.Millisecond).Seconds()
}

func (i *Interval) add(other *Interval) {
	i.Accepted, i.Refused = i.Accepted+other.Accepted, i.Refused+other.Refused
	i.Length, i.Waited = i.Length+other.Length, i.Waited+other.Waited
}
