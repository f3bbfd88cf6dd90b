package status_test

import (
	"testing"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/job/status"
	"crawloperator.dev/operator/test/expect"
)

func TestUnreachableHostsAreKeptApartAcrossShards(t *testing.T) {
	sum := status.Merge([]api.Progress{
		{Counts: api.Counts{Total: 9, DeadLettered: 6}, UnreachableHosts: api.UnreachableHosts{Refused: 1, Silent: 2, Unknown: 3}},
		{Counts: api.Counts{Total: 9, DeadLettered: 5}, UnreachableHosts: api.UnreachableHosts{Refused: 4, Other: 1}},
	})
	expect.Equal(t, "summary", status.DeadLetters(&sum), "Dead letters: 11 of 18 URLs. "+
		"Unreachable hosts: 5 refused the connection, 2 stayed silent, 3 unknown to DNS, 1 failed in another way.")
	expect.Equal(t, "with none", status.Unreachable(api.UnreachableHosts{}), "")
}
