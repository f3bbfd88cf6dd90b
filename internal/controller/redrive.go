package controller

import (
	"slices"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/job/plan"
)

// maxPlannedRedrives bounds the redrives that a shard can be behind by.
const maxPlannedRedrives = 16

// redrives returns those that the job carries, whether or not they were applied.
func (v *view) redrives() []api.Redrive {
	var all []api.Redrive
	// A bad annotation is reported as the RedriveIgnored condition.
	annotated, _ := plan.AnnotatedRedrive(v.job)
	for _, redrive := range []*api.Redrive{v.spec.Redrive, annotated} {
		if redrive != nil {
			all = append(all, *redrive)
		}
	}
	return all
}

func (v *view) newRedrives() []api.Redrive {
	return slices.DeleteFunc(v.redrives(), func(r api.Redrive) bool { return !plan.Unseen(v.status.SeenRedriveIDs, r.ID) })
}

// spendRedrives makes sure that none of the job's present redrives is planned again.
func (v *view) spendRedrives() {
	var ids []string
	for _, redrive := range v.redrives() {
		ids = append(ids, redrive.ID)
	}
	v.status.SeenRedriveIDs = remember(v.status.SeenRedriveIDs, ids...)
}

// withNewRedrives adds the new redrives to those planned. They stay new until every shard has them, so none is
// lost with the manager.
func (v *view) withNewRedrives(planned []api.Redrive) []api.Redrive {
	planned = slices.Clone(planned)
	for _, redrive := range v.newRedrives() {
		if !hasRedrive(planned, redrive.ID) {
			planned = append(planned, redrive)
		}
	}
	return planned[max(len(planned)-maxPlannedRedrives, 0):]
}

// redrivesDelivered reports whether every shard's stored plan has every new redrive.
func (v *view) redrivesDelivered() bool {
	for _, redrive := range v.newRedrives() {
		for _, s := range v.members() {
			if s.object == nil || !hasRedrive(s.object.Spec.Redrives, redrive.ID) {
				return false
			}
		}
	}
	return true
}

func hasRedrive(redrives []api.Redrive, id string) bool {
	return slices.ContainsFunc(redrives, func(r api.Redrive) bool { return r.ID == id })
}
