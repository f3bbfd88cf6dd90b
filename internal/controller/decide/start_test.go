package decide

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestFollowSchedule(t *testing.T) {
	hourly := func(t time.Time) time.Time { return t.Truncate(time.Hour).Add(time.Hour) }
	for name, test := range map[string]struct {
		stored, want time.Duration
		due          bool
	}{
		"not yet":                 {time.Hour, time.Hour, false},
		"on the tick":             {0, 0, true},
		"missed":                  {-5 * time.Hour, -5 * time.Hour, true},
		"a past schedule's tick":  {-time.Minute, time.Hour, false},
		"a later schedule's tick": {9 * time.Hour, time.Hour, false},
	} {
		next, due := followSchedule(hourly, &metav1.Time{Time: noon.Add(test.stored)}, noon)
		if due != test.due || next.Sub(noon) != test.want {
			t.Errorf("%s: due %v, next at %v", name, due, next)
		}
	}
}
