package retry_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/engine/retry"
)

// life fails one URL in the given categories, in turn, until it is a dead letter. It lists the waits, with | before
// each requeue.
func life(p *retry.Policy, f retry.Failed, categories ...v1alpha1.Category) string {
	var (
		waits  []string
		budget retry.Budget
	)
	f.Now = time.Unix(0, 0)
	for n := 0; ; n++ {
		f.Category, f.Began = categories[n%len(categories)], f.Now
		d := p.Decide(budget, f)
		if d.Step == retry.DeadLetter {
			return strings.Join(waits, " ")
		}
		if d.Step == retry.Requeue {
			waits = append(waits, "|")
		}
		waits, budget, f.Now = append(waits, d.Wait.String()), d.Budget, f.Now.Add(d.Wait)
	}
}

func TestLives(t *testing.T) {
	const once = "requeue: {after: []}\n"
	server := func(settings string) string { return once + "categories: [{name: Server, " + settings + "}]" }
	for _, c := range []struct {
		name, policy, categories, want string
		failed                         retry.Failed
	}{
		{name: "built-in", categories: "ParseTransient", want: "1s 2s | 1m0s 1s 2s | 5m0s 1s 2s | 30m0s 1s 2s"},
		{name: "no rounds", policy: once, categories: "Network", want: "500ms 1s 2s 4s 8s"},
		{name: "never retried", categories: "ParseStructural"},
		{name: "zero turns rounds off", policy: "categories: [{name: Server, maxRetries: 0}]", categories: "Server"},
		{name: "zero overall", policy: "maxRetries: 0", categories: "Server"},
		{name: "not a requeued category", policy: "requeue: {categories: []}", categories: "ParseTransient", want: "1s 2s"},
		{name: "linear", policy: once, categories: "RateLimit", want: "5s 10s 15s 20s 25s 30s 35s 40s 45s 50s"},
		{name: "steps", policy: server("maxRetries: 4, backoff: {steps: [0s, 1m]}"), categories: "Server", want: "0s 1m0s 1m0s 1m0s"},
		{name: "constant has no cap", policy: server("maxRetries: 2, backoff: {strategy: Constant, initial: 2m}"), categories: "Server", want: "2m0s 2m0s"},
		{name: "cap", policy: server("backoff: {multiplierPercent: 300, max: 5s}"), categories: "Server", want: "500ms 1.5s 4.5s 5s 5s"},
		{name: "built-in cap yields", policy: server("maxRetries: 2, backoff: {initial: 1m}"), categories: "Server", want: "1m0s 1m0s"},
		{name: "across categories", policy: once + "maxRetries: 3", categories: "Server Network", want: "500ms 500ms 1s"},
		{name: "in time", policy: once + "maxElapsed: 4s", categories: "Server", want: "500ms 1s 2s"},
		{name: "Retry-After outlasts a round", failed: retry.Failed{RetryAfter: time.Hour}, categories: "RateLimit", want: "| 1h0m0s | 1h0m0s | 1h0m0s"},
		{name: "Retry-After above the max", failed: retry.Failed{RetryAfter: 26 * time.Hour}, categories: "RateLimit"},
		{name: "Retry-After on a 500", policy: once, failed: retry.Failed{RetryAfter: 3 * time.Second}, categories: "Server", want: "3s 3s 3s 4s 8s"},
		{name: "blocked", categories: "Blocked"},
		{name: "blocked, perhaps by chance", failed: retry.Failed{Evidence: retry.Evidence{BlockedRetries: 3}}, categories: "Blocked", want: "500ms 1s 1.5s"},
		{
			name: "blocked, and not to be retried", policy: "categories: [{name: Blocked, maxRetries: 0}]",
			failed: retry.Failed{Evidence: retry.Evidence{BlockedRetries: 3}}, categories: "Blocked",
		},
		{name: "blocked with proxies", failed: retry.Failed{HasProxies: true}, categories: "Blocked", want: "0s 0s"},
		{name: "blocked and insisting", policy: "categories: [{name: Blocked, maxRetries: 1}]", categories: "Blocked", want: "0s"},
		{name: "no credentials", categories: "Auth"},
		{name: "credentials", failed: retry.Failed{HasCredentials: true}, categories: "Auth", want: "0s"},
		{name: "no token", failed: retry.Failed{HasCredentials: true, OurSide: true}, categories: "Auth", want: "0s | 1m0s 0s | 5m0s 0s | 30m0s 0s"},
		{name: "expiries are free", policy: once + "maxRetries: 2", failed: retry.Failed{HasCredentials: true}, categories: "Auth Server", want: "0s 500ms 0s 1s 0s"},
		{name: "proxies are free", policy: once + "maxRetries: 1", categories: "Proxy Proxy Server", want: "0s 0s 500ms 0s 0s"},
		{name: "unrepeatable", failed: retry.Failed{Unrepeatable: true}, categories: "Server"},
	} {
		t.Run(c.name, func(t *testing.T) {
			var categories []v1alpha1.Category
			for name := range strings.FieldsSeq(c.categories) {
				categories = append(categories, v1alpha1.Category(name))
			}
			if got := life(policy(t, c.policy), c.failed, categories...); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestNoLimitIsPassedAndNoWaitCutShort(t *testing.T) {
	for seed := range uint64(500) {
		r := rand.New(rand.NewPCG(seed, 0))
		limit := r.IntN(15)
		p := policy(t, fmt.Sprintf("{maxRetries: %d, categories: [{name: Server, maxRetries: 99, backoff: {multiplierPercent: 9000, max: 1m, jitterPercent: 100}}]}", limit))
		var (
			budget  retry.Budget
			charged int
		)
		now := time.Unix(0, 0)
		for attempts := 1; ; attempts++ {
			f := retry.Failed{
				Category: v1alpha1.Categories[r.IntN(7)], Began: now, Now: now, HasProxies: true, HasCredentials: true,
				RetryAfter: time.Duration(r.IntN(2)*r.IntN(300)) * time.Second, Jitter: 2*r.Float64() - 1,
			}
			if f.Category == v1alpha1.Proxy {
				f.RetryAfter = 0
			} else if f.Category != v1alpha1.Auth {
				charged++
			}
			d := p.Decide(budget, f)
			if d.Step == retry.DeadLetter {
				break
			}
			now = now.Add(d.Wait)
			if d.Step == retry.Requeue {
				charged = 0
			} else if now.Sub(d.Budget.Since) > 15*time.Minute || d.Wait > max(2*time.Minute, f.RetryAfter) {
				t.Fatalf("seed %d: a wait of %s, %s into the round", seed, d.Wait, now.Sub(d.Budget.Since))
			}
			if budget = d.Budget; d.Wait < f.RetryAfter || charged > limit || budget.Round > 3 || attempts > 1000 {
				t.Fatalf("seed %d: attempt %d, %d charged: %+v after %+v", seed, attempts, charged, d, f)
			}
		}
	}
}

func TestRepeatable(t *testing.T) {
	builtIn, key := policy(t, ""), map[string]string{"idempotency-key": "7"}
	if !builtIn.Repeatable("PUT") || builtIn.Repeatable("POST") || builtIn.Repeatable("PATCH") || !builtIn.Repeatable("POST", nil, key) {
		t.Error("the built-in policy must repeat POST and PATCH only with a key")
	}
	if own := policy(t, "methods: [POST]"); !own.Repeatable("POST") || own.Repeatable("PUT") {
		t.Error("methods must replace the built-in list")
	}
}
