package controller

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "crawloperator.dev/operator/api/v1alpha1"
)

func (r *jobReconciler) observe(ctx context.Context, job *api.CrawlJob) (*view, error) {
	if r.behind(job) {
		return nil, errStale
	}
	v := &view{
		job: job, spec: job.Spec.WithDefaults(), status: job.Status.DeepCopy(), now: r.options.Now(), options: &r.options,
	}
	var objects api.CrawlShardList
	if err := r.client.List(ctx, &objects, client.InNamespace(job.Namespace),
		client.MatchingFields{byJobUID: string(job.UID)}); err != nil {
		return nil, err
	}
	for i := range objects.Items {
		object := &objects.Items[i]
		if object.Name != childName(job, object.Spec.Index) {
			continue
		}
		if r.behind(object) {
			return nil, errStale
		}
		s := v.shard(object.Spec.Index)
		s.object, s.restarts = object, loadRestarts(object)
	}
	// Any shard that the run may need can have a claim or a pod, even if its object is missing.
	needed := v.spec.Fetchers.Shards
	if run := v.run(); run != nil {
		needed = max(needed, run.Shards)
	}
	for index := range needed {
		v.shard(index)
	}
	for _, s := range v.shards {
		var err error
		if s.claim, err = cached[corev1.PersistentVolumeClaim](ctx, r, job, s.name); err != nil {
			return nil, err
		}
		if s.pod, err = cached[corev1.Pod](ctx, r, job, s.name); err != nil {
			return nil, err
		}
	}
	var err error
	v.inputs, err = r.readInputs(ctx, v)
	return v, err
}

// object constrains a type parameter to the pointer type of a kind.
type object[T any] interface {
	*T
	client.Object
}

// cached returns the job's child of that name, or nil.
func cached[T any, P object[T]](ctx context.Context, r *jobReconciler, job *api.CrawlJob, name string) (P, error) {
	child := P(new(T))
	err := r.client.Get(ctx, client.ObjectKey{Namespace: job.Namespace, Name: name}, child)
	if err != nil || !belongsTo(child, job) {
		return nil, client.IgnoreNotFound(err)
	}
	if r.behind(child) {
		return nil, errStale
	}
	return child, nil
}
