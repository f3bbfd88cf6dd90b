package retry

import (
	"cmp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"crawloperator.dev/operator/api/v1alpha1"
)

func duration(d time.Duration) *metav1.Duration { return &metav1.Duration{Duration: d} }

func exponential(initial, limit time.Duration) v1alpha1.Backoff {
	return v1alpha1.Backoff{
		Strategy: v1alpha1.Exponential, Initial: duration(initial), Max: duration(limit), JitterPercent: new(int32(20)),
	}
}

func builtInCategory(name v1alpha1.Category) v1alpha1.CategoryPolicy {
	of := func(retries int32, backoff v1alpha1.Backoff, alertAt int32, actions ...v1alpha1.Action) v1alpha1.CategoryPolicy {
		return v1alpha1.CategoryPolicy{
			Name: name, MaxRetries: &retries, Backoff: backoff, Actions: append([]v1alpha1.Action{}, actions...),
			Alert: v1alpha1.Alert{Threshold: &alertAt, Window: duration(5 * time.Minute)},
		}
	}
	usual := exponential(500*time.Millisecond, 30*time.Second)
	atOnce := v1alpha1.Backoff{Strategy: v1alpha1.Constant, Initial: duration(0)}
	switch name {
	case v1alpha1.Network:
		return of(5, usual, 100, v1alpha1.RotateProxy)
	case v1alpha1.Server:
		return of(5, usual, 100)
	case v1alpha1.RateLimit:
		return of(10, v1alpha1.Backoff{Strategy: v1alpha1.Linear, Initial: duration(5 * time.Second), Max: duration(2 * time.Minute)}, 0)
	case v1alpha1.Blocked:
		return of(2, atOnce, 1, v1alpha1.RotateProxy)
	case v1alpha1.Auth:
		return of(1, atOnce, 1, v1alpha1.RefreshCredentials)
	case v1alpha1.Proxy:
		return of(20, exponential(5*time.Second, 5*time.Minute), 10, v1alpha1.RotateProxy)
	case v1alpha1.ParseTransient:
		return of(2, exponential(time.Second, 30*time.Second), 100)
	case v1alpha1.ParseStructural:
		return of(0, usual, 10)
	default:
		return of(0, usual, 100)
	}
}

// withBuiltIns returns spec with the built-in value wherever it names none.
func withBuiltIns(spec *v1alpha1.RetryPolicySpec) v1alpha1.RetryPolicySpec {
	s := *spec.DeepCopy()
	s.MaxRetries = cmp.Or(s.MaxRetries, new(int32(12)))
	s.MaxElapsed = cmp.Or(s.MaxElapsed, duration(15*time.Minute))
	s.Methods = listOr(s.Methods, "GET", "HEAD", "OPTIONS", "PUT", "DELETE")
	s.RetryAfter.Max = cmp.Or(s.RetryAfter.Max, duration(25*time.Hour))
	s.CircuitBreaker.Failures = cmp.Or(s.CircuitBreaker.Failures, new(int32(10)))
	s.CircuitBreaker.GiveUpAfter = cmp.Or(s.CircuitBreaker.GiveUpAfter, duration(2*time.Minute))
	s.BudgetPercent = cmp.Or(s.BudgetPercent, new(int32(20)))
	s.Requeue.After = listOr(s.Requeue.After, *duration(time.Minute), *duration(5 * time.Minute), *duration(30 * time.Minute))
	s.Requeue.Categories = listOr(s.Requeue.Categories,
		v1alpha1.Network, v1alpha1.Server, v1alpha1.RateLimit, v1alpha1.Proxy, v1alpha1.ParseTransient)
	s.Requeue.MaxOutage = cmp.Or(s.Requeue.MaxOutage, duration(6*time.Hour))
	s.AlertInterval = cmp.Or(s.AlertInterval, duration(time.Hour))

	s.Categories = make([]v1alpha1.CategoryPolicy, len(v1alpha1.Categories))
	for i, name := range v1alpha1.Categories {
		own, base := named(spec, name), builtInCategory(name)
		s.Categories[i] = v1alpha1.CategoryPolicy{
			Name:       name,
			MaxRetries: cmp.Or(own.MaxRetries, base.MaxRetries),
			Backoff:    overrideBackoff(own.Backoff, base.Backoff),
			Actions:    listOr(own.Actions, base.Actions...),
			Alert: v1alpha1.Alert{
				Threshold: cmp.Or(own.Alert.Threshold, base.Alert.Threshold),
				Window:    cmp.Or(own.Alert.Window, base.Alert.Window),
			},
		}
	}
	return s
}

func named(spec *v1alpha1.RetryPolicySpec, name v1alpha1.Category) v1alpha1.CategoryPolicy {
	for _, c := range spec.Categories {
		if c.Name == name {
			return *c.DeepCopy()
		}
	}
	return v1alpha1.CategoryPolicy{}
}

// listOr keeps an empty list, which says "none", and replaces only an absent one.
func listOr[T any](own []T, base ...T) []T {
	if own != nil {
		return own
	}
	return base
}
