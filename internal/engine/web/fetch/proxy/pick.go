package proxy

import "time"

// standing is a proxy's health as one site sees it.
type standing struct{ overall, here health }

func (s *site) standingOf(m *member) standing {
	if h := s.scores[m.exit]; h != nil {
		return standing{m.health, *h}
	}
	return standing{overall: m.health}
}

func (s standing) healthy() bool { return !s.overall.ejected() && !s.here.ejected() }

// mayContinue reports whether a redirect's next hop can stay on the proxy. A trial lasts to the last hop.
func (s standing) mayContinue() bool {
	return (!s.overall.ejected() || s.overall.onTrial) && (!s.here.ejected() || s.here.onTrial)
}

func (s standing) due() time.Time {
	if s.overall.due.After(s.here.due) {
		return s.overall.due
	}
	return s.here.due
}

// The ranks of a proxy for one request, best first.
const (
	rankBest = iota
	rankUnproven
	rankAvoided
	rankTrial
	rankOutButProven
	rankOut
	rankOutAndAvoided
	rankDown
)

// rank spreads first attempts over every healthy proxy and gives them the trials. Retries are few, so they go to
// the proxies most likely to work.
func (s standing) rank(retry, avoided bool, now time.Time) int {
	waiting := s.overall.waiting(now) || s.here.waiting(now)
	switch {
	case !waiting && !retry:
		return rankBest
	case s.healthy() && avoided:
		return rankAvoided
	case s.healthy() && s.here.proven:
		return rankBest
	case s.healthy():
		return rankUnproven
	case s.overall.waiting(now):
		return rankDown
	case avoided:
		return rankOutAndAvoided
	case !waiting:
		return rankTrial
	case s.here.proven:
		return rankOutButProven
	}
	return rankOut
}

// Pick chooses the proxy for a request to a site. It stays on the exit prefer if that is healthy, and leaves the
// exit avoid if it can; 0 is no exit. It always gives a proxy, even when all have failed.
func (p *Pool) Pick(siteName string, prefer, avoid uint32, now time.Time) Lease {
	p.mu.Lock()
	defer p.mu.Unlock()
	s := p.site(siteName)
	if !p.gateway {
		m := p.choose(s, prefer, avoid, now)
		return Lease{m.address, m.exit, m, s.name}
	}
	s.endSession(Lease{Exit: avoid})
	var current uint32
	if s.session.member != nil {
		current = s.session.member.exit
	}
	if m := p.choose(s, current, 0, now); m != s.session.member {
		s.session = Lease{m.address, p.newExit(), m, s.name}
	}
	return s.session
}

func (p *Pool) choose(s *site, prefer, avoid uint32, now time.Time) *member {
	if prefer != 0 && prefer != avoid {
		for _, m := range p.members {
			if m.exit == prefer && s.standingOf(m).mayContinue() {
				return m
			}
		}
	}
	m := p.best(s, avoid, now)
	m.health.startTrial(now, p.backoff)
	if h := s.scores[m.exit]; h != nil {
		h.startTrial(now, p.backoff)
	}
	return m
}

// best takes turns among the proxies of the best rank, or among ejected ones takes the one due soonest.
func (p *Pool) best(s *site, avoid uint32, now time.Time) *member {
	turn := &s.firstTurn
	if avoid != 0 {
		turn = &s.retryTurn
	}
	if *turn == 0 {
		// Sites start at different proxies, or a crawl of many small sites would use only the first.
		p.turn++
		*turn = p.turn
	}
	best, bestRank, bestDue := 0, rankDown+1, time.Time{}
	for i := 0; i < len(p.members) && bestRank != rankBest; i++ {
		at := (*turn + i) % len(p.members)
		standing := s.standingOf(p.members[at])
		rank := standing.rank(avoid != 0, p.members[at].exit == avoid, now)
		if rank < bestRank || rank == bestRank && standing.due().Before(bestDue) {
			best, bestRank, bestDue = at, rank, standing.due()
		}
	}
	*turn = best + 1
	return p.members[best]
}
