package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"regexp"
	"slices"

	api "crawloperator.dev/operator/api/v1alpha1"
)

var plainID = regexp.MustCompile(`^[\w.:+-]{1,63}$`)

// ListedID returns a run's or a redrive's id as status lists it. An annotation can hold anything, of any length.
func ListedID(id string) string {
	if plainID.MatchString(id) {
		return id
	}
	return "#" + Fingerprint(id)
}

// Unseen reports whether the manager has yet to act on an id, given those that status lists.
func Unseen(seen []string, id string) bool {
	return id != "" && !slices.Contains(seen, ListedID(id))
}

// Fingerprint identifies values of the API's types by their JSON, in which an empty list differs from an absent one.
func Fingerprint(values ...any) string {
	data, _ := json.Marshal(values) // It cannot fail for those types.
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:8])
}

// PendingRedrive returns the redrive in the job's annotation if the manager has yet to act on it. One that a run
// could not be given before its deadline is pending no longer.
func PendingRedrive(job *api.CrawlJob) *api.Redrive {
	redrive, _ := AnnotatedRedrive(job) // The manager ignores a bad one too.
	if redrive == nil || !Unseen(job.Status.SeenRedriveIDs, redrive.ID) {
		return nil
	}
	if slices.ContainsFunc(job.Status.Runs, func(r api.RunStatus) bool {
		return r.Run == job.Status.Run && r.CompletionTime != nil && r.PendingRedriveID == ListedID(redrive.ID)
	}) {
		return nil
	}
	return redrive
}
