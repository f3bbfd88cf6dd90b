package status

import (
	"fmt"
	"strings"

	api "crawloperator.dev/operator/api/v1alpha1"
)

// Unreachable says how many hosts cannot be reached, and why. It is empty if there are none.
func Unreachable(u api.UnreachableHosts) string {
	var parts []string
	for _, kind := range []struct {
		hosts int64
		name  string
	}{
		{u.Refused, "refused the connection"}, {u.Silent, "stayed silent"}, {u.Unknown, "unknown to DNS"}, {u.Other, "failed in another way"},
	} {
		if kind.hosts > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", kind.hosts, kind.name))
		}
	}
	if parts == nil {
		return ""
	}
	return "Unreachable hosts: " + strings.Join(parts, ", ") + "."
}

func addUnreachable(sum *api.UnreachableHosts, u api.UnreachableHosts) {
	sum.Refused += u.Refused
	sum.Silent += u.Silent
	sum.Unknown += u.Unknown
	sum.Other += u.Other
}
