package proxy

import "time"

// combinedHealth is a proxy's health for all sites together with its health for one.
type combinedHealth struct{ overall, atSite health }

func (s *site) healthOf(m *member) combinedHealth {
	if h := s.byExit[m.exit]; h != nil {
		return combinedHealth{m.health, *h}
	}
	return combinedHealth{overall: m.health}
}

func (h combinedHealth) healthy() bool { return !h.overall.ejected() && !h.atSite.ejected() }

// mayContinue reports whether a redirect's next hop can stay on the proxy. A probe lasts to the last hop.
func (h combinedHealth) mayContinue() bool {
	return (!h.overall.ejected() || h.overall.probing) && (!h.atSite.ejected() || h.atSite.probing)
}

func (h combinedHealth) due() time.Time {
	if h.overall.due.After(h.atSite.due) {
		return h.overall.due
	}
	return h.atSite.due
}

// The ranks of a proxy for one request, best first.
const (
	rankBest = iota
	rankUnproven
	rankAvoided
	rankProbe
	rankEjectedButProven
	rankEjected
	rankEjectedAndAvoided
	rankDown
)

// rank shares first attempts among all healthy proxies, and uses them to probe ejected ones. Retries are few, so they
// go to the proxies most likely to work.
func (h combinedHealth) rank(retry, avoided bool, now time.Time) int {
	waiting := h.overall.waiting(now) || h.atSite.waiting(now)
	switch {
	case !waiting && !retry:
		return rankBest
	case h.healthy() && avoided:
		return rankAvoided
	case h.healthy() && h.atSite.proven:
		return rankBest
	case h.healthy():
		return rankUnproven
	case h.overall.waiting(now):
		return rankDown
	case avoided:
		return rankEjectedAndAvoided
	case !waiting:
		return rankProbe
	case h.atSite.proven:
		return rankEjectedButProven
	}
	return rankEjected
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
			if m.exit == prefer && s.healthOf(m).mayContinue() {
				return m
			}
		}
	}
	m := p.best(s, avoid, now)
	m.health.startProbe(now, p.backoff)
	if h := s.byExit[m.exit]; h != nil {
		h.startProbe(now, p.backoff)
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
		h := s.healthOf(p.members[at])
		rank := h.rank(avoid != 0, p.members[at].exit == avoid, now)
		if rank < bestRank || rank == bestRank && h.due().Before(bestDue) {
			best, bestRank, bestDue = at, rank, h.due()
		}
	}
	*turn = best + 1
	return p.members[best]
}
