package fetcher

import (
	"errors"
	"slices"
	"strings"
	"testing"

	api "crawloperator.dev/operator/api/v1alpha1"
)

func TestTerminationMessageIsBoundedAndStartsWithTheSummary(t *testing.T) {
	url := api.URLStatus{
		URL: "https://shop.example/" + strings.Repeat("p", 230), State: api.URLDeadLettered, Category: api.Server,
		History: slices.Repeat([]string{"12:00:01 Server/ServiceUnavailable 503 in 31ms"}, 10),
	}
	p := api.Progress{
		Run: 2, Activity: api.Finished, Counts: api.Counts{Total: 50, Attempts: 500, DeadLettered: 50},
		URLs: slices.Repeat([]api.URLStatus{url}, 50),
	}
	got := TerminationMessage(p, nil)
	if len(got) >= 4096 || !strings.HasPrefix(got, "Run 2 is Finished, after 500 attempts at 50 URLs.\n") || !strings.Contains(got, "503 in 31ms") {
		t.Errorf("got %d bytes:\n%s", len(got), got)
	}
	got = TerminationMessage(p, errors.New("disk\x1b failed"+strings.Repeat("!", 9000)))
	if len(got) >= 4096 || !strings.HasPrefix(got, "disk\ufffd failed") {
		t.Errorf("got %d bytes: %.80q", len(got), got)
	}
}
