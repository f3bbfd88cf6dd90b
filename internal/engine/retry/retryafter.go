package retry

import (
	"math"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// endlessWait stands for any Retry-After too large to do arithmetic on.
const endlessWait = 100 * 365 * 24 * time.Hour

var seconds = regexp.MustCompile(`^[0-9]*\.?[0-9]+$`)

// RetryAfter is the wait that a response asks for, in whole seconds, or 0 if it names none that can be used.
// A date is measured against the response's own Date, since the server's clock is not ours.
func RetryAfter(header http.Header, now time.Time) time.Duration {
	value := strings.TrimSpace(header.Get("Retry-After"))
	if value == "" {
		return 0
	}
	var wait float64
	if seconds.MatchString(value) {
		// The only error left is a number too large, which gives infinity.
		wait, _ = strconv.ParseFloat(value, 64)
	} else if until, err := http.ParseTime(value); err == nil {
		if date, err := http.ParseTime(header.Get("Date")); err == nil {
			now = date
		}
		wait = until.Sub(now).Seconds()
	}
	return time.Duration(math.Ceil(min(max(wait, 0), endlessWait.Seconds()))) * time.Second
}
