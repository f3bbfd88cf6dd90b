package frontier

import (
	"math"
	"time"
)

const (
	// slowestRate, in requests a second, is the floor of a learned rate.
	slowestRate = 0.1
	// forgetAbove is how far past its base a rate may creep before the limit is taken to be gone.
	forgetAbove = 100
)

// Pace learns the rate that a host tolerates.
//
// An interval is the time from the end of one pause to the next refusal. A limiter lets through a burst plus its rate
// times the interval's length, so two intervals of different lengths give the rate, whatever the burst. Halving would
// need a pause for each step, and would end up to twice too slow.
type Pace struct {
	// Base is the rate, in requests a second, that the current one grows from. It is 0 while no limit is known.
	Base float64 `cbor:"1,keyasint,omitempty"`
	// Settled is set when Base estimates the limit, and is not just a step in the search for it.
	Settled bool `cbor:"2,keyasint,omitempty"`
	// Pause is the length of the last pause: the price of finding the limit again.
	Pause time.Duration `cbor:"3,keyasint,omitempty"`
	// Current is the interval under way, and Shortest the one to compare it with.
	Current  Interval `cbor:"4,keyasint,omitzero"`
	Shortest Interval `cbor:"5,keyasint,omitzero"`
	// Ended is set from a refusal until the next request, while the answers to those in flight come in.
	Ended bool `cbor:"6,keyasint,omitempty"`

	lastAnswer time.Time
	nextSend   time.Time
}

// Interval counts the requests that a limiter let through over some time.
type Interval struct {
	Accepted int           `cbor:"1,keyasint,omitempty"`
	Length   time.Duration `cbor:"2,keyasint,omitempty"`
}

// Rate is the most requests a second to send now, or 0 for no limit.
func (p *Pace) Rate() float64 {
	pauses := p.Current.Length.Seconds() / min(max(p.Pause, time.Second), time.Minute).Seconds()
	if !p.Settled {
		return p.Base * (1 + pauses/4)
	}
	// Starts a tenth below the limit, lingers at it, and then leaves it ever faster in case it was raised.
	return p.Base * (1 + 0.1*math.Pow(pauses/10-1, 3))
}

func (p *Pace) gap() time.Duration {
	if p.Base == 0 {
		return 0
	}
	return time.Duration(float64(time.Second) / max(p.Rate(), slowestRate))
}

// sent notes a request. Time in which we had nothing to send is no part of an interval.
func (p *Pace) sent(now, lastSend time.Time, inFlight int) {
	switch {
	case p.Ended:
		p.learn()
	case inFlight > 0:
		p.Current.Length += now.Sub(lastSend)
	case p.lastAnswer.After(lastSend):
		p.Current.Length += min(now.Sub(lastSend), p.lastAnswer.Sub(lastSend)+p.gap())
	}
	p.Current.Accepted++
	if p.Rate() > forgetAbove*p.Base {
		*p = Pace{}
	}
	// A timer that fires late must not lower the rate, so the next gap makes up for it.
	gap := p.gap()
	if now.Sub(p.nextSend) < gap {
		now = p.nextSend
	}
	p.nextSend = now.Add(gap)
}

func (p *Pace) refused(pause time.Duration) {
	p.Current.Accepted--
	if !p.Ended || pause > p.Pause {
		p.Pause = pause
	}
	p.Ended = true
}

// learn sets the rate for the next interval from the one that has ended.
func (p *Pace) learn() {
	s, was := p.Current, p.Rate()
	p.Current, p.Ended = Interval{}, false
	if s.Accepted <= 0 {
		return
	}
	accepted, length := float64(s.Accepted), s.Length.Seconds()
	// The host has put up with this much, pause included.
	proven := accepted / (length + p.Pause.Seconds())
	// Half the rate that was refused. The added tenth of a second keeps a burst from passing for a rate.
	rate := accepted / (length + 0.1) / 2
	p.Settled = false
	if p.Base > 0 && s.Length > p.Shortest.Length*5/4 {
		rate = (accepted - float64(p.Shortest.Accepted)) / (length - p.Shortest.Length.Seconds())
		p.Settled = rate > proven || s.Length > p.Pause
	} else {
		p.Shortest = s
	}
	rate = max(rate, proven)
	if p.Base > 0 {
		rate = min(rate, was)
	}
	p.Base = max(rate, slowestRate)
}
