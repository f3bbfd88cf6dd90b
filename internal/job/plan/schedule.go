package plan

import (
	"strings"
	"time"
	_ "time/tzdata" // The image has no zone files.

	cron "github.com/netresearch/go-cron"
	"k8s.io/apimachinery/pkg/util/validation/field"

	api "crawloperator.dev/operator/api/v1alpha1"
)

// cronSyntax is that of a Kubernetes CronJob.
const cronSyntax = cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor |
	cron.DowOrDom | cron.LenientSteps

// everyHour has the bit of each hour of the day.
const everyHour = 1<<24 - 1

// Schedule returns the function that gives a job's first tick after a time, or nil if the job has no schedule.
// Errors are *field.Error.
func Schedule(spec *api.CrawlJobSpec) (next func(after time.Time) time.Time, err error) {
	if spec.Schedule == "" {
		return nil, nil
	}
	zone, err := time.LoadLocation(spec.TimeZone)
	if err != nil || zone == time.Local {
		return nil, field.Invalid(specPath.Child("timeZone"), spec.TimeZone,
			"unknown time zone; use an IANA name such as Europe/Berlin")
	}
	invalid := func(detail string) error { return field.Invalid(specPath.Child("schedule"), spec.Schedule, detail) }
	if strings.Contains(spec.Schedule, "TZ=") {
		return nil, invalid("name the time zone in spec.timeZone instead")
	}
	parsed, err := cron.MustNewParser(cronSyntax).Parse(strings.TrimSpace(spec.Schedule))
	if err != nil {
		return nil, invalid(err.Error() + `; write minute, hour, day, month and weekday, such as "0 3 * * *"`)
	}
	// An interval such as "@every 1h" counts from whenever it is asked, so it has no ticks to miss or to show.
	calendar, ok := parsed.(*cron.SpecSchedule)
	if !ok {
		return nil, invalid(`must name times of day, such as "*/15 * * * *" or "@hourly"`)
	}
	calendar.Location = zone
	if calendar.Next(time.Unix(0, 0)).IsZero() {
		return nil, invalid("never fires: none of its months has that day")
	}
	return func(after time.Time) time.Time {
		tick := calendar.Next(after)
		for calendar.Hour&everyHour != everyHour && isRepeat(tick.In(zone)) {
			tick = calendar.Next(tick)
		}
		return tick
	}, nil
}

// isRepeat reports whether clocks were put back and have shown this time before. A nightly job must not run twice.
func isRepeat(t time.Time) bool {
	changed, _ := t.ZoneBounds()
	if changed.IsZero() {
		return false
	}
	_, before := changed.Add(-time.Second).Zone()
	_, now := t.Zone()
	return t.Sub(changed) < time.Duration(before-now)*time.Second
}
