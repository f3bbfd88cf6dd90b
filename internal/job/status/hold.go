package status

import (
	"fmt"
	"time"

	api "crawloperator.dev/operator/api/v1alpha1"
)

// Noticef returns a notice with a formatted message.
func Noticef(reason, format string, args ...any) *api.Notice {
	return &api.Notice{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// A Hold is something that a crawl waits for a person or the cluster to put right. Its message gives the remedy.
// Fetchers report their own holds in api.Progress.
type Hold struct {
	api.Notice

	// From is when to start reporting it. Until then the wait is a normal one, such as for a pod to be scheduled.
	From time.Time
	// Poll is set if no watch will tell when it is over.
	Poll bool
}

// Holdf returns a hold with a formatted message, to be reported at once.
func Holdf(reason, format string, args ...any) *Hold {
	return &Hold{Notice: *Noticef(reason, format, args...)}
}

// Error lets a step that meets a hold return it.
func (h *Hold) Error() string { return h.Message }

// ReportedFrom returns the hold with From set.
func (h *Hold) ReportedFrom(t time.Time) *Hold {
	return &Hold{Notice: h.Notice, From: t, Poll: h.Poll}
}

// Polled returns the hold with Poll set.
func (h *Hold) Polled() *Hold {
	return &Hold{Notice: h.Notice, From: h.From, Poll: true}
}
