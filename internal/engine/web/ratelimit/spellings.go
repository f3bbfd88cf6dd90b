package ratelimit

import (
	"cmp"
	"net/http"
	"slices"
)

// family is a set of headers that give one value each.
type family struct {
	remaining, limit, policy string
	// resets are in order of preference. A time from now needs no clock, so it goes first.
	resets []string
	// window is set if the headers' names give it.
	window string
}

var families = []family{
	prefixed("Ratelimit-"),    // The IETF's drafts up to 6, and GitLab.
	prefixed("X-Ratelimit-"),  // GitHub, Discord, Reddit and most others.
	prefixed("X-Rate-Limit-"), // Okta and X.
	prefixed("Rate-Limit-"),
	suffixed("Requests", ""),                                                                          // OpenAI.
	suffixed("Second", "1s"), suffixed("Minute", "1m"), suffixed("Hour", "1h"), suffixed("Day", "1d"), // Kong.
	{remaining: "Anthropic-Ratelimit-Requests-Remaining", resets: []string{"Anthropic-Ratelimit-Requests-Reset"}},
}

func prefixed(prefix string) family {
	return family{
		remaining: prefix + "Remaining", limit: prefix + "Limit", policy: prefix + "Policy",
		resets: []string{prefix + "Reset-After", prefix + "Reset", prefix + "Resettime"},
	}
}

func suffixed(suffix, window string) family {
	return family{
		remaining: "X-Ratelimit-Remaining-" + suffix, limit: "X-Ratelimit-Limit-" + suffix,
		resets: []string{"X-Ratelimit-Reset-" + suffix}, window: window,
	}
}

// claims returns every quota that the headers speak of. With none it costs a lookup for each spelling.
func claims(h http.Header) []claim {
	var all []claim
	if lines := h["Ratelimit"]; len(lines) > 0 {
		all = combinedClaims(lines, items(h["Ratelimit-Policy"]))
	}
	for i := range families {
		if f := &families[i]; len(h[f.remaining]) > 0 {
			all = append(all, f.claims(h)...)
		}
	}
	return all
}

// claims pairs the headers' values by position, since each may list several quotas.
func (f *family) claims(h http.Header) []claim {
	var resets []string
	if i := slices.IndexFunc(f.resets, func(name string) bool { return h.Get(name) != "" }); i >= 0 {
		resets = times(h[f.resets[i]])
	}
	limits := items(h[f.limit])
	// The first drafts list the policies after the limit.
	policies := append(items(h[f.policy]), limits...)
	remaining := items(h[f.remaining])
	var all []claim
	for i, left := range remaining {
		limit := at(limits, i).value
		if limit == "0" && len(remaining) > 1 {
			continue // Beside other quotas, this stands for one that does not apply.
		}
		window := cmp.Or(left.window(), f.window, windowOf(policies, limit))
		all = append(all, claim{remaining: left.value, reset: at(resets, i), window: window})
	}
	return all
}

// combinedClaims reads the RateLimit header. Draft 7 has `limit=100, remaining=50, reset=30`, and later ones have
// `"name";r=50;t=30` for each policy.
func combinedClaims(lines []string, policies []item) []claim {
	if pairs := list(lines); lookup(pairs, "remaining") != "" {
		window := windowOf(policies, lookup(pairs, "limit"))
		return []claim{{remaining: lookup(pairs, "remaining"), reset: lookup(pairs, "reset"), window: window}}
	}
	var all []claim
	for _, quota := range items(lines) {
		policy := at(policies, slices.IndexFunc(policies, func(p item) bool { return p.value == quota.value }))
		// Other units count bytes, or requests in flight.
		if unit := lookup(policy.params, "qu"); unit == "" || unit == "requests" || unit == "request" {
			all = append(all, claim{remaining: lookup(quota.params, "r"), reset: lookup(quota.params, "t"), window: policy.window()})
		}
	}
	return all
}

// windowOf returns the window of the policy with that limit or, if no limit is given, of the only policy.
func windowOf(policies []item, limit string) string {
	for _, p := range policies {
		applies := p.value == limit || lookup(p.params, "q") == limit && limit != "" || limit == "" && len(policies) == 1
		if window := p.window(); applies && window != "" {
			return window
		}
	}
	return ""
}

func (i item) window() string { return cmp.Or(lookup(i.params, "w"), lookup(i.params, "window")) }

// at returns s[i], or the zero value if there is none.
func at[T any](s []T, i int) (value T) {
	if i >= 0 && i < len(s) {
		return s[i]
	}
	return value
}
