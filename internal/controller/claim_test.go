package controller

import (
	"context"
	"errors"
	"reflect"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "crawloperator.dev/operator/api/v1alpha1"
)

// noPatches is an API server that refuses every patch and accepts every update.
type noPatches struct{ client.Client }

func (noPatches) Patch(context.Context, client.Object, client.Patch, ...client.PatchOption) error {
	return apierrors.NewForbidden(corev1.Resource("persistentvolumeclaims"), "prices-0", errors.New("frozen"))
}

func (noPatches) Update(context.Context, client.Object, ...client.UpdateOption) error { return nil }

func reconcilerWithoutPatches(v *view) *jobReconciler {
	return &jobReconciler{client: noPatches{}, options: *v.options, writes: newMemo[types.UID, write]()}
}

func TestNoWorkReachesAShardWhoseClaimCannotBeMarked(t *testing.T) {
	for marked, wantRun := range map[string]int32{noRuns: 1, "1": 1, "1,2": 2} {
		s := reportedShard(finished(1))
		s.claim.Annotations = map[string]string{annotationOnlyCopy: marked}
		s.newPlan, s.restarts.NotBefore = &api.CrawlShardSpec{Run: 2}, noon.Add(time.Minute)
		v := viewOf(s)
		v.status.Run = 2
		err := reconcilerWithoutPatches(v).syncShard(t.Context(), v, s)
		if err != nil || s.object.Spec.Run != wantRun || reasonOf(s.problem) != reasonAdmissionRefused {
			t.Errorf("marked %q: run %d, problem %v, error %v", marked, s.object.Spec.Run, s.problem, err)
		}
	}
}

func TestSyncingAClaimDoesNotWriteToTheSharedSize(t *testing.T) {
	size := func() *resource.Quantity { return resource.NewQuantity(9<<30, resource.BinarySI) }
	s := reportedShard(working(1))
	s.claim.Spec.VolumeName = "volume"
	s.claim.Spec.Resources.Requests = corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1.5Gi")}
	v := viewOf(s)
	v.spec.Storage.Size = size()
	v.annotator(s)(s.claim)
	if err := reconcilerWithoutPatches(v).syncClaim(t.Context(), v, s); err != nil || reasonOf(s.mismatch) != reasonCannotGrow {
		t.Fatalf("mismatch %v, error %v", s.mismatch, err)
	}
	if !reflect.DeepEqual(v.spec.Storage.Size, size()) {
		t.Errorf("the size became %#v", v.spec.Storage.Size)
	}
}
