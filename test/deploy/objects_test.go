// Package deploy tests what is shipped for other tools: the Helm chart, the overlays, health checks and alert rules.
package deploy

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"crawloperator.dev/operator/test/expect"
)

const configDir = "../../config"

func read(t *testing.T, file string) []byte {
	t.Helper()
	content, err := os.ReadFile(file)
	expect.OK(t, err)
	return content
}

// dependOn opens every file under dir. Go's test cache sees what a test opens, but not what its subprocesses do.
func dependOn(t *testing.T, dir string) {
	t.Helper()
	expect.OK(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			read(t, path)
		}
		return err
	}))
}

// objects are a manifest's, by "KIND NAMESPACE/NAME".
type objects map[string]unstructured.Unstructured

func parse(t *testing.T, manifest []byte) objects {
	t.Helper()
	all := objects{}
	for in := yaml.NewYAMLToJSONDecoder(bytes.NewReader(manifest)); ; {
		var o unstructured.Unstructured
		if err := in.Decode(&o.Object); errors.Is(err, io.EOF) {
			return all
		} else if err != nil {
			t.Fatal(err)
		}
		if o.Object != nil {
			all[o.GetKind()+" "+o.GetNamespace()+"/"+o.GetName()] = o
		}
	}
}

func get[T any](t *testing.T, all objects, key string) (typed T) {
	t.Helper()
	o, found := all[key]
	if !found {
		t.Fatalf("there is no %s", key)
	}
	expect.OK(t, runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(o.Object, &typed, true))
	return typed
}

func kustomize(t *testing.T, dir string) objects {
	t.Helper()
	built, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(filesys.MakeFsOnDisk(), dir)
	expect.OK(t, err)
	manifest, err := built.AsYaml()
	expect.OK(t, err)
	return parse(t, manifest)
}
