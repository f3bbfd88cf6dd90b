package crawl_test

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"crawloperator.dev/operator/api/v1alpha1"
)

func (s *script) check(c command) {
	switch c.name {
	case "finish":
		p := s.finish()
		s.want("the run", s.progressFacts(&p), words(c.rest))
		s.wantNotices(&p, c.block)
	case "progress":
		s.want("the run", s.progressFacts(new(s.progress())), words(c.rest))
	case "outcomes":
		var got []result
		for _, o := range s.allOutcomes() {
			got = append(got, result{relative(o.URL) + " " + verdict(o), outcomeFacts(o)})
		}
		s.wantResults(got, c.lines())
	case "records":
		var got []result
		for _, r := range s.records() {
			got = append(got, result{strings.TrimSpace(relative(r.URL) + " " + string(r.Meta)), recordFacts(r)})
		}
		s.wantResults(got, c.lines())
	case "requests":
		s.wantRequests(c.lines())
	default:
		s.t.Fatalf("there is no command %q", c.name)
	}
}

// expandLines returns the words of each line, with its range expanded.
func expandLines(lines []string) [][]string {
	var all [][]string
	for _, line := range lines {
		for _, one := range expand(line) {
			all = append(all, words(one))
		}
	}
	return all
}

// wantRequests checks the requests for each line's pattern. Those since the last such check are the new ones.
func (s *script) wantRequests(lines []string) {
	for _, line := range expandLines(lines) {
		if len(line) < 2 {
			s.t.Fatalf("%s has no condition", line[0])
		}
		log := s.site.Requests(hostAndPath(line[0]))
		old := 0
		for old < len(log) && !log[old].Time.After(s.requestsChecked) {
			old++
		}
		s.want("requests for "+line[0], requestFacts(log, old), line[1:])
	}
	s.requestsChecked = time.Now()
	// The clock moves on, so that the next request is later than this check.
	time.Sleep(time.Nanosecond)
}

// wantNotices checks that the run has these faults, limits and holds, and no others.
func (s *script) wantNotices(p *v1alpha1.Progress, lines []string) {
	var got []result
	for kind, notices := range map[string][]v1alpha1.Notice{"fault": p.Faults, "limit": p.Limits, "hold": p.Holds} {
		for _, n := range notices {
			got = append(got, result{kind + " " + n.Reason, facts{"message": n.Message}})
		}
	}
	s.wantResults(got, lines)
}

// A result is an outcome, a record or a notice. A script must give its name in full, and may check its facts.
type result struct {
	name  string
	facts facts
}

// wantResults checks that there is a result for each line and a line for each result, in any order.
func (s *script) wantResults(got []result, lines []string) {
	left := map[string][]facts{}
	for _, r := range got {
		left[r.name] = append(left[r.name], r.facts)
	}
	var wrong []string
	for _, line := range expandLines(lines) {
		end := 1
		for end < len(line) && !condition.MatchString(line[end]) {
			end++
		}
		name := strings.Join(line[:end], " ")
		if len(left[name]) == 0 {
			wrong = append(wrong, "missing:    "+name)
			continue
		}
		s.want(name, left[name][0], line[end:])
		left[name] = left[name][1:]
	}
	for _, name := range slices.Sorted(maps.Keys(left)) {
		for _, f := range left[name] {
			wrong = append(wrong, fmt.Sprint("unexpected: ", name, " ", f))
		}
	}
	if len(wrong) > 0 {
		const shown = 10
		if len(wrong) > 2*shown {
			wrong = slices.Concat(wrong[:shown], []string{fmt.Sprint("and ", len(wrong)-2*shown, " more, up to")}, wrong[len(wrong)-shown:])
		}
		s.t.Errorf("the results differ:\n%s", strings.Join(wrong, "\n"))
	}
}

func (s *script) want(what string, f facts, conditions []string) {
	for _, complaint := range s.unmet(f, conditions) {
		s.t.Errorf("%s: %s", what, complaint)
	}
}

// condition is the name of a fact, a comparison and a value. The comparison ~ means "contains".
var condition = regexp.MustCompile(`^([a-zA-Z]+)(<=|>=|=|~)(.*)$`)

// unmet returns a complaint for each condition that the facts do not meet.
func (s *script) unmet(f facts, conditions []string) []string {
	var complaints []string
	for _, text := range conditions {
		parts := condition.FindStringSubmatch(text)
		if parts == nil {
			s.t.Fatalf("%q is not a condition", text)
			return nil
		}
		got, known := f[parts[1]]
		if !known {
			s.t.Fatalf("%s is not one of %v", parts[1], slices.Sorted(maps.Keys(f)))
		}
		if !s.meets(got, parts[2], parts[3]) {
			complaints = append(complaints, fmt.Sprintf("%s is %s, want %s", parts[1], cmp.Or(got, "empty"), text))
		}
	}
	return complaints
}

func (s *script) meets(got, comparison, want string) bool {
	switch comparison {
	case "~":
		return strings.Contains(got, want)
	case "<=":
		return got != "" && s.amount(got) <= s.amount(want)
	case ">=":
		return got != "" && s.amount(got) >= s.amount(want)
	}
	return got == want
}

// amount reads a count or a duration.
func (s *script) amount(text string) int64 {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n
	}
	return int64(s.duration(text))
}
