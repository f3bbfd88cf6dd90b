package cluster

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

func podEnded(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// podObstacle says why a pod cannot serve, or returns "" if it runs.
func podObstacle(pod *corev1.Pod) string {
	if pod.DeletionTimestamp != nil {
		return fmt.Sprintf("pod %s is terminating", pod.Name)
	}
	if pod.Status.Phase == corev1.PodRunning {
		return ""
	}
	because := func(reason, message string) string {
		return strings.TrimSuffix(fmt.Sprintf("pod %s: %s: %s", pod.Name, reason, strings.TrimSpace(message)), ": ")
	}
	for _, c := range pod.Status.ContainerStatuses {
		if w := c.State.Waiting; w != nil {
			return because(w.Reason, w.Message)
		}
		if t := c.State.Terminated; t != nil && t.ExitCode != 0 {
			return because(t.Reason, t.Message)
		}
	}
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse {
			return because(c.Reason, c.Message)
		}
	}
	return because(string(pod.Status.Phase), pod.Status.Message)
}
