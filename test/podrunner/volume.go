package podrunner

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// errMissing keeps a pod from starting. A pod that runs goes on with what it has.
var errMissing = errors.New("a volume cannot be mounted")

// mount makes each mount path, below the pod's folder, a link to the volume's present contents.
func (r *Runner) mount(pod *corev1.Pod) error {
	failures := []error{os.MkdirAll(r.podDir(pod), 0o700)}
	for _, mount := range pod.Spec.Containers[0].VolumeMounts {
		// The API server refuses a mount that names no volume.
		i := slices.IndexFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })
		dir, err := r.volumeDir(pod, &pod.Spec.Volumes[i])
		if err == nil {
			err = link(dir, filepath.Join(r.podDir(pod), mount.MountPath))
		}
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}

func (r *Runner) volumeDir(pod *corev1.Pod, volume *corev1.Volume) (string, error) {
	switch {
	case volume.PersistentVolumeClaim != nil:
		claim, err := r.cache.PersistentVolumeClaims().Lister().PersistentVolumeClaims(pod.Namespace).Get(volume.PersistentVolumeClaim.ClaimName)
		if err != nil {
			return r.absent(err, nil)
		}
		return r.claimDir(claim), os.MkdirAll(r.claimDir(claim), 0o700)
	case volume.ConfigMap != nil:
		configMap, err := r.cache.ConfigMaps().Lister().ConfigMaps(pod.Namespace).Get(volume.ConfigMap.Name)
		if err != nil {
			return r.absent(err, volume.ConfigMap.Optional)
		}
		files := map[string][]byte{}
		maps.Copy(files, configMap.BinaryData)
		for key, value := range configMap.Data {
			files[key] = []byte(value)
		}
		return r.snapshot(configMap.ResourceVersion, files)
	case volume.Secret != nil:
		secret, err := r.cache.Secrets().Lister().Secrets(pod.Namespace).Get(volume.Secret.SecretName)
		if err != nil {
			return r.absent(err, volume.Secret.Optional)
		}
		return r.snapshot(secret.ResourceVersion, secret.Data)
	}
	return "", fmt.Errorf("%w: the kind of %s is not imitated", errMissing, volume.Name)
}

func (r *Runner) absent(cause error, optional *bool) (string, error) {
	if optional != nil && *optional {
		return r.snapshot("none", nil)
	}
	return "", fmt.Errorf("%w: %w", errMissing, cause)
}

// snapshot writes one version of an object to a folder of its own, so that a pod never sees half of an update.
func (r *Runner) snapshot(version string, files map[string][]byte) (string, error) {
	dir := filepath.Join(r.dir, "snapshots", version)
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	for name, content := range files {
		if err := writeFile(filepath.Join(dir, name), content); err != nil {
			return "", errors.Join(err, os.RemoveAll(dir))
		}
	}
	return dir, os.MkdirAll(dir, 0o700)
}

func writeFile(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o600)
}

// link points path at target in one step.
func link(target, path string) error {
	if current, _ := os.Readlink(path); current == target {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	next := filepath.Join(filepath.Dir(path), "..next")
	if err := os.Symlink(target, next); err != nil {
		return err
	}
	return os.Rename(next, path)
}
