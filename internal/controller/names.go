package controller

import (
	"fmt"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/job/plan"
)

// The manager's own bookkeeping.
const (
	finalizer = "crawloperator.dev/volumes"
	// annotationJobName, on every child, is the job's name, which may be too long for a label.
	annotationJobName = "crawloperator.dev/job-name"
	// annotationRestarts, on a shard, holds its restarts as JSON.
	annotationRestarts = "crawloperator.dev/restarts"
	// annotationTemplate, on a pod, is a digest of its spec as the manager wrote it.
	annotationTemplate = "crawloperator.dev/template"
	// annotationInputs, on a pod, changes whenever the kubelet should refresh the pod's mounts.
	annotationInputs = "crawloperator.dev/inputs"
	// annotationOnlyCopy, on a claim, lists runs whose results are nowhere else, or is "none".
	annotationOnlyCopy = "crawloperator.dev/only-copy-of-runs"
	// annotationStorage, on a claim, is a digest of the size and class that it was made for.
	annotationStorage = "crawloperator.dev/storage"
	// annotationLostLedger, on a claim that replaces a lost one, is the ledger that went with that one.
	annotationLostLedger = "crawloperator.dev/lost-ledger"
)

// childName names a shard and its claim, pod, account, role and binding. It fits a pod's host name, and differs
// for a job that is created again.
func childName(job *api.CrawlJob, index int32) string {
	const longestStem = 63 - len("-12345678-63")
	stem := strings.ReplaceAll(job.Name[:min(len(job.Name), longestStem)], ".", "-")
	return fmt.Sprintf("%s-%s-%d", strings.TrimRight(stem, "-"), plan.Fingerprint(job.UID)[:8], index)
}

func childMeta(job *api.CrawlJob, index int32) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: job.Namespace,
		Name:      childName(job, index),
		Labels: map[string]string{
			api.LabelJob:                   api.JobLabelValue(job.Name),
			api.LabelJobUID:                string(job.UID),
			api.LabelShard:                 strconv.Itoa(int(index)),
			"app.kubernetes.io/name":       "crawl-fetcher",
			"app.kubernetes.io/managed-by": "crawl-operator",
		},
		Annotations: map[string]string{annotationJobName: job.Name},
	}
}

func ownedBy(meta metav1.ObjectMeta, owner metav1.Object, kind string) metav1.ObjectMeta {
	meta.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(owner, api.GroupVersion.WithKind(kind))}
	return meta
}

func belongsTo(child metav1.Object, job *api.CrawlJob) bool {
	return child.GetLabels()[api.LabelJobUID] == string(job.UID)
}
