package ratelimit

import (
	"math"
	"net/http"
	"regexp"
	"strings"
	"time"
)

// endless stands for any time too far away to do arithmetic on.
const endless = 100 * 365 * 24 * time.Hour

// dateResolution is how far the Date header can be behind the clock that it was read from.
const dateResolution = time.Second

// serverTime is what the server's clock says now. Ours is the more precise, so it is used unless it is behind the
// response's Date, or ahead of it by the slack or more.
func serverTime(h http.Header, now time.Time, slack time.Duration) time.Time {
	if date, ok := parseDate(h.Get("Date")); ok && (now.Before(date) || now.Sub(date) >= slack) {
		return date
	}
	return now
}

// times splits a header's lines into the times that they list. A date's own comma does not split it.
func times(lines []string) []string {
	var all []string
	for _, value := range list(lines) {
		if last := len(all) - 1; last >= 0 && weekday.MatchString(all[last]) {
			all[last] += ", " + value
		} else {
			all = append(all, value)
		}
	}
	for i, value := range all {
		all[i] = parseItem(value).value
	}
	return all
}

var weekday = regexp.MustCompile(`(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*$`)

// until reads a number of units, a Unix time, a duration or a date as the time from now. That of the past is negative.
func until(value string, unit time.Duration, now time.Time) (time.Duration, bool) {
	if n, ok := number(value); ok {
		if at, ok := unixTime(n); ok {
			return min(at.Sub(now), endless), true
		}
		return scale(n, unit), true
	}
	if d, ok := parseDuration(value); ok {
		return d, true
	}
	if at, ok := parseDate(value); ok {
		return min(at.Sub(now), endless), true
	}
	return 0, false
}

func scale(n float64, unit time.Duration) time.Duration {
	return time.Duration(math.Round(min(n*float64(unit), float64(endless))))
}

// unixTime tells a Unix time and its unit by its size: in seconds it has had ten digits since 2001.
func unixTime(n float64) (time.Time, bool) {
	for _, perSecond := range []float64{1, 1e3, 1e6, 1e9} {
		if seconds := n / perSecond; seconds >= 1e9 && seconds < 1e10 {
			return time.UnixMicro(int64(math.Round(seconds * 1e6))), true
		}
	}
	return time.Time{}, false
}

var (
	durationPart = regexp.MustCompile(`^([0-9]*\.?[0-9]+) *([a-z]+) *`)
	units        = map[string]time.Duration{
		"ms": time.Millisecond, "millisecond": time.Millisecond, "milliseconds": time.Millisecond,
		"s": time.Second, "sec": time.Second, "secs": time.Second, "second": time.Second, "seconds": time.Second,
		"m": time.Minute, "min": time.Minute, "mins": time.Minute, "minute": time.Minute, "minutes": time.Minute,
		"h": time.Hour, "hr": time.Hour, "hrs": time.Hour, "hour": time.Hour, "hours": time.Hour,
		"d": 24 * time.Hour, "day": 24 * time.Hour, "days": 24 * time.Hour,
	}
)

// parseDuration reads the likes of "6m0s" and "30 seconds".
func parseDuration(value string) (time.Duration, bool) {
	var sum time.Duration
	for rest := strings.ToLower(value); rest != ""; {
		part := durationPart.FindStringSubmatch(rest)
		if part == nil || units[part[2]] == 0 {
			return 0, false
		}
		n, _ := number(part[1]) // The pattern admits only numbers.
		sum, rest = min(sum+scale(n, units[part[2]]), endless), rest[len(part[0]):]
	}
	return sum, value != ""
}

var (
	// dateLayouts are HTTP's three, ISO 8601's, and what JavaScript, Python and Ruby print. With no zone a date is in UTC.
	dateLayouts = []string{
		"Mon, 2 Jan 2006 15:04:05 -0700", "Monday, 02-Jan-06 15:04:05 -0700", time.ANSIC,
		time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05",
		"Mon Jan 2 2006 15:04:05 GMT-0700", "2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05 -0700", time.DateTime,
	}
	// zones are the names of RFC 5322, and UTC. Go would take a name that it does not know for UTC.
	zones = map[string]string{
		"GMT": "+0000", "UTC": "+0000", "UT": "+0000", "EST": "-0500", "EDT": "-0400", "CST": "-0600", "CDT": "-0500",
		"MST": "-0700", "MDT": "-0600", "PST": "-0800", "PDT": "-0700",
	}
)

func parseDate(value string) (time.Time, bool) {
	value, _, _ = strings.Cut(value, " (") // JavaScript adds the zone's long name.
	if value == "" {
		return time.Time{}, false
	}
	last := strings.LastIndexByte(value, ' ') + 1
	if offset, ok := zones[value[last:]]; ok {
		value = value[:last] + offset
	}
	for _, layout := range dateLayouts {
		if at, err := time.ParseInLocation(layout, value, time.UTC); err == nil {
			return at, true
		}
	}
	return time.Time{}, false
}
