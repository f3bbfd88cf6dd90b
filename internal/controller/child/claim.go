package child

import (
	"maps"

	corev1 "k8s.io/api/core/v1"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/job/plan"
)

// Claim returns a new claim with those annotations. It has no owner, so that only the job's finalizer decides
// whether results are deleted.
func Claim(job *api.CrawlJob, index int32, storage *api.Storage, annotations map[string]string) *corev1.PersistentVolumeClaim {
	storage = storage.DeepCopy()
	claim := &corev1.PersistentVolumeClaim{
		ObjectMeta: meta(job, index),
		Spec: corev1.PersistentVolumeClaimSpec{
			AccessModes:      []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			StorageClassName: storage.StorageClassName,
			Resources: corev1.VolumeResourceRequirements{
				Requests: corev1.ResourceList{corev1.ResourceStorage: *storage.Size},
			},
		},
	}
	maps.Copy(claim.Annotations, annotations)
	claim.Annotations[AnnotationStorage] = StorageDigest(storage)
	return claim
}

// StorageDigest returns the value of AnnotationStorage for a claim that is made now.
func StorageDigest(storage *api.Storage) string {
	return plan.Fingerprint(storage.Size, storage.StorageClassName)
}
