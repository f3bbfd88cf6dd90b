package view

import (
	"fmt"
	"regexp"
	"strings"
	"text/tabwriter"
	"time"

	"crawloperator.dev/operator/internal/engine/web/weburl"
	"crawloperator.dev/operator/internal/text/safetext"
)

// maxCell holds the longest URL, with its method.
const maxCell = len("OPTIONS ") + weburl.MaxLength

func clean(s string) string { return safetext.Line(s, maxCell) }

// table aligns rows, each a line that starts with indent.
func table(indent string, rows [][]string) []string {
	var out strings.Builder
	w := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i := range row {
			row[i] = clean(row[i])
		}
		fmt.Fprintln(w, strings.Join(row, "\t"))
	}
	_ = w.Flush()
	var lines []string
	for line := range strings.Lines(out.String()) {
		lines = append(lines, strings.TrimRight(indent+line, " \n"))
	}
	return lines
}

// words splits a sentence, but keeps a quoted kubectl command whole so that it can be copied.
var words = regexp.MustCompile(`"kubectl [^"]*"\S*|\S+`)

// wrap breaks a sentence between words, and indents the lines after the first.
func wrap(s string, width int) []string {
	var lines []string
	line := ""
	for _, word := range words.FindAllString(clean(s), -1) {
		switch {
		case line == "":
			line = word
		case len(line)+1+len(word) > width:
			lines, line = append(lines, line), "  "+word
		default:
			line += " " + word
		}
	}
	return append(lines, line)
}

// indented wraps a sentence under a heading.
func indented(s string, width int) []string {
	lines := wrap(s, width-2)
	for i := range lines {
		lines[i] = "  " + lines[i]
	}
	return lines
}

// shortDuration writes a duration as people do: 5m and 1h, not 5m0s and 1h0m0s.
func shortDuration(d time.Duration) string {
	s := d.String()
	if d >= time.Minute {
		s = strings.Replace(s, "m0s", "m", 1)
	}
	if d%time.Hour == 0 {
		s = strings.Replace(s, "h0m", "h", 1)
	}
	return s
}

// clock is in UTC, like the attempts' histories.
func clock(t, now time.Time) string {
	if t.Sub(now).Abs() > 12*time.Hour {
		return t.UTC().Format("2006-01-02 15:04 UTC")
	}
	return t.UTC().Format("15:04:05 UTC")
}

func upcoming(t, now time.Time) string {
	if wait := t.Sub(now).Round(time.Second); wait > 0 {
		return fmt.Sprintf("%s (in %s)", clock(t, now), shortDuration(wait))
	}
	return clock(t, now) + " (now)"
}

func joined[S ~string](names []S, none string) string {
	if len(names) == 0 {
		return none
	}
	parts := make([]string, len(names))
	for i, name := range names {
		parts[i] = string(name)
	}
	return strings.Join(parts, ", ")
}

func paragraph(lines []string) string { return strings.Join(lines, "\n") + "\n" }
