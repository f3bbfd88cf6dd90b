package fetcher

import (
	"fmt"
	"slices"
	"strings"
	"time"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/text/safetext"
)

const (
	// maxMessage is under the kubelet's 4 KiB, past which it would cut the start.
	maxMessage     = 4000
	maxMessageLine = 1000
)

// TerminationMessage names the crash, if there was one, and sums up the attempts for "kubectl describe pod".
func TerminationMessage(p api.Progress, crash error) string {
	var message strings.Builder
	for _, line := range summary(p, crash) {
		line = safetext.Line(line, maxMessageLine) + "\n"
		if message.Len()+len(line) > maxMessage {
			break
		}
		message.WriteString(line)
	}
	return message.String()
}

func summary(p api.Progress, crash error) []string {
	if crash != nil {
		return []string{crash.Error()}
	}
	if p.Run == 0 {
		return nil
	}
	activity := string(p.Activity)
	if p.NextAttemptTime != nil {
		activity += " until " + p.NextAttemptTime.UTC().Format(time.RFC3339)
	}
	c := p.Counts
	lines := []string{
		fmt.Sprintf("Run %d is %s, after %d attempts at %d URLs.", p.Run, activity, c.Attempts, c.Total),
		fmt.Sprintf("%d succeeded, %d gone, %d skipped, %d dead-lettered, %d retrying, %d pending.",
			c.Succeeded, c.Gone, c.Skipped, c.DeadLettered, c.Retrying, c.Pending),
	}
	for _, n := range slices.Concat(p.Faults, p.Holds) {
		lines = append(lines, n.Reason+": "+n.Message)
	}
	for _, e := range p.Errors {
		lines = append(lines, fmt.Sprintf("%s: %d failed attempts, the last %s", e.Category, e.Attempts, e.LastReason))
	}
	for _, u := range p.URLs {
		if u.Attempts > 1 || u.Category != "" {
			lines = append(lines, fmt.Sprintf("%s %s", u.URL, u.State))
			for _, attempt := range u.History {
				lines = append(lines, "  "+attempt)
			}
		}
	}
	return lines
}
