// Package ratelimit reads what a response's headers say about a server's limits: how long to stay away, and how much
// of a quota is left. It does no I/O and takes the time as an input. Header names must be in canonical form.
package ratelimit

import (
	"net/http"
	"time"
)

// waitHeaders ask for a wait. A bare number in one counts in its unit.
var waitHeaders = []struct {
	name string
	unit time.Duration
}{
	{"Retry-After", time.Second},
	{"X-Retry-After", time.Second},
	{"X-Ratelimit-Retry-After", time.Second},
	{"X-Rate-Limit-Retry-After-Seconds", time.Second},
	{"Retry-After-Ms", time.Millisecond},
	{"X-Ms-Retry-After-Ms", time.Millisecond},
}

// longAgo is further in the past than any time at which a server would ask us to come back.
const longAgo = -365 * 24 * time.Hour

// RetryAfter is the wait that a response asks for, rounded up to whole seconds, or 0 if it names none that can be used.
// Of several it is the longest. A quota's reset is not such a wait, since servers name it in every response.
func RetryAfter(h http.Header, now time.Time) time.Duration {
	var longest time.Duration
	for _, header := range waitHeaders {
		for _, value := range times(h[header.name]) {
			// Any more slack could cut the wait short.
			wait, _ := until(value, header.unit, serverTime(h, now, dateResolution))
			if n, ok := number(value); ok && wait < longAgo {
				// It only looks like a Unix time.
				wait = scale(n, header.unit)
			}
			longest = max(longest, wait)
		}
	}
	return (longest + time.Second - 1).Truncate(time.Second)
}
