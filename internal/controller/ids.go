package controller

import (
	"slices"

	"crawloperator.dev/operator/internal/job/plan"
)

const maxSeenIDs = 50

// remember adds the ids that the job carries now. To make room it forgets the oldest that the job does not carry.
func remember(seen []string, ids ...string) []string {
	for _, id := range ids {
		if plan.Unseen(seen, id) {
			seen = append(seen, plan.ListedID(id))
		}
	}
	excess := len(seen) - maxSeenIDs
	return slices.DeleteFunc(seen, func(entry string) bool {
		if excess <= 0 || slices.ContainsFunc(ids, func(id string) bool { return plan.ListedID(id) == entry }) {
			return false
		}
		excess--
		return true
	})
}
