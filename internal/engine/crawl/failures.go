package crawl

import (
	"time"

	"crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/engine/failure"
	"crawloperator.dev/operator/internal/engine/frontier"
	"crawloperator.dev/operator/internal/engine/retry"
	"crawloperator.dev/operator/internal/engine/store/ledger"
)

func (t *task) cause() frontier.Cause {
	f := *t.verdict
	if len(t.subject.via) > 0 && t.kind != robotsTask {
		f.Detail = joinDetails(f.Detail, "after a redirect to "+t.request.URL.String())
	}
	return frontier.CauseOf(&f)
}

func joinDetails(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + "; " + second
}

// settleFailure asks the policy what the failure means for the URL, and the frontier whether it is the URL's at all.
func (c *Crawl) settleFailure(t *task, now time.Time) {
	e, final := t.entry, t.unrepeatable && !t.refused
	decision := c.settings.policy.Decide(e.Budget, retry.Failed{
		Category: t.verdict.Category, Began: t.began, Now: now, RetryAfter: t.retryAfter, Unrepeatable: final,
		Blameless:  t.verdict.Blameless,
		HasProxies: t.client.HasProxies(), HasCredentials: t.authenticated(), Jitter: jitter(),
	})
	c.takeActions(t)
	ruling := c.tellFrontier(t, &frontier.Result{
		Charge:    frontier.Charge{URL: uint64(e.ID), Before: e.Budget, Final: final},
		RoundOver: decision.Step == retry.Requeue, Suspicious: t.suspicious(decision),
	}, now)
	if isParseError(t.verdict.Category) && t.kind == pageTask {
		c.keepUnparsed(t)
	}

	attempt := t.attempt()
	attempt.Cause = t.cause()
	if ruling.Free != "" && !final {
		attempt.Next, attempt.Why = "not counted", ruling.Free
		c.noteAttempt(e, attempt)
		e.State, e.Cause = v1alpha1.URLRetrying, attempt.Cause
		c.ledger.Queue(e, e.Place.Host, frontier.Retry, now)
	} else {
		e.MayHaveActed = final
		c.charge(t, attempt, decision, now)
	}
	c.refund(ruling.Refunds, now)
	c.catchUpWithEdit(t, now)
}

func (t *task) authenticated() bool {
	// A bucket is always read with its Secret's keys, and a token is only asked for with credentials.
	return t.response == nil || t.response.Authenticated || t.verdict != nil && t.verdict.Blameless
}

// suspicious reports whether a failure more likely concerns the whole host, although too few have been seen to open
// its breaker.
func (t *task) suspicious(d retry.Decision) bool {
	h := t.host
	if t.kind == robotsTask {
		return !h.Health.Served
	}
	badCredentials := t.verdict.Category == v1alpha1.Auth && t.authenticated() && d.Step == retry.DeadLetter
	return badCredentials && (!h.Health.Served || h.Backlog.Fresh == 0)
}

func (c *Crawl) takeActions(t *task) {
	if t.verdict == nil || t.response == nil {
		return
	}
	category := t.verdict.Category
	if c.settings.policy.Takes(category, v1alpha1.RotateProxy) && t.client.HasProxies() {
		t.client.RotateProxy(t.response, category == v1alpha1.Blocked)
		if t.entry != nil {
			t.entry.Avoid = uint32(t.response.Exit)
		}
	}
	if c.settings.policy.Takes(category, v1alpha1.RefreshCredentials) {
		t.client.RefreshCredentials(t.response)
	}
}

// charge carries out the policy's decision.
func (c *Crawl) charge(t *task, attempt ledger.Attempt, d retry.Decision, now time.Time) {
	e, due := t.entry, now.Add(d.Wait)
	e.Budget, attempt.Why = d.Budget, d.Why
	c.rewind(e)
	switch d.Step {
	case retry.Retry:
		attempt.Next = "retry in " + d.Wait.String()
	case retry.Requeue:
		attempt.Next = "requeued for " + due.UTC().Format(time.TimeOnly)
		c.state.Report.Requeues++
	case retry.DeadLetter:
		attempt.Next = "dead letter"
	}
	c.noteAttempt(e, attempt)
	if d.Step != retry.DeadLetter {
		e.State, e.Cause = v1alpha1.URLRetrying, attempt.Cause
		c.ledger.Queue(e, hostOf(e), frontier.Retry, due)
		return
	}
	cause := attempt.Cause
	if gaveUp := t.host.Health.GaveUp; gaveUp.Reason == failure.RetryAfterTooLong && t.retryAfter > 0 && !e.MayHaveActed {
		cause = gaveUp
	}
	c.end(e, v1alpha1.URLDeadLettered, cause)
}

// refund takes back failures that turned out to be a host's or our own, even those that made a dead letter.
func (c *Crawl) refund(charges []frontier.Charge, now time.Time) {
	for _, charge := range charges {
		e := c.ledger.Entry(ledger.ID(charge.URL))
		if e == nil || len(e.History) == 0 || e.MayHaveActed {
			continue
		}
		last := &e.History[len(e.History)-1]
		budget, ok := e.Budget.Refunded(charge.Before)
		// Since that failure the entry may have ended, or gone to be parsed again, for another cause.
		if !ok || e.Cause != last.Cause || e.Cause.Category == "" || isParseError(e.Cause.Category) {
			continue
		}
		e.Budget, e.State = budget, v1alpha1.URLRetrying
		last.Next, last.Why = "not counted", "other requests failed too, so the fault was not this URL's"
		if !c.ledger.InFlight(e) {
			c.ledger.Queue(e, hostOf(e), frontier.Retry, now)
		}
	}
}

// outcomeUnknown ends a request that was cut off and must not be sent again.
func (c *Crawl) outcomeUnknown(e *ledger.Entry, now time.Time) {
	e.MayHaveActed = true
	c.deadLetter(e, permanent(failure.OutcomeUnknown,
		"the fetcher stopped while the request was in flight, so the server may have acted on it"), now)
}

// deadLetter ends an entry whose attempt the fetcher did not see the end of.
func (c *Crawl) deadLetter(e *ledger.Entry, cause frontier.Cause, now time.Time) {
	c.noteAttempt(e, ledger.Attempt{Millis: now.UnixMilli(), Cause: cause, Next: "dead letter"})
	c.ledger.Finish(e, v1alpha1.URLDeadLettered, cause)
}

func permanent(reason, detail string) frontier.Cause {
	return frontier.CauseOf(&failure.Failure{Category: v1alpha1.Permanent, Reason: reason, Detail: detail})
}
