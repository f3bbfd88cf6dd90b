package podrunner

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func (r *Runner) claimDir(claim *corev1.PersistentVolumeClaim) string {
	return filepath.Join(r.dir, "claims", string(claim.UID))
}

// syncClaim binds a new claim, and lets a deleted one go, with its data, once no pod names it.
func (r *Runner) syncClaim(ctx context.Context, claim *corev1.PersistentVolumeClaim, pods []*corev1.Pod) (err error) {
	claims := r.client.CoreV1().PersistentVolumeClaims(claim.Namespace)
	switch {
	case claim.DeletionTimestamp != nil && !slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return uses(pod, claim) }):
		claim.Finalizers = slices.DeleteFunc(claim.Finalizers, func(f string) bool { return f == "kubernetes.io/pvc-protection" })
		if _, err = claims.Update(ctx, claim, metav1.UpdateOptions{}); err == nil {
			err = os.RemoveAll(r.claimDir(claim))
		}
	case claim.Status.Phase != corev1.ClaimBound:
		claim.Status = corev1.PersistentVolumeClaimStatus{
			Phase: corev1.ClaimBound, AccessModes: claim.Spec.AccessModes, Capacity: claim.Spec.Resources.Requests,
		}
		_, err = claims.UpdateStatus(ctx, claim, metav1.UpdateOptions{})
	}
	return err
}

func uses(pod *corev1.Pod, claim *corev1.PersistentVolumeClaim) bool {
	return pod.Namespace == claim.Namespace && slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool {
		return v.PersistentVolumeClaim != nil && v.PersistentVolumeClaim.ClaimName == claim.Name
	})
}
