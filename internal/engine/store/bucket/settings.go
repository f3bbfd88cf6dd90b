package bucket

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"gocloud.dev/blob"

	"crawloperator.dev/operator/internal/text/configvalue"
)

const (
	urlKey        = "bucketURL"
	caKey         = "ca.crt"
	endpointParam = "endpoint"
)

// store is one kind of object store. Each client is built from the Secret alone: gocloud.dev's own URL openers
// take keys from the process's environment, and have parameters that read local files.
type store struct {
	keys, params []string
	open         func(context.Context, *settings, *http.Client) (*blob.Bucket, error)
}

var stores = map[string]store{"s3": s3Store, "gs": gcsStore, "azblob": azureStore}

// settings are a checked Secret.
type settings struct {
	scheme, bucket string
	params         url.Values
	// keys is empty when the pod's cloud identity is to be used.
	keys map[string]string
}

func readSettings(secret map[string][]byte) (*settings, error) {
	s, err := parseURL(configvalue.Word(secret[urlKey]))
	if err != nil {
		return nil, err
	}
	known := stores[s.scheme].keys
	var others []string
	for _, key := range slices.Sorted(maps.Keys(secret)) {
		value := configvalue.Word(secret[key])
		switch {
		case slices.Contains(known, key) && value != "":
			s.keys[key] = value
		case key != urlKey && key != caKey:
			others = append(others, key)
		}
	}
	switch {
	case len(s.keys) > 0:
	case len(others) > 0:
		// A misspelt key must not turn silently into the pod's identity.
		return nil, fmt.Errorf("%s is empty or unknown; the keys for %s:// are %s", others[0], s.scheme, strings.Join(known, ", "))
	case s.params.Has(endpointParam):
		return nil, fmt.Errorf("a custom endpoint needs keys (%s), because the pod's cloud identity is shown only to its cloud",
			strings.Join(known, ", "))
	}
	return s, nil
}

// parseURL quotes no value, in case a key was pasted into the URL.
func parseURL(raw string) (*settings, error) {
	if raw == "" {
		return nil, errors.New("bucketURL is missing; set it to s3://NAME?region=REGION, gs://NAME or azblob://NAME?storage_account=ACCOUNT")
	}
	u, err := url.Parse(raw)
	if err != nil || stores[u.Scheme].open == nil || u.Host == "" {
		return nil, errors.New("bucketURL must be s3://, gs:// or azblob:// and the bucket's name")
	}
	if u.User != nil || u.Port() != "" || strings.Trim(u.Path, "/") != "" {
		return nil, errors.New("bucketURL holds more than a bucket's name: a server goes in ?endpoint=, " +
			"a folder in the job's prefix or key, and keys in the Secret's other entries")
	}
	params, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return nil, errors.New("bucketURL's parameters must be NAME=VALUE joined by &")
	}
	known := stores[u.Scheme].params
	for _, name := range slices.Sorted(maps.Keys(params)) {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("bucketURL has the unknown parameter %.30q; %s:// takes %s", name, u.Scheme, strings.Join(known, ", "))
		}
	}
	if params.Has(endpointParam) && !isServerAddress(params.Get(endpointParam)) {
		return nil, errors.New("bucketURL's endpoint must be an http:// or https:// address with no password or query")
	}
	return &settings{scheme: u.Scheme, bucket: u.Host, params: params, keys: map[string]string{}}, nil
}

func isServerAddress(raw string) bool {
	u, err := url.Parse(raw)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != "" && u.User == nil && u.RawQuery == ""
}

func (s *settings) endpoint() string {
	return strings.TrimRight(s.params.Get(endpointParam), "/")
}

func (s *settings) flag(name string, unset bool) (bool, error) {
	if !s.params.Has(name) {
		return unset, nil
	}
	value, err := strconv.ParseBool(s.params.Get(name))
	if err != nil {
		return false, fmt.Errorf("bucketURL's %s must be true or false", name)
	}
	return value, nil
}
