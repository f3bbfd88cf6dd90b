package run

import (
	"regexp"
	"slices"

	"crawloperator.dev/operator/internal/job/plan"
)

// MaxListedIDs is the most ids of one kind that a job's status lists.
const MaxListedIDs = 50

var plainID = regexp.MustCompile(`^[\w.:+-]{1,63}$`)

// SeenIDs are the ids of runs, or of redrives, that have fired, oldest first. An id fires only once.
type SeenIDs []string

// IsNew reports whether the id has yet to fire. The empty id never fires.
func (seen SeenIDs) IsNew(id string) bool {
	return id != "" && !slices.Contains(seen, id) && !slices.Contains(seen, ListedID(id))
}

// With returns the list with those ids added as they are written.
func (seen SeenIDs) With(ids ...string) SeenIDs {
	seen = slices.Clone(seen)
	for _, id := range ids {
		if seen.IsNew(id) {
			seen = append(seen, id)
		}
	}
	return seen
}

// WithListed is With for a job's status, whose size is bounded. It adds each id as its ListedID, and makes room by
// dropping the oldest entries. It drops none of the given ids: the job still carries them, so they would fire again.
func (seen SeenIDs) WithListed(ids ...string) SeenIDs {
	var listed []string
	for _, id := range ids {
		if id != "" {
			listed = append(listed, ListedID(id))
		}
	}
	seen = seen.With(listed...)
	excess := len(seen) - MaxListedIDs
	return slices.DeleteFunc(seen, func(entry string) bool {
		if excess <= 0 || slices.Contains(listed, entry) {
			return false
		}
		excess--
		return true
	})
}

// ListedID returns an id as a job's status lists it: a long or unusual one, which an annotation can hold, becomes
// a digest.
func ListedID(id string) string {
	if plainID.MatchString(id) {
		return id
	}
	return "#" + plan.Fingerprint(id)
}
