package decide

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/job/status"
)

// RetryPolicyStatus returns a policy's status, given the error from compiling it, and whether that differs from
// the stored one.
func RetryPolicyStatus(policy *api.RetryPolicy, invalid error, now time.Time) (st api.RetryPolicyStatus, changed bool) {
	conditions := []metav1.Condition{condition(api.ConditionReady, true, "Valid", "The policy is valid.")}
	if invalid != nil {
		message := "Jobs that have started keep the last good policy, and new ones wait. " + invalid.Error()
		conditions = []metav1.Condition{
			condition(api.ConditionReady, false, status.ReasonInvalidSpec, message),
			condition(api.ConditionStalled, true, status.ReasonInvalidSpec, message),
		}
	}
	st = api.RetryPolicyStatus{
		ObservedGeneration: policy.Generation,
		Conditions:         withTransitions(conditions, policy.Status.Conditions, policy.Generation, now),
	}
	return st, !same(&st, &policy.Status)
}
