package controller

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/controller/child"
	"crawloperator.dev/operator/internal/job/status"
)

// checkAccount returns a hold if the job names a ServiceAccount that no admin has labelled for use by jobs.
func checkAccount(ctx context.Context, c *cluster, job *api.CrawlJob) error {
	name := job.Spec.Fetchers.ServiceAccountName
	if name == "" {
		return nil
	}
	var account corev1.ServiceAccount
	err := c.live.Get(ctx, client.ObjectKey{Namespace: job.Namespace, Name: name}, &account)
	if err := client.IgnoreNotFound(err); err != nil {
		return holdIfRefused("read ServiceAccount "+name, err)
	}
	if account.Labels[api.LabelFetcherAccount] != "true" {
		return status.Holdf(status.ReasonAccountNotAllowed, "ServiceAccount %q does not exist or lacks the label %s=true. "+
			"Ask an admin to label it, or remove spec.fetchers.serviceAccountName.", name, api.LabelFetcherAccount).Polled()
	}
	return nil
}

// grantAccess gives a shard's next pod its account, role and binding. They are read only when a pod starts, which
// spares the manager a watch on every role in the cluster.
func grantAccess(ctx context.Context, c *cluster, job *api.CrawlJob, index int32) error {
	if job.Spec.Fetchers.ServiceAccountName == "" {
		if err := ensure(ctx, c, job, child.Account(job, index), func(*corev1.ServiceAccount) {}); err != nil {
			return err
		}
	}
	role, binding := child.Role(job, index), child.RoleBinding(job, index)
	if err := ensure(ctx, c, job, role, func(found *rbacv1.Role) { found.Rules = role.Rules }); err != nil {
		return err
	}
	return ensure(ctx, c, job, binding, func(found *rbacv1.RoleBinding) {
		found.RoleRef, found.Subjects = binding.RoleRef, binding.Subjects
	})
}

// ensure creates the wanted child, or applies update to the one that exists.
func ensure[T any, P object[T]](ctx context.Context, c *cluster, job *api.CrawlJob, wanted P, update func(P)) error {
	found, err := getLive(ctx, c, job, wanted)
	if err != nil {
		return err
	}
	if found == nil {
		return create(ctx, c, job, wanted)
	}
	_, err = patch(ctx, c, found, update)
	return holdIfRefused("update "+kindAndName(wanted), err)
}
