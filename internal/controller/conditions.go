package controller

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/job/plan"
	"crawloperator.dev/operator/internal/job/status"
	"crawloperator.dev/operator/internal/text/safetext"
)

// Conditions for trouble that holds up no crawling.
const (
	conditionInputsBroken    = "InputsBroken"
	conditionStorageMismatch = "StorageMismatch"
	conditionRedriveIgnored  = "RedriveIgnored"
)

// maxMessage is also the most that an event's note may hold.
const maxMessage = 1024

var validReason = regexp.MustCompile(`^[A-Za-z]([A-Za-z0-9_]{0,62}[A-Za-z0-9])?$`)

// conditionReason keeps a reason from a user's rule or a fetcher from failing the whole status write.
func conditionReason(reason string) string {
	if validReason.MatchString(reason) {
		return reason
	}
	return "Other"
}

func condition(kind string, holds bool, reason, message string) metav1.Condition {
	c := metav1.Condition{
		Type: kind, Status: metav1.ConditionFalse, Reason: conditionReason(reason), Message: safetext.Line(message, maxMessage),
	}
	if holds {
		c.Status = metav1.ConditionTrue
	}
	return c
}

// stamp dates conditions, keeping the time of each whose status is as it was.
func stamp(conditions, before []metav1.Condition, generation int64, now metav1.Time) []metav1.Condition {
	for i := range conditions {
		c := &conditions[i]
		c.ObservedGeneration, c.LastTransitionTime = generation, now.Rfc3339Copy()
		if old := meta.FindStatusCondition(before, c.Type); old != nil && old.Status == c.Status {
			c.LastTransitionTime = old.LastTransitionTime
		}
	}
	return conditions
}

// conditions returns them all. Only Ready and the categories' are ever false: the rest are left out instead,
// which keeps describe short.
func (v *view) conditions(now standing, progress *api.Progress) []metav1.Condition {
	all := v.health(now)
	if progress.Counts.DeadLettered > 0 {
		all = append(all, condition(api.ConditionDegraded, true, "DeadLetters", status.DeadLetters(progress)+" "+
			status.DeadLetterCommands(progress.URLs, v.target())))
	}
	if limits := progress.Limits; len(limits) > 0 {
		message := limits[0].Message
		if i := slices.IndexFunc(limits, func(n api.Notice) bool { return n.Reason != limits[0].Reason }); i > 0 {
			message += " " + limits[i].Message
		}
		all = append(all, condition(api.ConditionLimitReached, true, limits[0].Reason, message))
	}
	all = append(all, v.remarks(now)...)
	for _, e := range progress.Errors {
		c := status.CategoryCondition(e)
		all = append(all, condition(c.Type, c.Status == metav1.ConditionTrue, c.Reason, c.Message))
	}
	return stamp(all, v.job.Status.Conditions, v.job.Generation, metav1.NewTime(v.now))
}

// health returns the conditions that GitOps tools and kubectl wait read.
func (v *view) health(now standing) []metav1.Condition {
	say := func(ready bool, reason, message string, also ...string) []metav1.Condition {
		all := []metav1.Condition{condition(api.ConditionReady, ready, reason, message)}
		for _, kind := range also {
			all = append(all, condition(kind, true, reason, message))
		}
		return all
	}
	scheduled, failure := v.spec.Schedule != "", v.lastFailure()
	switch {
	case now.verdict != nil && now.verdict.Failed:
		return say(false, now.reason, now.message, api.ConditionFailed, api.ConditionStalled)
	case now.verdict != nil:
		return say(true, now.reason, now.message, api.ConditionComplete)
	case now.obstacle != nil:
		return say(false, now.obstacle.reason, now.obstacle.message, api.ConditionStalled)
	case now.phase == api.PhaseSuspended && scheduled && failure != nil:
		return say(false, failure.Reason, fmt.Sprintf("Run %d failed, and the job is suspended.", failure.Run), api.ConditionStalled)
	case now.phase == api.PhaseSuspended, scheduled && failure == nil:
		// Both are as their spec asks. To call them unfinished would time out every GitOps sync.
		return say(true, now.reason, now.message)
	}
	return say(false, now.reason, now.message, api.ConditionReconciling)
}

func (v *view) remarks(now standing) []metav1.Condition {
	var inputs, storage, redrive, read *problem
	if now.verdict != nil {
		inputs = v.inputsProblem()
	}
	if _, err := plan.AnnotatedRedrive(v.job); err != nil {
		redrive = problemf(reasonInvalidAnnotation, "The annotation %s is not a redrive: %s. Use %s.",
			api.AnnotationRedrive, safetext.Clause(err.Error()), v.target().Command("redrive"))
	}
	for _, s := range v.shards {
		storage = cmp.Or(storage, s.mismatch)
		if v.leased(s) && !v.hasWork(s) {
			read = cmp.Or(read, v.problemOf(s))
		}
	}
	var all []metav1.Condition
	remark := func(kind string, p *problem) {
		if p != nil {
			all = append(all, condition(kind, true, p.reason, p.message))
		}
	}
	remark(conditionInputsBroken, inputs)
	remark(conditionStorageMismatch, storage)
	remark(conditionRedriveIgnored, redrive)
	remark(api.ConditionReadBlocked, read)
	return all
}
