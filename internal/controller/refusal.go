package controller

import (
	"errors"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"crawloperator.dev/operator/internal/job/status"
	"crawloperator.dev/operator/internal/text/safetext"
)

// holdIfRefused turns the API server's refusal of a read or a write into a *status.Hold. It returns other errors
// as they are, so that the reconcile is retried.
func holdIfRefused(action string, err error) error {
	var answer apierrors.APIStatus
	switch {
	case !errors.As(err, &answer), apierrors.IsConflict(err), apierrors.IsTooManyRequests(err),
		apierrors.IsTimeout(err), apierrors.IsServerTimeout(err), apierrors.IsServiceUnavailable(err):
		return err
	case apierrors.IsNotFound(err):
		return errStale
	case overQuota(err):
		return status.Holdf(status.ReasonQuotaExceeded,
			"Cannot %s: %s. Raise the quota, or change spec.fetchers.resources or spec.storage.size.", action, safetext.Clause(err.Error())).Polled()
	}
	return status.Holdf(status.ReasonAdmissionRefused,
		"Cannot %s: %s. Change the job, or the rule that refuses it.", action, safetext.Clause(err.Error())).Polled()
}

// overQuota has only the message to go by, since the API server gives this refusal no cause of its own.
func overQuota(err error) bool {
	return apierrors.IsForbidden(err) && strings.Contains(err.Error(), " quota: ")
}
