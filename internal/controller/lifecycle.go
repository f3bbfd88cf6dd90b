package controller

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/kube/fetcherpod"
)

// suspendGrace is how long a fetcher has to pause by itself.
const suspendGrace = 30 * time.Second

type podState int

const (
	podAbsent podState = iota
	podPending
	podRunning
	podEnded
	podTerminating
)

func (s *shard) podState() podState {
	switch {
	case s.pod == nil:
		return podAbsent
	case s.pod.DeletionTimestamp != nil:
		return podTerminating
	// An injected sidecar keeps a pod Running after its fetcher has gone.
	case s.pod.Status.Phase == corev1.PodSucceeded, s.pod.Status.Phase == corev1.PodFailed, fetcherState(s.pod).Terminated != nil:
		return podEnded
	case s.pod.Status.Phase == corev1.PodRunning:
		return podRunning
	}
	return podPending
}

func fetcherState(pod *corev1.Pod) corev1.ContainerState {
	for _, container := range pod.Status.ContainerStatuses {
		if container.Name == fetcherpod.Container {
			return container.State
		}
	}
	return corev1.ContainerState{}
}

// sidecarRuns looks at the containers, since a pod without a sidecar is also Running for a moment after its end.
func sidecarRuns(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool {
		return c.Name != fetcherpod.Container && c.State.Running != nil
	})
}

type podAction int

const (
	leavePod podAction = iota
	// startPod creates a pod, once an ended one is out of the way. All of a shard's pods have one name, so the
	// API server itself sees to it that there are never two.
	startPod
	stopPod
	// replacePod stops a pod if its successor can be made.
	replacePod
)

// nextPodAction decides what to do with the shard's pod. outdated is set when a new pod would differ from it.
func (v *view) nextPodAction(s *shard, outdated bool) podAction {
	wanted := v.wantsPod(s)
	switch s.podState() {
	case podAbsent, podEnded:
		if wanted && !v.now.Before(s.restarts.NotBefore) && s.claimUsable() {
			return startPod
		}
		// An ended pod stays for its termination message, unless it is in the claim's way or would never stop.
		if s.pod != nil && (s.claimNeedsRelease() || !wanted && sidecarRuns(s.pod)) {
			return stopPod
		}
	case podPending:
		// A quick fetcher can be done before the kubelet reports it running, so only a stuck pod is stopped.
		stuck := unschedulable(s.pod) || !v.now.Before(s.diagnosePending().from)
		if !wanted && stuck || !s.claimUsable() {
			return stopPod
		}
		if wanted && outdated {
			return replacePod
		}
	case podRunning:
		if !wanted && v.overstays(s) {
			return stopPod
		}
		if wanted && outdated {
			return replacePod
		}
	case podTerminating:
	}
	return leavePod
}

// overstays reports whether a running pod that is no longer wanted cannot be counted on to exit.
func (v *view) overstays(s *shard) bool {
	if s.reported() && !s.is(api.Working) {
		return false
	}
	if clock := v.status.Clock; clock != nil && clock.StopTime != nil {
		return !v.now.Before(clock.StopTime.Add(suspendGrace))
	}
	return v.closed() || !v.isMember(s)
}

// noteCrash counts a crash. One that only kept a reader waiting is backed off, and never fails a run.
func (v *view) noteCrash(s *shard, cause *problem) {
	counts := v.hasWork(s) || s.restarts.exhausted()
	s.restarts.crashed(s.pod.UID, cause, v.now)
	if !counts {
		s.restarts.Crashes = min(s.restarts.Crashes, maxCrashes-1)
	}
}
