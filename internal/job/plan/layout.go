package plan

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"

	api "crawloperator.dev/operator/api/v1alpha1"
)

// A Layout says where a run's results are, which must still be known when its job is gone.
type Layout struct {
	Shards int32             `json:"shards"`
	Bucket *api.BucketOutput `json:"bucket,omitempty"`
}

// AnnotatedLayouts returns the layouts that a claim records, by run. A damaged annotation records none.
func AnnotatedLayouts(claim *corev1.PersistentVolumeClaim) map[int32]Layout {
	var layouts map[int32]Layout
	if json.Unmarshal([]byte(claim.Annotations[api.AnnotationRuns]), &layouts) != nil {
		return nil
	}
	return layouts
}
