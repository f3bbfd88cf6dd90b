package controller

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/controller/child"
	"crawloperator.dev/operator/internal/kube/fetcherpod"
	"crawloperator.dev/operator/test/sample"
)

func (r *rig) child(index int32) string { return child.Name(r.job, index) }

func (r *rig) shard(index int32, holds func(*api.CrawlShardSpec) bool) *api.CrawlShard {
	r.Helper()
	return await(r, r.child(index), "the shard's plan", func(s *api.CrawlShard) bool { return holds == nil || holds(&s.Spec) })
}

func (r *rig) claim() *corev1.PersistentVolumeClaim {
	r.Helper()
	return await[corev1.PersistentVolumeClaim](r, r.child(0), "a claim", nil)
}

// newPod waits for a pod that has not run yet.
func (r *rig) newPod(index int32) *corev1.Pod {
	r.Helper()
	return await(r, r.child(index), "a new pod", func(pod *corev1.Pod) bool { return pod.Status.Phase == corev1.PodPending })
}

func (r *rig) expectNoLivePod(index int32) {
	r.Helper()
	r.settle()
	if state := fetcherpod.StateOf(get[corev1.Pod](r, r.child(index))); state != fetcherpod.Absent && state != fetcherpod.Ended {
		r.Fatalf("shard %d has a pod that it does not need", index)
	}
}

func (r *rig) setContainer(pod *corev1.Pod, phase corev1.PodPhase, state corev1.ContainerState) {
	r.Helper()
	r.patchStatus(pod, func() {
		pod.Status.Phase = phase
		pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: fetcherpod.Container, State: state}}
	})
}

func (r *rig) runPod(index int32) *corev1.Pod {
	r.Helper()
	pod := r.newPod(index)
	r.setContainer(pod, corev1.PodRunning, corev1.ContainerState{Running: &corev1.ContainerStateRunning{}})
	return pod
}

func (r *rig) endPod(pod *corev1.Pod, exit corev1.ContainerStateTerminated) {
	r.Helper()
	phase := corev1.PodSucceeded
	if exit.ExitCode != 0 {
		phase = corev1.PodFailed
	}
	r.setContainer(pod, phase, corev1.ContainerState{Terminated: &exit})
}

// report writes a shard's status, as its fetcher would on applying the plan that it has now.
func (r *rig) report(index int32, progress api.Progress) {
	r.Helper()
	shard := r.shard(index, nil)
	progress.Run, progress.LedgerID = shard.Spec.Run, fmt.Sprint("ledger-", shard.Spec.Run)
	r.patchStatus(shard, func() {
		shard.Status = api.CrawlShardStatus{ObservedGeneration: shard.Generation, Progress: progress}
	})
}

// work plays a shard's next pod from its start to its exit.
func (r *rig) work(index int32, progress api.Progress) *corev1.Pod {
	r.Helper()
	pod := r.runPod(index)
	r.report(index, progress)
	r.endPod(pod, corev1.ContainerStateTerminated{})
	return pod
}

func (r *rig) complete() {
	r.Helper()
	r.work(0, sample.Finished(10))
	r.untilPhase(api.PhaseSucceeded)
}

func (r *rig) lease(index int32, d time.Duration) {
	r.Helper()
	r.annotate(r.shard(index, nil), api.AnnotationReadUntil, r.now().Add(d).UTC().Format(time.RFC3339))
}

func (r *rig) bindClaim() {
	r.Helper()
	claim := r.claim()
	r.patch(claim, func() { claim.Spec.VolumeName = "volume-" + claim.Name })
	r.patchStatus(claim, func() {
		claim.Status.Phase, claim.Status.Capacity = corev1.ClaimBound, claim.Spec.Resources.Requests
	})
}

// releaseClaim does what Kubernetes does for a deleted claim once no pod names it.
func (r *rig) releaseClaim(index int32) {
	r.Helper()
	claim := await(r, r.child(index), "the claim's deletion", func(c *corev1.PersistentVolumeClaim) bool { return c.DeletionTimestamp != nil })
	r.eventually("the pod to let go of the claim", func() bool { return get[corev1.Pod](r, claim.Name) == nil })
	r.patch(claim, func() { claim.Finalizers = nil })
}

func (r *rig) failToSchedule(message string) {
	r.Helper()
	pod := r.newPod(0)
	r.patchStatus(pod, func() {
		pod.Status.Conditions = []corev1.PodCondition{
			{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable, Message: message},
		}
	})
}
