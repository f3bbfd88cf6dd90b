package readout

import (
	"testing"
	"time"

	"crawloperator.dev/operator/internal/engine/frontier"
)

func TestFinding(t *testing.T) {
	now := time.Unix(1000, 0)
	later := now.Add(time.Minute)
	for want, h := range map[string]frontier.Health{
		"": {},
		"it says that its quota of requests is used up": {Quota: frontier.KnownQuota{Quota: frontier.Quota{Reset: later}, Until: later}},
		"slowing from 40/s to 9.0/s stopped most refusals": {
			Pace: frontier.Pace{Base: 9, Experiment: frontier.Experiment{From: 40, Finding: frontier.LimitsRate}},
		},
		"it refuses about 5% of requests, and slowing down did not help": {
			Pace: frontier.Pace{Base: 40, Noise: frontier.Noise{Share: 0.05}, Experiment: frontier.Experiment{Finding: frontier.Unavoidable}},
		},
		"it refuses some URLs while it serves others at the same speed, so slowing down would not help": {Control: frontier.Control{Passes: 1}},
	} {
		if got := finding(&h, now); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
