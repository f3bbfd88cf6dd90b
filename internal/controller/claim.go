package controller

import (
	"cmp"
	"context"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"crawloperator.dev/operator/internal/job/plan"
	"crawloperator.dev/operator/internal/text/safetext"
)

func (s *shard) claimUsable() bool {
	return s.claim != nil && s.claim.DeletionTimestamp == nil
}

func (s *shard) claimUnbound() bool {
	return s.claim != nil && s.claim.Spec.VolumeName == ""
}

// claimUnused reports whether nothing can have been written to the claim.
func (s *shard) claimUnused() bool {
	return s.claimUnbound() && s.podState() != podRunning && s.ledgerID() == s.claim.Annotations[annotationLostLedger]
}

func (s *shard) storageClass() string {
	return ptr.Deref(s.claim.Spec.StorageClassName, "")
}

func (s *shard) claimGrowing() bool {
	capacity := s.claim.Status.Capacity.Storage()
	return !capacity.IsZero() && capacity.Cmp(*s.claim.Spec.Resources.Requests.Storage()) < 0
}

// claimNeedsRelease reports whether the claim awaits something that even an ended pod prevents.
func (s *shard) claimNeedsRelease() bool {
	return s.claim != nil && (s.claim.DeletionTimestamp != nil || s.claimGrowing())
}

func (r *jobReconciler) syncClaim(ctx context.Context, v *view, s *shard) error {
	if s.claim == nil {
		return r.createClaim(ctx, v, s)
	}
	if !s.claimUsable() {
		return nil
	}
	if err := change(ctx, r, s.claim, v.annotator(s)); err != nil {
		return refusal("annotate claim "+s.name, err)
	}
	// Shards are synced side by side, and a Quantity writes to itself when it is compared or printed.
	storage, requested := v.spec.Storage.DeepCopy(), s.claim.Spec.Resources.Requests.Storage()
	otherClass := storage.StorageClassName != nil && *storage.StorageClassName != s.storageClass()
	switch {
	case s.claimUnused() && v.isMember(s) && s.claim.Annotations[annotationStorage] != v.storageVersion():
		// An unbound claim cannot be changed. The version guards against its having been bound meanwhile.
		err := r.client.Delete(ctx, s.claim, client.Preconditions{ResourceVersion: &s.claim.ResourceVersion})
		return cmp.Or(refusal("replace claim "+s.name, err), errStale)
	case s.claimUnused(), !v.isMember(s):
	case storage.Size.Cmp(*requested) > 0:
		return r.growClaim(ctx, s, storage.Size)
	case s.claimGrowing():
		s.mismatch = problemf(reasonResizing, "Claim %s is growing to %s. If its class grows only volumes that are "+
			"not in use, suspend the job until it has.", s.name, requested)
	case otherClass:
		s.mismatch = problemf(reasonClassDiffers, "Claim %s keeps its data and its class %q. "+
			"spec.storage.storageClassName applies only to new claims.", s.name, s.storageClass())
	}
	return nil
}

func (v *view) storageVersion() string {
	return plan.Fingerprint(v.spec.Storage.Size, v.spec.Storage.StorageClassName)
}

// createClaim makes a claim with no owner, so that only the finalizer decides when results go.
func (r *jobReconciler) createClaim(ctx context.Context, v *view, s *shard) error {
	if !v.wantsPod(s) {
		return nil
	}
	claim := &corev1.PersistentVolumeClaim{
		ObjectMeta: childMeta(v.job, s.index),
		Spec: corev1.PersistentVolumeClaimSpec{
			AccessModes:      []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			StorageClassName: v.spec.Storage.StorageClassName,
			Resources: corev1.VolumeResourceRequirements{
				Requests: corev1.ResourceList{corev1.ResourceStorage: *v.spec.Storage.Size},
			},
		},
	}
	claim = claim.DeepCopy()
	claim.Annotations[annotationStorage] = v.storageVersion()
	if id := s.ledgerID(); id != "" {
		claim.Annotations[annotationLostLedger] = id
	}
	v.annotator(s)(claim)
	if err := create(ctx, r, v.job, claim); err != nil {
		return err
	}
	s.claim = claim
	return nil
}

func (r *jobReconciler) growClaim(ctx context.Context, s *shard, size *resource.Quantity) error {
	err := change(ctx, r, s.claim, func(claim *corev1.PersistentVolumeClaim) {
		claim.Spec.Resources.Requests[corev1.ResourceStorage] = size.DeepCopy()
	})
	if apierrors.IsForbidden(err) || apierrors.IsInvalid(err) {
		s.mismatch = problemf(reasonCannotGrow, "Claim %s cannot grow to %s: %s. Ask an admin to allow that, "+
			"send results to spec.output.bucket, or create the job again with the larger size.", s.name, size, safetext.Clause(err.Error()))
		return nil
	}
	return err
}

// missingClass explains a pod that cannot be scheduled because its claim's class does not exist. A manager that
// is confined to some namespaces may not look, and then the scheduler's message has to do.
func (r *jobReconciler) missingClass(ctx context.Context, s *shard) *problem {
	if s.podState() != podPending || !unschedulable(s.pod) || !s.claimUnbound() || s.storageClass() == "" {
		return nil
	}
	if err := r.live.Get(ctx, client.ObjectKey{Name: s.storageClass()}, &storagev1.StorageClass{}); !apierrors.IsNotFound(err) {
		return nil
	}
	return problemf(reasonNoStorageClass, "StorageClass %q does not exist. Create it, or change spec.storage.storageClassName.",
		s.storageClass()).polled()
}
