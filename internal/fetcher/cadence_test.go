package fetcher

import (
	"testing"
	"time"
)

func TestCadence(t *testing.T) {
	start := time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)
	for _, tt := range []struct {
		name     string
		age      time.Duration
		urgent   bool
		failures int
		want     time.Duration
	}{
		{name: "progress in the first minute", age: 58 * time.Second, want: 2 * time.Second},
		{name: "progress later", age: time.Minute, want: 15 * time.Second},
		{name: "a change", age: time.Hour, urgent: true, want: 300 * time.Millisecond},
		{name: "an outage", age: time.Hour, urgent: true, failures: 1000, want: 2 * time.Second},
	} {
		c := cadence{start: start, last: start.Add(tt.age), urgent: tt.urgent, failures: tt.failures}
		if got := c.due().Sub(c.last); got != tt.want {
			t.Errorf("%s: the next write is after %s, want %s", tt.name, got, tt.want)
		}
	}
}
