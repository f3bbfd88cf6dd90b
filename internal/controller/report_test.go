package controller

import (
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "crawloperator.dev/operator/api/v1alpha1"
)

func statusOf(v *view) *api.CrawlJobStatus {
	v.report(new(v.progress()))
	fit(v.status)
	return v.status
}

func TestWorstStatusFitsAndIsValid(t *testing.T) {
	// JSON spends six bytes on each of these.
	long := strings.Repeat("<", 256)
	p := api.Progress{Activity: api.Finished, Counts: api.Counts{Total: 1e9, DeadLettered: 1e9}}
	p.Limits = []api.Notice{{Reason: "not a reason", Message: strings.Repeat(long, 10) + "\x1b[2J"}}
	p.Faults = p.Limits
	for _, category := range api.Categories {
		p.Errors = append(p.Errors, api.CategoryProgress{
			Category: category, Attempts: 1e9, DeadLettered: 1, LastReason: "9-lives", LastURL: long, LastDetail: "\x1b" + long + long,
		})
	}
	for range 50 {
		p.URLs = append(p.URLs, api.URLStatus{URL: long, State: api.URLDeadLettered, History: []string{long, long}})
		p.Hosts = append(p.Hosts, api.HostStatus{Host: long})
	}
	var all []*shard
	for range 64 {
		all = append(all, reportedShard(p))
	}
	v := viewOf(all...)
	for n := range maxSeenIDs {
		v.status.SeenRunIDs = remember(v.status.SeenRunIDs, strings.Repeat("a", 63-n%2)+string(rune('A'+n/2)))
	}
	v.status.SeenRedriveIDs = v.status.SeenRunIDs
	v.job.Status = *statusOf(v)
	checkInvariants(t, v.job)
	if st := v.status; st.URLsOmitted+int64(len(st.URLs)) != st.Counts.Total || strings.Contains(string(encode(st)), `\u001b`) {
		t.Errorf("%d URLs omitted, or a control code kept: %s", st.URLsOmitted, encode(st))
	}
}

func TestOnlyProgressWaitsForTheCadence(t *testing.T) {
	failing := func(done, retrying int64, reason string) api.Progress {
		p := working(done)
		p.Errors = []api.CategoryProgress{{Category: api.Network, Attempts: done, Retrying: retrying, LastReason: reason}}
		return p
	}
	statusWith := func(p api.Progress) *api.CrawlJobStatus { return statusOf(viewOf(reportedShard(p))) }
	held := failing(1, 1, "Timeout")
	held.Holds = []api.Notice{{Reason: api.HoldVolumeFull, Message: "Full."}}
	for name, test := range map[string]struct {
		after api.Progress
		waits bool
	}{
		"more pages and another example": {failing(2, 2, "ConnectionReset"), true},
		"a category recovers":            {failing(2, 0, "Timeout"), false},
		"a hold":                         {held, false},
		"the end":                        {finished(100), false},
	} {
		if got := onlyProgress(statusWith(failing(1, 1, "Timeout")), statusWith(test.after)); got != test.waits {
			t.Errorf("%s: waits %v", name, got)
		}
	}
	v := viewOf()
	late := v.cadence()
	v.status.Clock.StartTime = metav1.NewTime(noon)
	if late != 15*time.Second || v.cadence() != 2*time.Second {
		t.Errorf("cadence %v at first and %v later", v.cadence(), late)
	}
}

func TestEveryReasonIsInTheManual(t *testing.T) {
	manual, err := os.ReadFile("../../docs/troubleshooting.md")
	if err != nil {
		t.Fatal(err)
	}
	constant := regexp.MustCompile(`(?m)^\t(?:[Rr]eason|[Cc]ondition|Hold|Fault|Limit)\w+ += "(\w+)"`)
	for _, file := range []string{
		"problem.go", "conditions.go", "../job/status/judge.go", "../../api/v1alpha1/names.go", "../../api/v1alpha1/progress_types.go",
	} {
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		matches := constant.FindAllStringSubmatch(string(source), -1)
		if len(matches) == 0 {
			t.Errorf("found no reason in %s", file)
		}
		for _, match := range matches {
			if !strings.Contains(string(manual), "`"+match[1]+"`") {
				t.Errorf("%s, of %s, is not explained", match[1], file)
			}
		}
	}
}
