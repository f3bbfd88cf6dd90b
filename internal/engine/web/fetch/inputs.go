package fetch

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"time"

	"crawloperator.dev/operator/api/v1alpha1"
)

// inputs is a copy of all that settings are made from, so that a change is found by comparing.
type inputs struct {
	userAgent   string
	headers     map[string]string
	timeout     time.Duration
	maxBody     int64
	archive     bool
	credentials []secret
	proxies     *secret
	gateway     bool
	network     networkInputs
}

// networkInputs is what connections are opened under. They are not reused after it changes.
type networkInputs struct {
	job, cluster []string
	local        bool
	caBundle     *v1alpha1.ConfigMapKey
	caPEM        []byte
	concurrency  int
}

type secret struct {
	name string
	data map[string][]byte
}

// maxBodyCeiling keeps sums of sizes far from overflowing.
const maxBodyCeiling = 1 << 40

func readInputs(o Options) (*inputs, error) {
	request := o.Crawl.Request
	in := &inputs{
		userAgent: request.UserAgent,
		headers:   maps.Clone(request.Headers),
		timeout:   request.Timeout.Duration,
		maxBody:   min(request.MaxBodySize.Value(), maxBodyCeiling),
		archive:   o.Crawl.Output.WARC,
		network: networkInputs{
			job: slices.Clone(o.Crawl.AllowedNetworks), cluster: slices.Clone(o.ClusterNetworks), local: o.Local,
			caBundle: request.CABundle.DeepCopy(), concurrency: o.Concurrency,
		},
	}
	if ref := request.CABundle; ref != nil {
		pem, err := o.Files.ConfigMap(ref.Name, ref.Key)
		if err != nil {
			return nil, fmt.Errorf("spec.request.caBundle needs the key %q in ConfigMap %q: %w", ref.Key, ref.Name, err)
		}
		in.network.caPEM = bytes.Clone(pem)
	}
	for _, credential := range o.Crawl.Credentials {
		s, err := readSecret(o.Files, "spec.credentials", credential.SecretRef.Name)
		if err != nil {
			return nil, err
		}
		in.credentials = append(in.credentials, s)
	}
	if proxies := o.Crawl.Proxies; proxies != nil {
		s, err := readSecret(o.Files, "spec.proxies", proxies.SecretRef.Name)
		if err != nil {
			return nil, err
		}
		in.proxies, in.gateway = &s, proxies.Rotation == v1alpha1.RotateGateway
	}
	return in, nil
}

func readSecret(files Files, field, name string) (secret, error) {
	data, err := files.Secret(name)
	if err != nil {
		return secret{}, fmt.Errorf("%s needs the Secret %q: %w", field, name, err)
	}
	return secret{name, maps.Clone(data)}, nil
}
