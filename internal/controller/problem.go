package controller

import (
	"errors"
	"fmt"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"crawloperator.dev/operator/internal/text/safetext"
)

// The reasons of problems. docs/troubleshooting.md has an entry for each.
const (
	reasonInvalidSpec       = "InvalidSpec"
	reasonInvalidPolicy     = "InvalidPolicy"
	reasonPolicyNotFound    = "PolicyNotFound"
	reasonConfigMapNotFound = "ConfigMapNotFound"
	reasonAccountNotAllowed = "ServiceAccountNotAllowed"
	reasonQuotaExceeded     = "QuotaExceeded"
	reasonAdmissionRefused  = "AdmissionRefused"
	reasonNameTaken         = "NameTaken"
	reasonNoStorageClass    = "NoStorageClass"
	reasonUnschedulable     = "Unschedulable"
	reasonImageUnavailable  = "ImageUnavailable"
	reasonPodNotStarting    = "PodNotStarting"
	reasonNodeLost          = "NodeLost"
	reasonClaimDeleted      = "ClaimDeleted"
	reasonFetcherCrashing   = "FetcherCrashing"
	reasonOutOfMemory       = "OutOfMemory"
	reasonCannotGrow        = "CannotGrow"
	reasonResizing          = "Resizing"
	reasonClassDiffers      = "ClassDiffers"
	reasonInvalidAnnotation = "InvalidAnnotation"
)

// problem is a wait that only a person or the cluster can end. Its message gives the remedy.
type problem struct {
	reason, message string
	// from is when it counts as a problem. Until then the wait is an ordinary one.
	from time.Time
	// unwatched is set when no watch will tell that it is over.
	unwatched bool
}

func problemf(reason, format string, args ...any) *problem {
	return &problem{reason: reason, message: fmt.Sprintf(format, args...)}
}

func (p *problem) Error() string { return p.message }

func (p *problem) after(t time.Time) *problem {
	p.from = t
	return p
}

func (p *problem) polled() *problem {
	p.unwatched = true
	return p
}

// refusal turns the API server's refusal of a read or a write into a problem. Other errors pass, to be retried.
func refusal(action string, err error) error {
	var answer apierrors.APIStatus
	switch {
	case !errors.As(err, &answer), apierrors.IsConflict(err), apierrors.IsTooManyRequests(err),
		apierrors.IsTimeout(err), apierrors.IsServerTimeout(err), apierrors.IsServiceUnavailable(err):
		return err
	case apierrors.IsNotFound(err):
		return errStale
	case overQuota(err):
		return problemf(reasonQuotaExceeded,
			"Cannot %s: %s. Raise the quota, or change spec.fetchers.resources or spec.storage.size.", action, safetext.Clause(err.Error())).polled()
	}
	return problemf(reasonAdmissionRefused,
		"Cannot %s: %s. Change the job, or the rule that refuses it.", action, safetext.Clause(err.Error())).polled()
}

// overQuota has only the message to go by, since the API server gives this refusal no cause of its own.
func overQuota(err error) bool {
	return apierrors.IsForbidden(err) && strings.Contains(err.Error(), " quota: ")
}
