package plan

import (
	"testing"
	"time"

	api "crawloperator.dev/operator/api/v1alpha1"
)

func TestSchedule(t *testing.T) {
	for _, c := range []struct {
		name, schedule, zone string
		// The first is where to start, and the rest are the ticks that follow.
		times []string
	}{
		{"UTC whatever the clock's zone", " 0 3 * * * ", "", []string{"2027-01-02T09:00:00+09:00", "2027-01-02T03:00:00Z", "2027-01-03T03:00:00Z"}},
		{"a name in a zone", "@daily", "Asia/Tokyo", []string{"2027-01-02T00:00:00Z", "2027-01-02T15:00:00Z"}},
		{"day or weekday", "0 0 13 * FRI", "", []string{"2027-01-07T00:00:00Z", "2027-01-08T00:00:00Z", "2027-01-13T00:00:00Z"}},
		{"a leap day", "0 0 29 2 *", "", []string{"2027-01-01T00:00:00Z", "2028-02-29T00:00:00Z", "2032-02-29T00:00:00Z"}},
		{"a time that summer skips", "30 2 * * *", "Europe/Berlin", []string{"2027-03-27T12:00:00Z", "2027-03-28T03:30:00+02:00", "2027-03-29T02:30:00+02:00"}},
		{"a time that winter repeats", "30 2 * * *", "Europe/Berlin", []string{"2027-10-30T12:00:00Z", "2027-10-31T02:30:00+02:00", "2027-11-01T02:30:00+01:00"}},
		{"hourly through the repeat", "30 * * * *", "Europe/Berlin", []string{"2027-10-31T02:00:00+02:00", "2027-10-31T02:30:00+02:00", "2027-10-31T02:30:00+01:00"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			next, err := Schedule(&api.CrawlJobSpec{Schedule: c.schedule, TimeZone: c.zone})
			if err != nil {
				t.Fatal(err)
			}
			for i, want := range c.times[1:] {
				if got := next(instant(t, c.times[i])); !got.Equal(instant(t, want)) {
					t.Errorf("after %s: got %s, want %s", c.times[i], got, want)
				}
			}
		})
	}
}

func TestNoSchedule(t *testing.T) {
	if next, err := Schedule(&api.CrawlJobSpec{}); next != nil || err != nil {
		t.Errorf("got a schedule, or %v", err)
	}
}

func instant(t *testing.T, text string) time.Time {
	t.Helper()
	at, err := time.Parse(time.RFC3339, text)
	if err != nil {
		t.Fatal(err)
	}
	return at
}
