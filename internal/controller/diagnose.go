package controller

import (
	"cmp"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/job/status"
	"crawloperator.dev/operator/internal/text/safetext"
)

// How long each wait is ordinary.
const (
	schedulingPatience = 10 * time.Second
	startingPatience   = 2 * time.Minute
	nodePatience       = time.Minute
)

// crashOf returns why an ended pod crashed, or nil if it exited cleanly or the cluster ended it.
func crashOf(pod *corev1.Pod) *problem {
	exit := fetcherState(pod).Terminated
	// Only the kubelet and the node controller give a whole pod a reason, such as Evicted.
	if pod.Status.Reason != "" || podCondition(pod, corev1.DisruptionTarget).Status == corev1.ConditionTrue {
		return nil
	}
	switch {
	case exit == nil && pod.Status.Phase == corev1.PodFailed:
		return problemf(reasonFetcherCrashing, "Pod %s failed before its fetcher ran. See %s.", pod.Name, describe("pod", pod))
	case exit == nil, exit.Reason == "ContainerStatusUnknown":
		return nil
	case exit.Reason == "OOMKilled":
		return problemf(reasonOutOfMemory, "Pod %s ran out of memory (OOMKilled). "+
			"Raise the limit in spec.fetchers.resources, or lower spec.fetchers.concurrency.", pod.Name)
	case exit.ExitCode != 0:
		return problemf(reasonFetcherCrashing, "Pod %s exited with code %d: %s.",
			pod.Name, exit.ExitCode, safetext.Clause(cmp.Or(exit.Message, exit.Reason, "no message")))
	}
	return nil
}

func podCondition(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == kind {
			return condition
		}
	}
	return corev1.PodCondition{}
}

func unschedulable(pod *corev1.Pod) bool {
	return podCondition(pod, corev1.PodScheduled).Status == corev1.ConditionFalse
}

// diagnose names what the shard's claim or pod is waiting for.
func (s *shard) diagnose(job status.Target) *problem {
	state := s.podState()
	switch {
	case state == podTerminating:
		return nodeLost(s.pod).after(s.pod.DeletionTimestamp.Add(nodePatience))
	case s.claim != nil && s.claim.DeletionTimestamp != nil && state == podRunning:
		return problemf(reasonClaimDeleted, "Claim %s was deleted, and its results will go when pod %s ends. "+
			"Save them now with %s.", s.name, s.name, job.Command("results"))
	case s.claim != nil && s.claim.DeletionTimestamp != nil:
		return problemf(reasonClaimDeleted, "Claim %s is being deleted. Look for a pod or a finalizer that holds it.",
			s.name).after(s.claim.DeletionTimestamp.Add(nodePatience))
	case s.claim != nil && s.claim.Status.Phase == corev1.ClaimLost:
		return problemf(api.FaultVolumeLost, "Claim %s has lost its volume. "+
			"Restore PersistentVolume %s, or delete the claim and use %s.", s.name, s.claim.Spec.VolumeName, job.Command("rerun"))
	case state == podPending:
		return s.diagnosePending()
	case state == podRunning:
		// The fetcher has no readiness probe, so it is the node that has gone quiet.
		if ready := podCondition(s.pod, corev1.PodReady); ready.Status == corev1.ConditionFalse {
			return nodeLost(s.pod).after(ready.LastTransitionTime.Add(nodePatience))
		}
	}
	return nil
}

func nodeLost(pod *corev1.Pod) *problem {
	return problemf(reasonNodeLost, "Node %s does not answer for pod %s, which may still be writing to its volume. "+
		"Bring the node back or, once it is surely off, delete it or taint it node.kubernetes.io/out-of-service.",
		pod.Spec.NodeName, pod.Name)
}

func (s *shard) diagnosePending() *problem {
	created := s.pod.CreationTimestamp
	if unschedulable(s.pod) {
		if s.claimUnbound() && s.storageClass() == "" {
			return problemf(reasonNoStorageClass, "Claim %s has no storage class and no volume fits it. "+
				"Set spec.storage.storageClassName, or give the cluster a default class.", s.name)
		}
		return problemf(reasonUnschedulable, "Pod %s fits no node: %s. Add capacity, or change spec.fetchers or spec.storage.",
			s.name, safetext.Clause(podCondition(s.pod, corev1.PodScheduled).Message)).after(created.Add(schedulingPatience))
	}
	waiting := cmp.Or(fetcherState(s.pod).Waiting, &corev1.ContainerStateWaiting{})
	switch waiting.Reason {
	case "ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName":
		// The kubelet's message changes with every try, and would have the status written each time.
		return problemf(reasonImageUnavailable, "Pod %s cannot pull the image %s. "+
			"Check the manager's --fetcher-image and --fetcher-image-pull-secrets.", s.name, s.pod.Spec.Containers[0].Image)
	case "CreateContainerConfigError", "CreateContainerError", "RunContainerError":
		return problemf(reasonPodNotStarting, "Pod %s cannot start: %s. See %s.", s.name, safetext.Clause(waiting.Message), describe("pod", s.pod))
	}
	return problemf(reasonPodNotStarting, "Pod %s has not started, most often because its volume cannot be made or attached. "+
		"See the events in %s.", s.name, describe("pod,pvc", s.pod)).after(created.Add(startingPatience))
}

// describe is the command that shows a pod, or other kinds of the same name.
func describe(kinds string, pod *corev1.Pod) string {
	return fmt.Sprintf(`"kubectl describe %s %s -n %s"`, kinds, pod.Name, pod.Namespace)
}
