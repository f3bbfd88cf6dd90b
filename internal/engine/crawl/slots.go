package crawl

import (
	"container/list"
	"sync"
	"time"
)

const (
	// firstPatience is how long a request may go unanswered before it is overdue, until some have been answered.
	firstPatience = time.Second
	minPatience   = 250 * time.Millisecond
	// cautionFor is how long the patience stays raised after a response had to be declined.
	cautionFor = time.Minute
)

// slots decides whether another request may go out. Each takes a slot, which stands for the memory and the processor
// time that its response will need. One whose response is overdue needs neither, so it gives up its slot until the
// response begins. Hosts that hang thus do not keep out those that answer.
//
// Workers call answered, and the loop all the rest.
type slots struct {
	mu     sync.Mutex
	limits requestLimits
	// awaited has the requests that are neither answered nor overdue, oldest first.
	awaited list.List
	overdue int
	// late counts the requests that were overdue, and now have a large response.
	late int
	// These are moving averages of the time until a response begins. Mean is 0 before the first.
	mean, deviation time.Duration
	// Before cautiousUntil, the patience is at least caution.
	caution       time.Duration
	cautiousUntil time.Time
}

// responseWait is one request's wait for the start of its response.
type responseWait struct {
	since time.Time
	// At most one of these is set.
	awaited       *list.Element
	overdue, late bool
}

func (s *slots) configure(limits requestLimits) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.limits = limits
}

// sent begins a wait. Then ended must follow.
func (s *slots) sent(w *responseWait, now time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	w.since, w.awaited = now, s.awaited.PushBack(w)
}

// answered notes that a response has begun, and reports whether there is room for it. There may be none if many hosts
// turn out to be slow rather than hung, since their slots have gone to others.
func (s *slots) answered(w *responseWait, large bool, now time.Time) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	took, late := now.Sub(w.since), w.overdue && large
	s.uncount(w)
	s.measure(took)
	switch {
	case late && s.late > s.limits.slots/4:
		s.caution, s.cautiousUntil = 2*took, now.Add(cautionFor)
		return false
	case late:
		w.late = true
		s.late++
	}
	return true
}

// ended notes that a request is over, answered or not.
func (s *slots) ended(w *responseWait) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.uncount(w)
}

func (s *slots) uncount(w *responseWait) {
	switch {
	case w.awaited != nil:
		s.awaited.Remove(w.awaited)
	case w.overdue:
		s.overdue--
	case w.late:
		s.late--
	}
	w.awaited, w.overdue, w.late = nil, false, false
}

func (s *slots) measure(took time.Duration) {
	if s.mean == 0 {
		s.mean, s.deviation = took, took/2
		return
	}
	s.deviation += ((took - s.mean).Abs() - s.deviation) / 4
	s.mean += (took - s.mean) / 8
}

// patience is worked out like TCP's retransmission timeout (RFC 6298). Hosts that are all slow, or a busy processor,
// thus make no request overdue.
func (s *slots) patience(now time.Time) time.Duration {
	if s.mean == 0 {
		return firstPatience
	}
	usual := max(s.mean+max(4*s.deviation, s.mean), minPatience)
	if now.Before(s.cautiousUntil) {
		return max(usual, s.caution)
	}
	return usual
}

// nextFree is when a request may join those in flight, and no earlier than now. It reports false if one must end first.
func (s *slots) nextFree(inFlight int, now time.Time) (time.Time, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if inFlight >= s.limits.inFlight {
		return time.Time{}, false
	}
	for inFlight-s.overdue >= s.limits.slots {
		if s.awaited.Len() == 0 {
			return time.Time{}, false
		}
		oldest := s.awaited.Front().Value.(*responseWait)
		if due := oldest.since.Add(s.patience(now)); due.After(now) {
			return due, true
		}
		s.uncount(oldest)
		oldest.overdue = true
		s.overdue++
	}
	return now, true
}
