package controller

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"

	"crawloperator.dev/operator/internal/job/plan"
	"crawloperator.dev/operator/internal/kube/fetcherpod"
)

// buildPod returns the pod for a shard that exists.
func (v *view) buildPod(s *shard) *corev1.Pod {
	fetchers := &v.spec.Fetchers
	spec := fetcherpod.Spec(v.options.FetcherImage, s.name, *fetchers.Resources, "--namespace="+v.job.Namespace, "--shard="+s.name)
	spec.ServiceAccountName, spec.AutomountServiceAccountToken = v.accountName(s), new(true)
	spec.NodeSelector, spec.Tolerations = fetchers.NodeSelector, fetchers.Tolerations
	spec.Containers[0].Env = v.buildEnv()
	fetcherpod.UsePullSecrets(&spec, v.options.ImagePullSecrets)
	configMaps, secrets := plan.References(&s.object.Spec.Crawl)
	fetcherpod.MountInputs(&spec, configMapNames(configMaps), secrets)

	pod := &corev1.Pod{ObjectMeta: ownedBy(childMeta(v.job, s.index), s.object, "CrawlShard"), Spec: spec}
	pod.Annotations[annotationTemplate] = plan.Fingerprint(&pod.Spec)
	pod.Annotations[annotationInputs] = v.inputsVersion(s)
	pod.Annotations["cluster-autoscaler.kubernetes.io/safe-to-evict"] = "true"
	// The answer to a create is decoded into the pod, which must share no map with other shards' pods.
	return pod.DeepCopy()
}

func (v *view) accountName(s *shard) string {
	return cmp.Or(v.spec.Fetchers.ServiceAccountName, s.name)
}

// inputsVersion changes when the pod's mounts are out of date. Any change to a pod makes its kubelet refresh them.
func (v *view) inputsVersion(s *shard) string {
	var prod int64
	if v.awaitsSecret(s) {
		prod = v.now.Truncate(eagerPoll).Unix()
	}
	return plan.Fingerprint(s.object.Spec.ConfigMapDigests, v.inputs.usable, prod)
}

func (v *view) buildEnv() []corev1.EnvVar {
	var env []corev1.EnvVar
	// Without a limit the downward API gives the whole node's memory.
	if !v.spec.Fetchers.Resources.Limits.Memory().IsZero() {
		env = append(env, corev1.EnvVar{Name: "MEMORY_LIMIT", ValueFrom: &corev1.EnvVarSource{
			ResourceFieldRef: &corev1.ResourceFieldSelector{Resource: "limits.memory"},
		}})
	}
	if proxy := v.options.EgressProxy; proxy != "" {
		env = append(env,
			corev1.EnvVar{Name: "HTTP_PROXY", Value: proxy},
			corev1.EnvVar{Name: "HTTPS_PROXY", Value: proxy},
			corev1.EnvVar{Name: "NO_PROXY", Value: v.options.EgressNoProxy})
	}
	return env
}
