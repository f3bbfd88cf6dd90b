package controller

import (
	"context"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/controller/decide"
)

// +kubebuilder:rbac:groups=crawloperator.dev,resources=retrypolicies,verbs=get;list;watch
// +kubebuilder:rbac:groups=crawloperator.dev,resources=retrypolicies/status,verbs=patch

// policyReconciler says whether each RetryPolicy is valid. Jobs do not wait for it: they compile the policy too.
type policyReconciler struct {
	client client.Client
}

func watchPolicies(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).For(&api.RetryPolicy{}).Complete(&policyReconciler{mgr.GetClient()})
}

// Reconcile writes one policy's status.
func (r *policyReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	before := &api.RetryPolicy{}
	if err := r.client.Get(ctx, request.NamespacedName, before); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	_, invalid := compilePolicy(&before.Spec)
	st, changed := decide.RetryPolicyStatus(before, invalid, time.Now())
	if !changed {
		return ctrl.Result{}, nil
	}
	policy := before.DeepCopy()
	policy.Status = st
	return ctrl.Result{}, client.IgnoreNotFound(r.client.Status().Patch(ctx, policy, client.MergeFrom(before)))
}
