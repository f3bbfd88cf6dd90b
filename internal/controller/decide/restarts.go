package decide

import (
	"encoding/json"
	"time"

	"k8s.io/apimachinery/pkg/types"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/controller/child"
	"crawloperator.dev/operator/internal/job/plan"
)

const (
	// MaxCrashes in a row without progress fail the run.
	MaxCrashes = 6
	// MaxBackoff is the longest wait between two pods of a shard.
	MaxBackoff = 5 * time.Minute
	// freeStarts is how many pods may end without progress before the backoff begins.
	freeStarts = 2
)

// Restarts counts a shard's pods since it last made progress. It is stored on the shard, which outlives them.
type Restarts struct {
	// Request is a digest of what the user asked for, and Progress of how far the shard had got. A change in either
	// resets the counts.
	Request  string `json:"attempt,omitempty"`
	Progress string `json:"progress,omitempty"`
	Starts   int    `json:"starts,omitempty"`
	Crashes  int    `json:"crashes,omitempty"`
	// CrashedPod is the last pod counted in Crashes. Reason and Message say how it ended.
	CrashedPod types.UID `json:"crashedPod,omitempty"`
	Reason     string    `json:"reason,omitempty"`
	Message    string    `json:"cause,omitempty"`
	// NotBefore is when the backoff ends.
	NotBefore time.Time `json:"notBefore,omitzero"`
}

// RestartsOf returns the counts that are stored on a shard, reset if it has made progress since. For a nil shard
// it returns those that a new one begins with.
func RestartsOf(shard *api.CrawlShard) Restarts {
	if shard == nil {
		shard = &api.CrawlShard{}
	}
	var r Restarts
	if json.Unmarshal([]byte(shard.Annotations[child.AnnotationRestarts]), &r) != nil {
		r = Restarts{}
	}
	if progress := plan.Fingerprint(shard.Status.Run, shard.Status.Counts); progress != r.Progress && !r.exhausted() {
		r = r.reset()
		r.Progress = progress
	}
	return r
}

// Annotation returns the counts as they are stored.
func (r Restarts) Annotation() string { return string(encode(r)) }

func (r Restarts) exhausted() bool { return r.Crashes >= MaxCrashes }

// wastedStarts counts the starts, beyond the free ones, that led neither to progress nor to a crash.
func (r Restarts) wastedStarts() int { return max(r.Starts-r.Crashes-freeStarts, 0) }

func (r Restarts) reset() Restarts {
	return Restarts{Request: r.Request, Progress: r.Progress, CrashedPod: r.CrashedPod}
}

func (r Restarts) forRequest(request string) Restarts {
	if r.Request != request {
		r = r.reset()
		r.Request = request
	}
	return r
}

// afterStart counts a new pod. The backoff here is for pods that end without crashing, such as evicted ones.
func (r Restarts) afterStart(now time.Time) Restarts {
	r.Starts++
	if n := r.wastedStarts(); n > 0 {
		r.NotBefore = now.Add(backoff(n))
	}
	return r
}

func (r Restarts) afterCrash(pod types.UID, crash api.Notice, now time.Time) Restarts {
	r.Crashes++
	r.CrashedPod, r.Reason, r.Message = pod, crash.Reason, crash.Message
	// The backoff starts over at the last crash: only readers start pods after it, and they should not wait long.
	r.NotBefore = now.Add(backoff(r.Crashes % MaxCrashes))
	return r
}

// afterIdle is for a shard that needs no pod. Its pods did what was asked of them, even if that was only a read.
func (r Restarts) afterIdle() Restarts {
	if !r.exhausted() {
		return r.reset()
	}
	r.Starts, r.NotBefore = 0, time.Time{}
	return r
}

// backoff is 1 s, 3 s, 9 s and so on, so that six crashes span two minutes.
func backoff(n int) time.Duration {
	wait := time.Second
	for ; n > 1 && wait < MaxBackoff; n-- {
		wait *= 3
	}
	return min(wait, MaxBackoff)
}
