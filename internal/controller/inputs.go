package controller

import (
	"context"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/engine/retry"
	"crawloperator.dev/operator/internal/job/plan"
)

// inputs are what a plan needs beside the job's spec.
type inputs struct {
	// policy is the one in force, which is the last good one if the named one is not usable.
	policy  api.RetryPolicySpec
	digests []api.ConfigMapDigest
	// problem is the first thing wrong with the spec, the policy or a ConfigMap.
	problem *problem
	// usable is set when a plan can be made, if only on the last good policy.
	usable bool
}

func policyName(spec *api.CrawlJobSpec) string {
	if spec.RetryPolicyRef == nil {
		return api.DefaultPolicyName
	}
	return spec.RetryPolicyRef.Name
}

func configMapNames(keys []api.ConfigMapKey) []string {
	names := make([]string, len(keys))
	for i, key := range keys {
		names[i] = key.Name
	}
	return slices.Compact(names)
}

func (r *jobReconciler) readInputs(ctx context.Context, v *view) (inputs, error) {
	var in inputs
	latest := v.latestPlan()
	if latest != nil {
		in.policy = latest.RetryPolicy
	}
	generation := version{v.job.UID, strconv.FormatInt(v.job.Generation, 10)}
	if err := r.checks.compute(generation, func() error { return checkSpec(&v.job.Spec) }); err != nil {
		in.problem = problemf(reasonInvalidSpec, "%v.", err)
		return in, nil
	}
	var err error
	if in.digests, in.problem, err = r.readDigests(ctx, v.job); in.problem != nil || err != nil {
		return in, err
	}
	policy, problem, err := r.readPolicy(ctx, v.job)
	if problem == nil {
		in.policy = policy
	}
	in.problem = problem
	in.usable = problem == nil || problem.reason == reasonInvalidPolicy && latest != nil
	return in, err
}

func (r *jobReconciler) readPolicy(ctx context.Context, job *api.CrawlJob) (api.RetryPolicySpec, *problem, error) {
	var policy api.RetryPolicy
	name := policyName(&job.Spec)
	err := r.client.Get(ctx, client.ObjectKey{Namespace: job.Namespace, Name: name}, &policy)
	if apierrors.IsNotFound(err) && job.Spec.RetryPolicyRef != nil {
		return policy.Spec, problemf(reasonPolicyNotFound,
			"RetryPolicy %q does not exist. Create it, or change spec.retryPolicyRef.", name), nil
	}
	if err := client.IgnoreNotFound(err); err != nil {
		return policy.Spec, nil, err
	}
	if err := r.compile(&policy.Spec).err; err != nil {
		return policy.Spec, problemf(reasonInvalidPolicy, "RetryPolicy %q is invalid: %v.", name, err), nil
	}
	return policy.Spec, nil, nil
}

type compiledPolicy struct {
	*retry.Policy

	err error
}

func (r *jobReconciler) compile(spec *api.RetryPolicySpec) compiledPolicy {
	return r.policies.compute(plan.Fingerprint(spec), func() compiledPolicy {
		policy, err := compilePolicy(spec)
		return compiledPolicy{policy, err}
	})
}

func (r *jobReconciler) readDigests(ctx context.Context, job *api.CrawlJob) ([]api.ConfigMapDigest, *problem, error) {
	keys, _ := plan.References(&job.Spec.Crawl)
	var digests []api.ConfigMapDigest
	for _, key := range keys {
		sums, err := r.configMapSums(ctx, client.ObjectKey{Namespace: job.Namespace, Name: key.Name})
		switch {
		case apierrors.IsNotFound(err):
			return nil, problemf(reasonConfigMapNotFound,
				"ConfigMap %q does not exist. Create it with the key %q, or name another.", key.Name, key.Key), nil
		case err != nil:
			return nil, nil, err
		case sums[key.Key] == "":
			return nil, problemf(reasonConfigMapNotFound,
				"ConfigMap %q has no key %q. Add it, or name another.", key.Name, key.Key), nil
		}
		digests = append(digests, api.ConfigMapDigest{ConfigMapKey: key, SHA256: sums[key.Key]})
	}
	return digests, nil, nil
}

// configMapSums returns the digest of each key. The cache holds no content, which is read once for each version.
func (r *jobReconciler) configMapSums(ctx context.Context, name client.ObjectKey) (map[string]string, error) {
	head := &metav1.PartialObjectMetadata{}
	head.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("ConfigMap"))
	if err := r.client.Get(ctx, name, head); err != nil {
		return nil, err
	}
	key := version{head.UID, head.ResourceVersion}
	if sums, found := r.digests.get(key); found {
		return sums, nil
	}
	var configMap corev1.ConfigMap
	if err := r.live.Get(ctx, name, &configMap); err != nil {
		return nil, err
	}
	sums := map[string]string{}
	for name, content := range configMap.Data {
		sums[name] = plan.ContentDigest([]byte(content))
	}
	for name, content := range configMap.BinaryData {
		sums[name] = plan.ContentDigest(content)
	}
	r.digests.put(key, sums)
	return sums, nil
}
