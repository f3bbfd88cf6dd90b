package controller

import (
	"cmp"
	"fmt"
	"path"

	corev1 "k8s.io/api/core/v1"

	"crawloperator.dev/operator/internal/plan"
)

const (
	fetcherContainer = "fetcher"
	fetcherUser      = int64(65532)
	dataPath         = "/data"
	inputsPath       = "/inputs"
)

// buildPod returns the pod for a shard that exists. It passes the restricted Pod Security level.
func (v *view) buildPod(s *shard) *corev1.Pod {
	pod := &corev1.Pod{
		ObjectMeta: ownedBy(childMeta(v.job, s.index), s.object, "CrawlShard"),
		Spec: corev1.PodSpec{
			RestartPolicy:                corev1.RestartPolicyNever,
			ServiceAccountName:           v.accountName(s),
			AutomountServiceAccountToken: new(true),
			EnableServiceLinks:           new(false),
			NodeSelector:                 v.spec.Fetchers.NodeSelector,
			Tolerations:                  v.spec.Fetchers.Tolerations,
			SecurityContext: &corev1.PodSecurityContext{
				RunAsNonRoot:        new(true),
				RunAsUser:           new(fetcherUser),
				RunAsGroup:          new(fetcherUser),
				FSGroup:             new(fetcherUser),
				FSGroupChangePolicy: new(corev1.FSGroupChangeOnRootMismatch),
				SeccompProfile:      &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
			},
			Containers: []corev1.Container{v.buildContainer(s)},
		},
	}
	for _, name := range v.options.ImagePullSecrets {
		pod.Spec.ImagePullSecrets = append(pod.Spec.ImagePullSecrets, corev1.LocalObjectReference{Name: name})
	}
	addVolumes(&pod.Spec, s)
	pod.Annotations[annotationTemplate] = digest(&pod.Spec)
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
	return digest(s.object.Spec.ConfigMapDigests, v.inputs.usable, prod)
}

func (v *view) buildContainer(s *shard) corev1.Container {
	return corev1.Container{
		Name:  fetcherContainer,
		Image: v.options.FetcherImage,
		Command: []string{
			"/fetcher", "--namespace=" + v.job.Namespace, "--shard=" + s.name, "--data=" + dataPath, "--inputs=" + inputsPath,
			"--listen=127.0.0.1:8090", "--termination-log=" + corev1.TerminationMessagePathDefault,
		},
		Env:                      v.buildEnv(),
		Resources:                *v.spec.Fetchers.Resources,
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
		SecurityContext: &corev1.SecurityContext{
			AllowPrivilegeEscalation: new(false),
			ReadOnlyRootFilesystem:   new(true),
			Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		},
	}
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

// addVolumes mounts the claim and the plan's inputs. Inputs are optional: the fetcher names a missing Secret, which
// the manager cannot see, and results stay readable after a list is deleted.
func addVolumes(pod *corev1.PodSpec, s *shard) {
	mount := func(name, at string, source corev1.VolumeSource) {
		pod.Volumes = append(pod.Volumes, corev1.Volume{Name: name, VolumeSource: source})
		pod.Containers[0].VolumeMounts = append(pod.Containers[0].VolumeMounts,
			corev1.VolumeMount{Name: name, MountPath: at, ReadOnly: at != dataPath})
	}
	mount("data", dataPath, corev1.VolumeSource{
		PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: s.name},
	})
	configMaps, secrets := plan.References(&s.object.Spec.Crawl)
	for i, name := range configMapNames(configMaps) {
		mount(fmt.Sprintf("configmap-%d", i), path.Join(inputsPath, plan.ConfigMapFolder, name), corev1.VolumeSource{
			ConfigMap: &corev1.ConfigMapVolumeSource{
				LocalObjectReference: corev1.LocalObjectReference{Name: name}, Optional: new(true),
			},
		})
	}
	for i, name := range secrets {
		mount(fmt.Sprintf("secret-%d", i), path.Join(inputsPath, plan.SecretFolder, name), corev1.VolumeSource{
			Secret: &corev1.SecretVolumeSource{SecretName: name, Optional: new(true)},
		})
	}
}
