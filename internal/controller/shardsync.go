package controller

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	api "crawloperator.dev/operator/api/v1alpha1"
)

// syncShards brings every shard's objects in line with the view, and notes on each shard what stands in its way.
func (r *jobReconciler) syncShards(ctx context.Context, v *view) error {
	// Judged beforehand, since it looks at all the shards and these are about to change.
	outlived := slices.DeleteFunc(slices.Clone(v.shards), func(s *shard) bool { return !v.outlived(s) })
	var group errgroup.Group
	group.SetLimit(8)
	for _, s := range v.shards {
		switch {
		case slices.Contains(outlived, s):
			group.Go(func() error { return r.dismantle(ctx, s, false) })
		case s.plan() != nil:
			group.Go(func() error { return r.syncShard(ctx, v, s) })
		}
	}
	return group.Wait()
}

func (r *jobReconciler) syncShard(ctx context.Context, v *view, s *shard) error {
	// The claim comes first: it is marked as holding the only copy before the shard is given work.
	for _, step := range []func(context.Context, *view, *shard) error{r.syncClaim, r.syncPlan, r.syncPod} {
		err := step(ctx, v, s)
		if found, ok := errors.AsType[*problem](err); ok {
			s.problem = cmp.Or(s.problem, found)
		} else if err != nil {
			return err
		}
	}
	s.problem = cmp.Or(s.problem, r.missingClass(ctx, s), s.diagnose(v.target()))
	return nil
}

func (r *jobReconciler) syncPlan(ctx context.Context, v *view, s *shard) error {
	// If the claim could not be marked, syncClaim has said why.
	if s.newPlan == nil || s.claimUnmarked() {
		return nil
	}
	var object *api.CrawlShard
	var err error
	if s.object == nil {
		object = &api.CrawlShard{ObjectMeta: ownedBy(childMeta(v.job, s.index), v.job, "CrawlJob"), Spec: *s.newPlan.DeepCopy()}
		err = create(ctx, r, v.job, object)
	} else {
		object = s.object.DeepCopy()
		object.Spec = *s.newPlan.DeepCopy()
		err = refusal("update "+kindAndName(object), r.client.Update(ctx, object))
	}
	if err != nil {
		return err
	}
	r.wrote(object)
	s.object, s.newPlan = object, nil
	return nil
}
