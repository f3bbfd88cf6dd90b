package controller

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/job/status"
)

// retained reports whether the shard's claim outlives its job. In doubt it does.
func (s *shard) retained(choice api.WhenDeleted) bool {
	if choice != "" {
		return choice == api.RetainVolumes
	}
	onlyCopy := s.claim.Annotations[annotationOnlyCopy] != noRuns
	// The shard is gone already if the job was deleted in the foreground, or if this is a second try.
	if s.object == nil {
		return onlyCopy
	}
	return (onlyCopy || !s.delivered()) && !s.claimUnused()
}

// finalize removes a deleted job's children. It waits for none of them to go.
func (r *jobReconciler) finalize(ctx context.Context, job *api.CrawlJob) error {
	if !controllerutil.ContainsFinalizer(job, finalizer) {
		return nil
	}
	if r.behind(job) {
		return errStale
	}
	// The claims are read from the API server, because nothing would ever remove one that the cache had missed.
	var claims corev1.PersistentVolumeClaimList
	if err := r.live.List(ctx, &claims, client.InNamespace(job.Namespace),
		client.MatchingLabels{api.LabelJobUID: string(job.UID)}); err != nil {
		return err
	}
	var kept []string
	for i := range claims.Items {
		s := &shard{name: claims.Items[i].Name, claim: &claims.Items[i]}
		keep, err := r.finalizeShard(ctx, job, s)
		if err != nil {
			return err
		}
		if keep {
			kept = append(kept, s.name)
		}
	}
	if err := r.setFinalizer(ctx, job, controllerutil.RemoveFinalizer); err != nil {
		return client.IgnoreNotFound(err)
	}
	if len(kept) > 0 {
		r.emit(job, nil, event{corev1.EventTypeNormal, "VolumesRetained", "Delete", fmt.Sprintf(
			`Results stay readable with %s. To remove them: "kubectl delete pvc -n %s -l %s=%s". Claims kept: %s.`,
			status.JobTarget(job.Name, job.Namespace).Command("results"), job.Namespace, api.LabelJobUID, job.UID, strings.Join(kept, ", "))})
	}
	return nil
}

func (r *jobReconciler) finalizeShard(ctx context.Context, job *api.CrawlJob, s *shard) (kept bool, err error) {
	// Someone's copy of a claim, labels and all, is not the manager's to remove.
	if index, _ := strconv.ParseInt(s.claim.Labels[api.LabelShard], 10, 32); s.name != childName(job, int32(index)) {
		return false, nil
	}
	if s.object, err = cached[api.CrawlShard](ctx, r, job, s.name); err != nil {
		return false, err
	}
	if s.pod, err = cached[corev1.Pod](ctx, r, job, s.name); err != nil {
		return false, err
	}
	kept = s.claimUsable() && s.retained(job.Spec.Storage.WhenDeleted)
	return kept, r.dismantle(ctx, s, kept)
}

// dismantle removes a shard and its pod, and its claim unless that is to be kept.
func (r *jobReconciler) dismantle(ctx context.Context, s *shard, keepClaim bool) error {
	var doomed []client.Object
	if s.pod != nil {
		doomed = append(doomed, s.pod)
	}
	if s.claim != nil && !keepClaim {
		doomed = append(doomed, s.claim)
	}
	if s.object != nil {
		doomed = append(doomed, s.object)
	}
	for _, child := range doomed {
		if err := r.remove(ctx, child); err != nil {
			return err
		}
	}
	return nil
}

// outlived reports whether a shard that sits out the current run holds only runs that have expired.
func (v *view) outlived(s *shard) bool {
	running := v.runningPlan()
	return !v.isMember(s) && s.object != nil && running != nil && s.object.Spec.Run < running.OldestRun
}

func (r *jobReconciler) setFinalizer(ctx context.Context, job *api.CrawlJob, edit func(client.Object, string) bool) error {
	before := job.DeepCopy()
	if !edit(job, finalizer) {
		return nil
	}
	if err := r.client.Patch(ctx, job, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})); err != nil {
		return err
	}
	r.wrote(job)
	return nil
}
