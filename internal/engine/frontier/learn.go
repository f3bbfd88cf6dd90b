package frontier

import "time"

// learn sets the next rate from the interval that an incident of that length has ended.
func (p *Pace) learn(incident time.Duration) {
	s, x := &p.Current, &p.Experiment
	if s.Accepted <= 0 && p.Base == 0 {
		return
	}
	s.Accepted, s.Waited = max(s.Accepted, 1), s.Waited+incident
	was := p.Rate()
	// Refusals may come at once, so they say nothing of how fast pages can.
	if fastest := float64(p.mostAtOnce) / p.Latency.Seconds(); p.Base == 0 || was > fastest {
		was, x.From = fastest, fastest
	}
	p.checkNoise(*s)
	if p.Settled && p.Steps > stepsToLimit/2 {
		x.Finding = LimitsRate
		if s.Beside == s.Refused && p.Base*p.Latency.Seconds() >= 0.8 {
			x.Finding = LimitsConnections
		}
	}
	if x.slowingFailed(s, was) {
		p.Noise.Share = max(min(x.Slowed.share(), 2*s.share(), mostNoise), p.Noise.Share)
		p.Base, p.Settled, p.Steps = x.BestRate, false, 0
		*x = Experiment{From: x.From, Finding: Unavoidable, ToBeat: 1.15 * x.Slowed.goodput()}
		return
	}
	if p.tooSoon() {
		p.Noise.Share = max(x.Sparse.share(), p.Noise.Share)
		p.Base, p.Settled, p.Steps = was, false, 0
		x.Sparse, x.Surprises, x.Finding = Interval{}, 0, Unavoidable
		return
	}
	rate, settled := p.estimate(was)
	if p.Pause > 0 && p.Base > 0 {
		rate = max(rate, was/4)
	}
	p.Base, p.Settled, p.Steps = max(min(rate, was), slowestRate), settled, 0
}

// trialRefusals is how many refusals a restored rate is given to prove itself.
const trialRefusals = 8

// checkNoise judges a restored rate by an interval. If it gives no more pages, the limit had fallen and there is no noise.
func (p *Pace) checkNoise(s Interval) {
	x := &p.Experiment
	if x.ToBeat > 0 && s.goodput() < x.ToBeat {
		p.Noise.Share, x.Finding = 0, LimitsRate
	}
	x.ToBeat = 0
}

// estimate returns the server's limit, and whether that is more than a guess.
func (p *Pace) estimate(was float64) (rate float64, settled bool) {
	s := p.Current
	accepted, length := float64(s.Accepted), s.Length.Seconds()
	// Between two refusals a limiter is at its limit twice, so what it let through meanwhile is a rate that it allows.
	proven := s.goodput() / (1 - p.Noise.Share)
	if p.Base == 0 || p.Burst.Accepted == 0 {
		// Half the rate that was refused. The added tenth of a second keeps a burst from passing for a rate.
		p.Burst = s
		return max(accepted/(length+0.1)/2, min(proven, was*0.9)), false
	}
	if rate, ok := p.crossing(); ok {
		return max(rate, proven), true
	}
	switch {
	case p.Pause == 0:
		// It began at the limit and stayed above it. But a long incident may have been an outage.
		return max(proven, min(was/2, accepted/length/8)), s.Accepted > 2 && proven > was/1.6
	case s.Length > p.Burst.Length*5/4 && s.Accepted >= p.Burst.Accepted:
		// After a pause it takes its burst plus its rate times the time, so two intervals of different lengths give the rate.
		rate = (accepted - float64(p.Burst.Accepted)) / (length - p.Burst.Length.Seconds())
		return max(rate, proven), rate > proven || s.Length > p.Pause
	}
	if s.Length < p.Burst.Length {
		p.Burst = s
	}
	return max(min(was, accepted/(length+0.1))/2, proven), false
}

// crossing finds the rate at which the current interval passed the limit, if it began below it: the one above which
// the requests add up to the server's burst.
func (p *Pace) crossing() (float64, bool) {
	const parts = 64
	if p.Current.share()-p.Noise.Share > 0.25 {
		return 0, false
	}
	var requests, seconds float64
	for i := parts; i >= 0; i-- {
		rate := p.rateAt(p.Steps * float64(i) / parts)
		burst := max(float64(p.Burst.Accepted)-rate*p.Burst.Length.Seconds(), 1)
		if requests-rate*seconds >= burst-1 && requests > 0 {
			return rate, true
		}
		part := p.stepSize(rate) * p.Steps / parts
		requests, seconds = requests+part, seconds+part/rate
	}
	return 0, false
}

// tooSoon reports whether lone refusals keep coming at a rate below the limit.
func (p *Pace) tooSoon() bool {
	x := &p.Experiment
	switch s := &p.Current; {
	case p.Base == 0 || p.Pause == 0:
	case p.Settled && p.Steps > 0.8*stepsToLimit:
		x.Sparse, x.Surprises = Interval{}, 0
	case p.Settled && s.share() < 0.2:
		x.Sparse.add(s)
		x.Surprises++
	}
	return x.Surprises >= 4
}
