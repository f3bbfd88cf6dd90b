package site

import (
	"net/http"
	"slices"
	"strconv"
	"time"
)

// What every storm has in common.
const (
	StormLatency = 20 * time.Millisecond
	StormBurst   = 20
)

// Storm is 20 hosts that go wrong at once, each answering in StormLatency, with every 50th page a 404.
type Storm struct {
	// Flaky hosts fail 5% of requests with a 503, a reset, a body cut short or half a page.
	Flaky []string
	// Limited hosts allow PerSecond requests with a burst of StormBurst, then answer 429 with Retry-After: 2.
	Limited []string
	// Down is down for Outage from its first request, and Blocking always answers 403.
	Down, Blocking string
	// Changed hosts have a new layout. The first one's is minified.
	Changed []string

	Pages     int // on each host
	PerSecond float64
	Outage    time.Duration
	Seed      uint64
}

// NewStorm returns the standard storm, whose fields may be changed before it is played. host names the nth host.
func NewStorm(host func(n int) string) *Storm {
	hosts := make([]string, 20)
	for n := range hosts {
		hosts[n] = host(n)
	}
	return &Storm{
		Flaky: hosts[:13], Limited: hosts[13:16], Down: hosts[16], Blocking: hosts[17], Changed: hosts[18:],
		Pages: 500, PerSecond: 50, Outage: 10 * time.Second, Seed: 1,
	}
}

// Play puts the storm's rules in force on s. It returns all the URLs, and those among them that can yield a record.
func (st *Storm) Play(s *Site) (urls, recoverable []string) {
	s.Set(st.rules()...)
	healthy := slices.Concat(st.Flaky, st.Limited, []string{st.Down})
	for _, host := range slices.Concat(healthy, st.Changed, []string{st.Blocking}) {
		for n := 1; n <= st.Pages; n++ {
			if n%50 == 0 {
				urls = append(urls, s.URLOn(host, "/gone/"+strconv.Itoa(n)))
				continue
			}
			url := s.URLOn(host, "/p/"+strconv.Itoa(n))
			urls = append(urls, url)
			if slices.Contains(healthy, host) {
				recoverable = append(recoverable, url)
			}
		}
	}
	return urls, recoverable
}

func (st *Storm) rules() []Rule {
	rules := []Rule{
		{Latency: StormLatency},
		{Path: "/gone/*", Replies: []Reply{{Status: http.StatusNotFound}}},
		{Host: st.Down, DownFor: st.Outage},
		{Host: st.Blocking, Replies: []Reply{{Status: http.StatusForbidden}}},
	}
	faults := []Reply{{Status: http.StatusServiceUnavailable}, {Fault: Reset}, {Fault: Cut}, {Fault: Half}}
	for _, host := range st.Flaky {
		rules = append(rules, Rule{Host: host, Path: "/p/*", Flaky: &Flaky{Percent: 5, Seed: st.Seed, Replies: faults}})
	}
	for _, host := range st.Limited {
		rules = append(rules, Rule{Host: host, Limit: &Limit{PerSecond: st.PerSecond, Burst: StormBurst, RetryAfter: "2"}})
	}
	for n, host := range st.Changed {
		rules = append(rules, Rule{Host: host, Path: "/p/*", Replies: []Reply{{Changed: true, Minified: n == 0}}})
	}
	return rules
}

// Score judges a crawl from the site's log.
type Score struct {
	// Avoidable counts the requests to a host that was down, limiting or blocking, and those that repeated a final answer.
	Avoidable int
	// Early counts the requests that came inside their host's Retry-After, with 150 ms allowed for those in flight.
	Early int
	// LastPage is the time from the first request until the last page was served for the first time.
	LastPage time.Duration
}

// Judge scores a log. It reads Retry-After in seconds only.
func Judge(log []Request) Score {
	var score Score
	final := map[page]bool{}
	for _, r := range log {
		p := page{r.Host, r.Path}
		refused := r.Fault == Down || r.Status == http.StatusTooManyRequests || r.Status == http.StatusForbidden
		if refused || final[p] {
			score.Avoidable++
		} else if r.Served() {
			score.LastPage = max(score.LastPage, r.Answered.Sub(log[0].Time))
		}
		final[p] = final[p] || r.Served() || r.Status == http.StatusNotFound
	}
	score.Early = early(log)
	return score
}

func early(log []Request) int {
	const inFlight = 150 * time.Millisecond
	type pause struct{ from, until time.Time }
	pauses := map[string][]pause{}
	count := 0
	for _, r := range log {
		if slices.ContainsFunc(pauses[r.Host], func(p pause) bool { return r.Time.After(p.from) && r.Time.Before(p.until) }) {
			count++
		}
		if seconds, err := strconv.Atoi(r.RetryAfter); err == nil && !r.Answered.IsZero() {
			pauses[r.Host] = append(pauses[r.Host], pause{r.Answered.Add(inFlight), r.Answered.Add(time.Duration(seconds) * time.Second)})
		}
	}
	return count
}
