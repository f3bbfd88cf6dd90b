package run

import (
	"encoding/json"
	"slices"
	"strings"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/job/plan"
)

// Redrives is a list of redrives, oldest first.
type Redrives []api.Redrive

// RequestedRedrives returns the redrives in the job's spec and in its annotation, whether or not they have fired.
// It leaves out an annotation that is not valid.
func RequestedRedrives(job *api.CrawlJob) Redrives {
	var all Redrives
	annotated, _ := AnnotatedRedrive(job)
	for _, redrive := range []*api.Redrive{job.Spec.Redrive, annotated} {
		if redrive != nil {
			all = append(all, *redrive)
		}
	}
	return all
}

// IDs returns their ids.
func (all Redrives) IDs() []string {
	ids := make([]string, len(all))
	for i, redrive := range all {
		ids[i] = redrive.ID
	}
	return ids
}

// Has reports whether one of them has that id.
func (all Redrives) Has(id string) bool {
	return slices.ContainsFunc(all, func(r api.Redrive) bool { return r.ID == id })
}

// Unseen returns those that have yet to fire.
func (all Redrives) Unseen(seen SeenIDs) Redrives {
	return slices.DeleteFunc(slices.Clone(all), func(r api.Redrive) bool { return !seen.IsNew(r.ID) })
}

// With returns the list with those of more that it lacks.
func (all Redrives) With(more Redrives) Redrives {
	all = slices.Clone(all)
	for _, redrive := range more {
		if !all.Has(redrive.ID) {
			all = append(all, redrive)
		}
	}
	return all
}

// AnnotatedRedrive returns the redrive in the job's annotation, or nil. It checks it, since no schema has.
func AnnotatedRedrive(job *api.CrawlJob) (*api.Redrive, error) {
	raw := job.Annotations[api.AnnotationRedrive]
	if raw == "" {
		return nil, nil
	}
	// A misspelt filter must not widen the redrive to every dead letter.
	decoder := json.NewDecoder(strings.NewReader(raw))
	decoder.DisallowUnknownFields()
	redrive := &api.Redrive{}
	if err := decoder.Decode(redrive); err != nil {
		return nil, err
	}
	if err := plan.CheckRedrive(redrive); err != nil {
		return nil, err
	}
	return redrive, nil
}

// PendingRedrive returns the redrive in the job's annotation if the manager has yet to act on it. A redrive stops
// being pending if the run reaches its deadline before the shards can be given it.
func PendingRedrive(job *api.CrawlJob) *api.Redrive {
	state := FromStatus(&job.Status)
	redrive, _ := AnnotatedRedrive(job) // The manager ignores an invalid one too.
	if redrive == nil || !state.RedriveIDs.IsNew(redrive.ID) {
		return nil
	}
	if state.Closed() && state.Current().PendingRedriveID == ListedID(redrive.ID) {
		return nil
	}
	return redrive
}
