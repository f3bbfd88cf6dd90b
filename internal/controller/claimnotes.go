package controller

import (
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/job/plan"
)

const noRuns = "none"

// annotator writes on a claim what must be known of it once the job and its shards are gone.
func (v *view) annotator(s *shard) func(*corev1.PersistentVolumeClaim) {
	return func(claim *corev1.PersistentVolumeClaim) {
		metav1.SetMetaDataAnnotation(&claim.ObjectMeta, api.AnnotationImage, v.options.FetcherImage)
		claim.Annotations[api.AnnotationPullSecrets] = strings.Join(v.options.ImagePullSecrets, ",")
		// An edit that drops the tolerations does not move the volume, so the last ones stay.
		if tolerations := v.spec.Fetchers.Tolerations; len(tolerations) > 0 {
			claim.Annotations[api.AnnotationTolerations] = string(encode(tolerations))
		}
		claim.Annotations[annotationOnlyCopy] = s.onlyCopyOf(claim.Annotations[annotationOnlyCopy])
		claim.Annotations[api.AnnotationRuns] = string(encode(v.layouts(s, plan.AnnotatedLayouts(claim))))
	}
}

// layouts describes the runs that status lists. A run keeps its first bucket, as its fetchers keep its first prefix.
func (v *view) layouts(s *shard, before map[int32]plan.Layout) map[int32]plan.Layout {
	layouts := map[int32]plan.Layout{}
	for _, run := range v.status.Runs {
		bucket := before[run.Run].Bucket
		if own := s.plan(); bucket == nil && own.Run == run.Run {
			bucket = own.Crawl.Output.Bucket
		}
		if run.Shards > 0 {
			layouts[run.Run] = plan.Layout{Shards: run.Shards, Bucket: bucket}
		}
	}
	return layouts
}

func (s *shard) delivered() bool {
	return s.is(api.Finished) && s.object.Status.Delivered
}

// onlyCopyOf returns the next value of annotationOnlyCopy. It names the shard's run unless that is delivered, and
// the latest earlier run that was not, until that expires.
func (s *shard) onlyCopyOf(before string) string {
	own := s.plan()
	var runs []string
	for field := range strings.SplitSeq(before, ",") {
		if run, err := strconv.Atoi(field); err == nil && run >= int(own.OldestRun) && run < int(own.Run) {
			runs = []string{field}
		}
	}
	if !s.delivered() {
		runs = append(runs, strconv.Itoa(int(own.Run)))
	}
	if len(runs) == 0 {
		return noRuns
	}
	return strings.Join(runs, ",")
}

// claimUnmarked reports whether the shard has a claim whose annotationOnlyCopy does not name the run of its plan.
func (s *shard) claimUnmarked() bool {
	return s.claimUsable() &&
		!slices.Contains(strings.Split(s.claim.Annotations[annotationOnlyCopy], ","), strconv.Itoa(int(s.plan().Run)))
}
