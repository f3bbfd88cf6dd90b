package ratelimit_test

import (
	"math"
	"net/http"
	"strings"
	"testing"
	"time"

	"crawloperator.dev/operator/internal/engine/web/ratelimit"
)

// now is a quarter of a second past the Unix time 1798891200.
var now = time.Date(2027, 1, 2, 12, 0, 0, 250e6, time.UTC)

const century = 100 * 365 * 24 * time.Hour

// header reads lines that are separated by " | ".
func header(text string) http.Header {
	h := http.Header{}
	for line := range strings.SplitSeq(text, " | ") {
		name, value, _ := strings.Cut(line, ": ")
		h.Add(name, value)
	}
	return h
}

func TestRetryAfterSpellings(t *testing.T) {
	for want, values := range map[time.Duration][]string{
		time.Second: {" 0.5 ", ".001", "250ms"},
		time.Minute: {
			"60", "+60", "59.01", "6e1", `"60"`, "60;jitter=5", "30, 60", "60s", "1m0s", "60 Seconds", "1 min",
			"1798891260", "1798891259.5", "1798891260000", "1798891260000000", "1798891260000000000",
			"Sat, 02 Jan 2027 12:01:00 GMT", "Saturday, 02-Jan-27 12:01:00 GMT", "Sat Jan  2 12:01:00 2027",
			"Sat, 2 Jan 2027 12:01:00 UTC", "Sat, 02 Jan 2027 13:01:00 +0100", "Sat, 02 Jan 2027 04:01:00 PST",
			"2027-01-02T12:01:00Z", "2027-01-02T13:00:59.900+01:00", "2027-01-02T12:01Z", "2027-01-02 12:01:00 UTC",
			"2027-01-02 12:01:00", "Sat Jan 02 2027 13:01:00 GMT+0100 (Central European Standard Time)",
			"5, Sat, 02 Jan 2027 12:01:00 GMT",
		},
		24 * time.Hour:    {"86400", "1 day", "23h 60m"},
		1e9 * time.Second: {"1000000000"},
		century:           {"Fri, 31 Dec 9999 23:59:59 GMT", "9999999999", "99999999999", strings.Repeat("9", 400), "99999999d"},
		0: {
			"", "0", "-5", "soon", "NaN", "Inf", "0x10", "5 parsecs", "1798891100", "Sat, 02 Jan 2027 11:00:00 GMT",
			"Sat, 02 Jan 2027 12:01:00 XYZ",
		},
	} {
		for _, value := range values {
			if got := ratelimit.RetryAfter(http.Header{"Retry-After": {value}}, now); got != want {
				t.Errorf("%.70q: got %s, want %s", value, got, want)
			}
		}
	}
}

func TestRetryAfterHeadersAndClocks(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"Retry-After: 5 | Retry-After: 9":                                                  9,
		"Retry-After: 1 | retry-after-ms: 1500":                                            2,
		"x-ms-retry-after-ms: 100":                                                         1,
		"X-Retry-After: 7":                                                                 7,
		"X-RateLimit-Retry-After: 7":                                                       7,
		"X-Rate-Limit-Retry-After-Seconds: 7":                                              7,
		"X-RateLimit-Reset: 30":                                                            0,
		"Retry-After: 1798891230 | Date: Sat, 02 Jan 2027 12:00:00 GMT":                    30,
		"Retry-After: 1798891230 | Date: Sat, 02 Jan 2027 11:59:59 GMT":                    31,
		"Retry-After: 1798894830 | Date: Sat, 02 Jan 2027 13:00:00 GMT":                    30,
		"Retry-After: Sat, 02 Jan 2027 09:00:30 GMT | Date: Sat, 02 Jan 2027 09:00:00 GMT": 30,
	} {
		if got := ratelimit.RetryAfter(header(text), now); got/time.Second != want {
			t.Errorf("%s: got %s, want %ds", text, got, want)
		}
	}
}

func TestQuotaOf(t *testing.T) {
	const github = "X-RateLimit-Remaining: 7 | X-RateLimit-Reset: 1798891230"
	for _, c := range []struct {
		name, header string
		remaining    int
		reset        string
	}{
		{"draft 6", "RateLimit-Limit: 10 | RateLimit-Remaining: 7 | RateLimit-Reset: 30", 7, "30s"},
		{"draft 3's window", "RateLimit-Limit: 10, 99;w=3600, 10;w=60 | RateLimit-Remaining: 7", 7, "1m"},
		{"draft 6's window", "RateLimit-Remaining: 7 | RateLimit-Policy: 10;w=60", 7, "1m"},
		{"draft 7", "RateLimit: limit=10, remaining=7, reset=30 | RateLimit-Policy: 10;w=60", 7, "30s"},
		{"draft 7's window", "RateLimit: limit=10, remaining=7 | RateLimit-Policy: 99;w=3600, 10;w=60", 7, "1m"},
		{"draft 8", `RateLimit: "a,b;r=1"; r=7; t=30; pk=:YQ==:`, 7, "30s"},
		{"draft 8's window", `RateLimit: "b";r=7 | RateLimit-Policy: "a";q=99;w=3600, "b";q=10;w=60`, 7, "1m"},
		{"the fewest left", `RateLimit: "day";r=3;t=900 | RateLimit: "burst";r=7;t=1`, 3, "15m"},
		{"both used up", `RateLimit: "burst";r=0;t=1, "day";r=0;t=900`, 0, "15m"},
		{"one is over", `RateLimit: "burst";r=0;t=0, "day";r=3;t=900`, 3, "15m"},
		{"bytes", `RateLimit: "a";r=1;t=5, "b";r=7;t=30 | RateLimit-Policy: "a";q=9;qu="content-bytes"`, 7, "30s"},
		{"GitHub", github, 7, "29.75s"},
		{"GitLab", "RateLimit-Remaining: 0 | RateLimit-Reset: 1798891230", 0, "29.75s"},
		{"a date", "RateLimit-Remaining: 0 | RateLimit-ResetTime: Sat, 02 Jan 2027 12:00:30 GMT", 0, "29.75s"},
		{"milliseconds", "X-Rate-Limit-Remaining: 7 | X-Rate-Limit-Reset: 1798891200750", 7, "500ms"},
		{"Discord", github + ".123 | X-RateLimit-Reset-After: 1.337", 7, "1.337s"},
		{"Reddit", "X-Ratelimit-Remaining: 598.7 | X-Ratelimit-Reset: 412", 598, "412s"},
		{"OpenAI", "x-ratelimit-remaining-requests: 59 | x-ratelimit-reset-requests: 6m0s | x-ratelimit-remaining-tokens: 1", 59, "6m"},
		{"Anthropic", "anthropic-ratelimit-requests-remaining: 7 | anthropic-ratelimit-requests-reset: 2027-01-02T12:00:30Z", 7, "29.75s"},
		{"Docker Hub", "RateLimit-Limit: 100;w=21600 | RateLimit-Remaining: 76;w=21600", 76, "6h"},
		{"windows in names", "X-RateLimit-Remaining-Second: 9 | X-RateLimit-Remaining-Hour: 7", 7, "1h"},
		{"one quota twice", "X-RateLimit-Remaining-Minute: 7 | RateLimit-Remaining: 7 | RateLimit-Reset: 12", 7, "12s"},
		{"lists", "X-RateLimit-Remaining: 9, 7 | X-RateLimit-Reset: 1, 900", 7, "15m"},
		{"a limit of 0 in a list", "X-RateLimit-Limit: 10, 0 | X-RateLimit-Remaining: 9, 0 | X-RateLimit-Reset: 1, 900", 9, "1s"},
		{"a huge quota", "X-RateLimit-Remaining: 1e99 | X-RateLimit-Reset: 1", math.MaxInt32, "1s"},
		{"a past reset", "X-RateLimit-Remaining: 0 | X-RateLimit-Reset: 1798891100", 0, "0s"},
		{"clocks agree", github + " | Age: 0 | Date: Sat, 02 Jan 2027 12:00:00 GMT", 7, "29.75s"},
		{"a second began in transit", github + " | Date: Sat, 02 Jan 2027 11:59:59 GMT", 7, "29.75s"},
		{"our clock is ahead", github + " | Date: Sat, 02 Jan 2027 11:59:00 GMT", 7, "90s"},
		{"our clock is behind", github + " | Date: Sat, 02 Jan 2027 12:00:20 GMT", 7, "10s"},
	} {
		reset, _ := time.ParseDuration(c.reset)
		want := ratelimit.Quota{Remaining: c.remaining, Reset: reset}
		if got, ok := ratelimit.QuotaOf(header(c.header), now); !ok || got != want {
			t.Errorf("%s: got %v, %t, want %v", c.name, got, ok, want)
		}
	}
}

func TestNoQuota(t *testing.T) {
	for _, text := range []string{
		"X-RateLimit-Remaining: 7",
		"X-RateLimit-Limit: 10 | X-RateLimit-Reset: 30",
		"X-RateLimit-Remaining: -1 | X-RateLimit-Reset: 30",
		"X-RateLimit-Remaining: unlimited | X-RateLimit-Reset: 30",
		"X-RateLimit-Remaining: 7 | X-RateLimit-Reset: soon",
		"X-RateLimit-Remaining: 7 | X-RateLimit-Reset: 30 | Age: 1",
		"RateLimit-Remaining: 7 | RateLimit-Policy: 10;w=1, 99;w=60",
		`RateLimit-Policy: "a";q=10;w=60`,
		`RateLimit: "a";r=7 | RateLimit-Policy: "b";q=10;w=60`,
		`RateLimit: ;;,,="\`,
	} {
		if got, ok := ratelimit.QuotaOf(header(text), now); ok {
			t.Errorf("%s: got %v", text, got)
		}
	}
}

func TestAnOrdinaryResponseCostsNoAllocation(t *testing.T) {
	h := header("Date: Sat, 02 Jan 2027 12:00:00 GMT | Content-Type: text/html | Age: 5")
	if n := testing.AllocsPerRun(10, func() { ratelimit.QuotaOf(h, now); ratelimit.RetryAfter(h, now) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}
