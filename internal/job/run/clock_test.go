package run

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

var noon = time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)

func TestAStoppedClockDoesNotCount(t *testing.T) {
	at := func(minutes int) time.Time { return noon.Add(time.Duration(minutes) * time.Minute) }
	hour := &metav1.Duration{Duration: time.Hour}
	stopped := StopClock(StopClock(StartClock(noon, 10*time.Minute), at(5)), at(50))
	if used := Elapsed(stopped, at(100)); used != 15*time.Minute || Deadline(stopped, hour) != nil {
		t.Errorf("a stopped clock has counted %v, and has the deadline %v", used, Deadline(stopped, hour))
	}
	resumed := ResumeClock(ResumeClock(stopped, at(100)), at(110))
	if got := Deadline(resumed, hour); !got.Time.Equal(at(145)) || Deadline(resumed, nil) != nil {
		t.Errorf("deadline %v", got)
	}
}
