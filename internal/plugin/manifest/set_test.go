package manifest

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"
)

func TestConfigMapsAndSecretsAreFiles(t *testing.T) {
	const line = "https://example.com/a\n"
	const lines = 100_000 // twice what a cluster takes
	set := mustLoad(t, `
{apiVersion: v1, kind: Secret, metadata: {name: s}, type: Opaque, data: {a: b2xk, b: /wA=}, stringData: {a: new}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: c}
binaryData: {packed: H4s=}
data:
  list: |
`+strings.Repeat("    "+line, lines))

	if values, err := set.Secret("s"); err != nil || string(values["a"]) != "new" || string(values["b"]) != "\xff\x00" {
		t.Errorf("got %q, %v", values, err)
	}
	for key, want := range map[string]string{"packed": "\x1f\x8b", "list": strings.Repeat(line, lines)} {
		if got, err := set.ConfigMap("c", key); err != nil || string(got) != want {
			t.Errorf("%s: got %.40q, %v", key, got, err)
		}
	}
	if _, err := set.ConfigMap("c", "lists"); !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), `"list" "packed"`) {
		t.Errorf("a missing key gave %v", err)
	}
	if _, err := set.Secret("c"); !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), `Secret "c"`) {
		t.Errorf("a missing Secret gave %v", err)
	}
}

func TestPolicyFor(t *testing.T) {
	policy := func(namespace, name string, retries int) string {
		return fmt.Sprintf("---\n{apiVersion: crawloperator.dev/v1alpha1, kind: RetryPolicy, metadata: {namespace: %q, name: %s}, spec: {maxRetries: %d}}\n",
			namespace, name, retries)
	}
	const ref = "  retryPolicyRef: {name: own}\n"
	inShop := strings.Replace(jobYAML, "name: a", "name: a\n  namespace: shop", 1)
	for _, c := range []struct{ name, text, want string }{
		{"built in", jobYAML + policy("", "own", 1), "built in"},
		{"default", jobYAML + policy("", "default", 2), "maxRetries 2"},
		{"named", jobYAML + ref + policy("", "default", 2) + policy("", "own", 1), "maxRetries 1"},
		{"missing", jobYAML + ref + policy("", "default", 2), `RetryPolicy "own" is not in the manifests`},
		{"own namespace", inShop + policy("news", "default", 2) + policy("shop", "default", 3), "maxRetries 3"},
		{"another's default", inShop + policy("news", "default", 2), "built in"},
		{"another namespace", inShop + ref + policy("news", "own", 2), "not in the job's namespace"},
		{"ambiguous", jobYAML + policy("news", "default", 2) + policy("shop", "default", 3), "more than one namespace"},
	} {
		set := mustLoad(t, c.text)
		got := "built in"
		if spec, err := set.PolicyFor(set.Jobs[0]); err != nil {
			got = err.Error()
		} else if spec.MaxRetries != nil {
			got = fmt.Sprint("maxRetries ", *spec.MaxRetries)
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}
