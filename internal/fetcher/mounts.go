package fetcher

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/job/plan"
)

// mounts is the folder under which a pod's ConfigMaps and Secrets are mounted. It implements fetch.Files.
type mounts string

func (m mounts) configMapDir(name string) string {
	return filepath.Join(string(m), plan.ConfigMapFolder, name)
}

func (m mounts) secretDir(name string) string {
	return filepath.Join(string(m), plan.SecretFolder, name)
}

// ConfigMap returns the value of one key.
func (m mounts) ConfigMap(name, key string) ([]byte, error) {
	data, err := fs.ReadFile(os.DirFS(m.configMapDir(name)), key)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("ConfigMap %q is missing or has no key %q; create it in the job's namespace", name, key)
	}
	return data, err
}

// Secret returns every key.
func (m mounts) Secret(name string) (map[string][]byte, error) {
	dir := m.secretDir(name)
	// The kubelet updates a mount by pointing ..data at a new folder. Reading from one such folder never pairs a
	// new password with an old user name.
	if version, err := filepath.EvalSymlinks(filepath.Join(dir, "..data")); err == nil {
		dir = version
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("this pod cannot read Secret %q: %w", name, err)
	}
	secret := map[string][]byte{}
	for _, e := range entries {
		if strings.HasPrefix(e.Name(), "..") {
			continue
		}
		if secret[e.Name()], err = fs.ReadFile(os.DirFS(dir), e.Name()); err != nil {
			return nil, fmt.Errorf("this pod cannot read Secret %q: %w", name, err)
		}
	}
	if len(secret) == 0 {
		return nil, fmt.Errorf("Secret %q is missing or empty; create it in the job's namespace", name)
	}
	return secret, nil
}

// firstMissing names the first thing that keeps this pod from following spec, or returns "".
func (m mounts) firstMissing(spec *api.CrawlShardSpec) string {
	configMaps, secrets := plan.References(&spec.Crawl)
	for _, ref := range configMaps {
		if _, err := os.Stat(m.configMapDir(ref.Name)); err != nil {
			return "a mount of ConfigMap " + ref.Name
		}
	}
	for _, name := range secrets {
		if _, err := os.Stat(m.secretDir(name)); err != nil {
			return "a mount of Secret " + name
		}
	}
	for _, want := range spec.ConfigMapDigests {
		data, err := m.ConfigMap(want.Name, want.Key)
		if err != nil || plan.ContentDigest(data) != want.SHA256 {
			return "the current content of ConfigMap " + want.Name
		}
	}
	return ""
}
