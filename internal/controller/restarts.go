package controller

import (
	"encoding/json"
	"time"

	"k8s.io/apimachinery/pkg/types"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/job/plan"
)

const (
	maxCrashes = 6
	// freeStarts pods may follow one another without progress before the next has to wait.
	freeStarts = 2
	maxBackoff = 5 * time.Minute
)

// restarts counts a shard's pods since it last made progress. It is kept on the shard, which outlives them.
type restarts struct {
	// Attempt identifies what the user asked for. Asking anew clears the counts.
	Attempt string `json:"attempt,omitempty"`
	// Progress identifies how far the shard had got.
	Progress string `json:"progress,omitempty"`
	Starts   int    `json:"starts,omitempty"`
	Crashes  int    `json:"crashes,omitempty"`
	// CrashedPod is the last pod counted in Crashes, and Reason and Cause say how it ended.
	CrashedPod types.UID `json:"crashedPod,omitempty"`
	Reason     string    `json:"reason,omitempty"`
	Cause      string    `json:"cause,omitempty"`
	NotBefore  time.Time `json:"notBefore,omitzero"`
}

func loadRestarts(object *api.CrawlShard) restarts {
	var r restarts
	if json.Unmarshal([]byte(object.Annotations[annotationRestarts]), &r) != nil {
		r = restarts{}
	}
	if progress := plan.Fingerprint(object.Status.Run, object.Status.Counts); progress != r.Progress && !r.exhausted() {
		r.clear()
		r.Progress = progress
	}
	return r
}

func (r *restarts) clear() {
	*r = restarts{Attempt: r.Attempt, Progress: r.Progress, CrashedPod: r.CrashedPod}
}

func (r *restarts) retryIfNew(attempt string) {
	if r.Attempt != attempt {
		r.clear()
		r.Attempt = attempt
	}
}

func (r *restarts) exhausted() bool {
	return r.Crashes >= maxCrashes
}

// started spaces out pods that come to nothing without crashing, such as those that are evicted again and again.
func (r *restarts) started(now time.Time) {
	r.Starts++
	if n := r.fruitless(); n > 0 {
		r.NotBefore = now.Add(backoff(n))
	}
}

// fruitless counts the starts, beyond the free ones, that led neither to progress nor to a crash.
func (r *restarts) fruitless() int {
	return max(r.Starts-r.Crashes-freeStarts, 0)
}

func (r *restarts) crashed(pod types.UID, cause *problem, now time.Time) {
	r.Crashes++
	r.CrashedPod, r.Reason, r.Cause = pod, cause.reason, cause.message
	// Once a shard is given up, a reader should not have to sit out the longest wait.
	r.NotBefore = now.Add(backoff(r.Crashes % maxCrashes))
}

// rested notes that no pod is needed. Those before did what was asked, even if that was only to serve a read.
func (r *restarts) rested() {
	r.Starts, r.NotBefore = 0, time.Time{}
	if !r.exhausted() {
		r.clear()
	}
}

// backoff is 1 s, 3 s, 9 s and so on, so that six crashes span two minutes.
func backoff(n int) time.Duration {
	wait := time.Second
	for ; n > 1 && wait < maxBackoff; n-- {
		wait *= 3
	}
	return min(wait, maxBackoff)
}
