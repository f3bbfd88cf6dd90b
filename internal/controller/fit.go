package controller

import (
	"slices"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/text/safetext"
)

// maxStatusBytes is 32 KiB, less a margin for the escapes in which encoders differ.
const maxStatusBytes = 31 << 10

// fit drops URLs, then hosts, and then shortens messages until the status is small enough.
func fit(st *api.CrawlJobStatus) {
	excess := func() int {
		st.URLsOmitted = max(st.Counts.Total-int64(len(st.URLs)), 0)
		return len(encode(st)) - maxStatusBytes
	}
	st.URLs = shed(st.URLs, excess())
	st.Hosts = shed(st.Hosts, excess())
	for limit := maxMessage / 2; excess() > 0 && limit > 0; limit /= 2 {
		for i := range st.Conditions {
			st.Conditions[i].Message = safetext.Line(st.Conditions[i].Message, limit)
		}
	}
}

// shed drops entries from the end until it has saved that many bytes.
func shed[T any](entries []T, bytes int) []T {
	for _, entry := range slices.Backward(entries) {
		if bytes <= 0 {
			break
		}
		bytes -= len(encode(entry))
		entries = entries[:len(entries)-1]
	}
	return entries
}
