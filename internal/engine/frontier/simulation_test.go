package frontier_test

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/engine/frontier"
)

var (
	firstSeed = flag.Uint64("first-seed", 0, "the seed of TestRandomHosts' first host")
	hostCount = flag.Uint64("hosts", 500, "how many hosts TestRandomHosts draws")
	traceSeed = flag.Int("show", -1, "print the requests to the host with this seed")
)

// randomHost is a server drawn at random: a limiter or none, with noise and bad URLs or without.
type randomHost struct {
	kind    string
	pages   int
	perHost int
	latency time.Duration
	refusal v1alpha1.Category
	// rate changes by the factor change, after changeAt.
	rate, change float64
	changeAt     time.Duration
	// size is a bucket's burst, a window's length in seconds, or a number of connections.
	size float64
	// says is what refusals tell: "nothing", the "exact" wait, a "fixed" one, or the "quota", which pages tell too.
	says       string
	fixedWait  time.Duration
	quickToSay bool
	noise      float64
	// bad URLs are always refused. They are adjacent from badFrom on, or else scattered.
	bad, badFrom int
}

func drawHost(r *rand.Rand) randomHost {
	h := randomHost{
		kind: pick(r, "token", "token", "leaky", "fixed", "sliding", "connections", "none"), perHost: pick(r, 2, 2, 8, 16),
		latency: time.Duration(10+r.IntN(200)) * time.Millisecond, refusal: pick(r, v1alpha1.RateLimit, v1alpha1.RateLimit, v1alpha1.Server, v1alpha1.Blocked),
		rate: 0.5 * math.Pow(400, r.Float64()), change: pick(r, 1, 1, 1, 1, 0.3, 0.6, 2, 3), says: pick(r, "nothing", "nothing", "exact", "fixed"),
		fixedWait: pick(r, time.Second, 2*time.Second, 5*time.Second), quickToSay: r.IntN(2) == 0, badFrom: -1,
	}
	// The limit must be one that the crawler can reach.
	h.latency = min(h.latency, seconds(float64(h.perHost)/h.rate/1.5))
	switch h.kind {
	case "token":
		h.size = pick(r, 5.0, 20, 100)
	case "leaky":
		h.size = 1
	case "fixed", "sliding":
		h.size = max(pick(r, 1.0, 10, 60), math.Ceil(2/h.rate))
		if h.kind == "fixed" && r.IntN(3) == 0 {
			h.says = "quota"
		}
	case "connections":
		h.size = float64(1 + r.IntN(h.perHost-1))
		h.rate = h.size / h.latency.Seconds()
	case "none":
		h.rate = float64(h.perHost) / h.latency.Seconds()
	}
	duration := 120 + 180*r.Float64()
	h.pages, h.changeAt = max(min(int(h.rate*duration), 8000), 200), seconds(duration*r.Float64()/2)
	if h.kind == "none" || r.IntN(3) == 0 {
		h.noise = 0.1 * r.Float64() * r.Float64()
	}
	if r.IntN(4) == 0 {
		h.bad = 1 + r.IntN(h.pages/25)
		if r.IntN(2) == 0 {
			h.badFrom = r.IntN(h.pages - h.bad)
		}
	}
	if h.says != "nothing" {
		h.refusal = v1alpha1.RateLimit
	}
	return h
}

func (h *randomHost) isBad(n int) bool {
	if h.badFrom >= 0 {
		return n >= h.badFrom && n < h.badFrom+h.bad
	}
	return h.bad > 0 && n >= 0 && n%(h.pages/h.bad) == 7
}

func (h *randomHost) limiter() (limiter, *window) {
	factor := func(at time.Duration) float64 {
		if at >= h.changeAt {
			return h.change
		}
		return 1
	}
	rate := func(at time.Duration) float64 { return h.rate * factor(at) }
	switch h.kind {
	case "token", "leaky":
		return bucket(rate, h.size), nil
	case "fixed":
		w := &window{rate: rate, length: seconds(h.size)}
		return w.limit, w
	case "sliding":
		return held(func(at time.Duration) int { return int(rate(at) * h.size) }, func(time.Duration) time.Duration { return seconds(h.size) }), nil
	case "connections":
		return held(func(at time.Duration) int { return int(h.size * factor(at)) }, func(takes time.Duration) time.Duration { return takes }), nil
	}
	return func(_, _ time.Duration) (bool, time.Duration) { return true, 0 }, nil
}

// answer is the answer to a request that the limiter has let through.
func (h *randomHost) answer(r *rand.Rand, n int, takes time.Duration) reply {
	if r.Float64() >= h.noise && !h.isBad(n) {
		return reply{took: takes}
	}
	if h.says == "fixed" {
		return reply{category: h.refusal, took: takes, retryAfter: h.fixedWait}
	}
	return reply{category: h.refusal, took: takes}
}

func (h *randomHost) takes(r *rand.Rand) time.Duration {
	return seconds(h.latency.Seconds() * (0.7 + 0.6*r.Float64()))
}

func (h *randomHost) server(r *rand.Rand) func(int, time.Duration) reply {
	limit, w := h.limiter()
	return func(n int, at time.Duration) reply {
		takes := h.takes(r)
		ok, wait := limit(at, takes)
		answer := reply{category: h.refusal, took: takes}
		switch {
		case ok:
			answer = h.answer(r, n, takes)
		case h.says == "exact":
			answer.retryAfter = (wait + time.Second - 1).Truncate(time.Second)
		case h.says == "fixed":
			answer.retryAfter = h.fixedWait
		}
		if !ok && h.quickToSay {
			answer.took = time.Millisecond
		}
		if h.says == "quota" {
			answer.quota = &frontier.Quota{Remaining: w.allowed() - w.used, Reset: epoch.Add(w.start + w.length)}
		}
		return answer
	}
}

// floor is the time that a crawler would take which knows the limiter, and so is never refused by it. It obeys every
// Retry-After. It cannot tell a bad URL from an unlucky one, so it goes over those that failed until all the good are served.
func (h *randomHost) floor(r *rand.Rand) time.Duration {
	limit, _ := h.limiter()
	var now, last time.Duration
	// busy has the ends of the requests in flight, and pauses the Retry-Afters that they bring.
	busy, pauses := make([]time.Duration, h.perHost), [][2]time.Duration{}
	var queue []int
	for n := range h.pages {
		queue = append(queue, n)
	}
	for good := len(slices.DeleteFunc(slices.Clone(queue), h.isBad)); good > 0; {
		n := queue[0]
		slot := slices.Index(busy, slices.Min(busy))
		now = max(now, busy[slot])
		if i := slices.IndexFunc(pauses, func(p [2]time.Duration) bool { return p[0] <= now }); i >= 0 {
			now, pauses = max(now, pauses[i][1]), slices.Delete(pauses, i, i+1)
			continue
		}
		takes := h.takes(r)
		if ok, wait := limit(now, takes); !ok {
			now += wait
			continue
		}
		answer := h.answer(r, n, takes)
		if busy[slot] = now + takes; answer.retryAfter > 0 {
			pauses = append(pauses, [2]time.Duration{now + takes, now + takes + answer.retryAfter})
		}
		if queue = queue[1:]; answer.category == "" {
			last, good = now+takes, good-1
		} else {
			queue = append(queue, n)
		}
	}
	return last
}

// score is how the crawl of one host went, up to its last good page.
type score struct {
	seed           uint64
	host           randomHost
	ratio, refused float64
}

func crawlHost(t *testing.T, seed uint64) score {
	r := rand.New(rand.NewPCG(seed, 12))
	h := drawHost(r)
	if int(seed) == *traceSeed {
		t.Logf("%+v", h)
	}
	limits := frontier.Limits{PerHost: h.perHost}
	w := newWorld(t, &v1alpha1.RetryPolicySpec{}, limits)
	w.addHost("host", h.pages, h.latency, h.server(r))
	if !w.run(100 * h.pages) {
		t.Fatalf("seed %d: the crawl of %+v does not end", seed, h)
	}
	for _, u := range w.urls {
		if u.outcome != "Succeeded" && !h.isBad(u.n) {
			t.Errorf("seed %d: page %d of %+v ended as %s", seed, u.n, h, u.outcome)
			break
		}
	}
	var last time.Duration
	var refused, refusedByLast int
	var pauses []*exchange
	for _, x := range w.log {
		if int(seed) == *traceSeed {
			t.Logf("%9.3f %d %s queue %d, rate %.2f from %.2f, settled %v, noise %.3f", x.sent.Seconds(), x.inFlight,
				cmp.Or(x.reply.category, "ok"), x.turn.Queue, x.pace.Rate(), x.pace.Base, x.pace.Settled, x.pace.Noise.Share)
		}
		pauses = slices.DeleteFunc(pauses, func(p *exchange) bool { return x.sent >= p.sent+p.reply.took+p.reply.retryAfter })
		if slices.ContainsFunc(pauses, func(p *exchange) bool { return x.sent > p.sent+p.reply.took }) {
			t.Fatalf("seed %d: a request at %s cuts a Retry-After short", seed, x.sent)
		}
		if x.reply.retryAfter > 0 {
			pauses = append(pauses, x)
		}
		if x.reply.category != "" {
			refused++
		} else if x.url != nil {
			last, refusedByLast = x.sent+x.reply.took, refused
		}
	}
	return score{seed, h, last.Seconds() / h.floor(r).Seconds(), float64(refusedByLast)/float64(h.pages) - h.noise - float64(h.bad)/float64(h.pages)}
}

func quantile(scores []score, of func(score) float64, q float64) float64 {
	sorted := slices.SortedFunc(slices.Values(scores), func(a, b score) int { return cmp.Compare(of(a), of(b)) })
	return of(sorted[int(q*float64(len(sorted)-1))])
}

// TestRandomHosts holds the built-in policy to the least time in which each of many hosts can be crawled. With -v it
// prints the figures by kind of host.
func TestRandomHosts(t *testing.T) {
	groups := map[string][]score{}
	for seed := range *hostCount {
		s := crawlHost(t, *firstSeed+seed)
		noisy := map[bool]string{true: "noisy", false: "clean"}[s.host.noise > 0 || s.host.bad > 0]
		for _, name := range []string{"all", fmt.Sprintf("%s, says %s, %s", s.host.kind, s.host.says, noisy)} {
			groups[name] = append(groups[name], s)
		}
	}
	ratio, refused := func(s score) float64 { return s.ratio }, func(s score) float64 { return s.refused }
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		g := groups[name]
		worst := slices.MaxFunc(g, func(a, b score) int { return cmp.Compare(a.ratio, b.ratio) })
		t.Logf("%-34s %4d hosts: time %.2f, 95%% %.2f, worst %.1f (seed %d); avoidable refusals %.0f%%, 95%% %.0f%%", name, len(g),
			quantile(g, ratio, 0.5), quantile(g, ratio, 0.95), worst.ratio, worst.seed, 100*quantile(g, refused, 0.5), 100*quantile(g, refused, 0.95))
	}
	if median, high := quantile(groups["all"], ratio, 0.5), quantile(groups["all"], ratio, 0.95); median > 1.25 || high > 2 {
		t.Errorf("the median host takes %.2f times its floor, and one in twenty over %.2f times", median, high)
	}
}
