package plan

import (
	"encoding/json"
	"strings"

	corev1 "k8s.io/api/core/v1"

	api "crawloperator.dev/operator/api/v1alpha1"
)

// AnnotatedRedrive returns the redrive in the job's annotation, or nil. No schema has checked it.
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
	if err := CheckRedrive(redrive); err != nil {
		return nil, err
	}
	return redrive, nil
}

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
