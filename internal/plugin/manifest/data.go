package manifest

import (
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
)

// configMapData returns the files that a ConfigMap would be mounted as. Unlike a cluster, it has no limit on size.
func configMapData(object *unstructured.Unstructured) (map[string][]byte, error) {
	binary, plain, err := dataFields(object, "binaryData", "data", &corev1.ConfigMap{})
	if err != nil {
		return nil, err
	}
	for key, value := range plain {
		if _, ok := binary[key]; ok {
			return nil, fmt.Errorf("data[%s]: binaryData has that key too: remove one", key)
		}
		binary[key] = value
	}
	return binary, nil
}

// secretData returns the files that a Secret would be mounted as. No error quotes a value.
func secretData(object *unstructured.Unstructured) (map[string][]byte, error) {
	binary, plain, err := dataFields(object, "data", "stringData", &corev1.Secret{})
	if err != nil {
		return nil, err
	}
	maps.Copy(binary, plain)
	return binary, nil
}

// dataFields takes the base64 field and the plain one out of an object, and checks the rest against its type.
func dataFields(object *unstructured.Unstructured, base64Field, plainField string, shape runtime.Object) (binary, plain map[string][]byte, err error) {
	if binary, err = takeValues(object, base64Field); err != nil {
		return nil, nil, err
	}
	for key, value := range binary {
		if binary[key], err = base64.StdEncoding.AppendDecode(nil, value); err != nil {
			return nil, nil, fmt.Errorf("%s[%s]: not base64: put plain text under %s", base64Field, key, plainField)
		}
	}
	if plain, err = takeValues(object, plainField); err != nil {
		return nil, nil, err
	}
	if err := report(metadataErrors(object)); err != nil {
		return nil, nil, err
	}
	return binary, plain, runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(object.Object, shape, true)
}

func takeValues(object *unstructured.Unstructured, name string) (map[string][]byte, error) {
	fields, ok := object.Object[name].(map[string]any)
	if !ok && object.Object[name] != nil {
		return nil, fmt.Errorf("%s: must map keys to values", name)
	}
	delete(object.Object, name)
	values := make(map[string][]byte, len(fields))
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		// A key that is not valid is not shown: a missing colon makes one out of a value.
		if problems := validation.IsConfigMapKey(key); len(problems) > 0 {
			return nil, fmt.Errorf("%s: a key is not valid: %s", name, strings.Join(problems, "; "))
		}
		value, ok := fields[key].(string)
		if !ok && fields[key] != nil {
			return nil, fmt.Errorf("%s[%s]: must be text: put it in quotes, or after | if it has several lines", name, key)
		}
		values[key] = []byte(value)
	}
	return values, nil
}
