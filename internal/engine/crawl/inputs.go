package crawl

import (
	"bytes"
	"context"
	"maps"
	"time"

	"crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/engine/store/bucket"
	"crawloperator.dev/operator/internal/engine/web/fetch"
)

// inputsEvery is how often Secrets are read again.
const inputsEvery = 2 * time.Second

// inputs are what the crawl has made of its Secrets and ConfigMaps.
type inputs struct {
	client Client
	// lists has the content of each ConfigMap source, by its place in spec.sources. It is read once for each plan.
	lists     [][]byte
	listsRead bool
	// buckets has the bucket Secrets that were found valid, by name.
	buckets map[string]map[string][]byte

	// err holds up the whole crawl. Going on with older settings could, say, bypass proxies that were just added.
	err      error
	loadedAt time.Time
}

func (c *Crawl) loadInputs(now time.Time) {
	c.inputs.loadedAt = now
	for _, load := range []func() error{func() error { return c.loadLists(now) }, c.loadClient, c.checkBuckets} {
		if c.inputs.err = load(); c.inputs.err != nil {
			return
		}
	}
}

func (c *Crawl) loadClient() (err error) {
	s := c.settings
	options := fetch.Options{
		Crawl: &s.Crawl, ClusterNetworks: s.ClusterNetworks, Local: c.options.Local, Files: c.options.Files,
		Concurrency: int(s.Concurrency), Bodies: c.memory.bodies,
		ProxyBackoff: func(ejections int) time.Duration { return s.policy.Backoff(v1alpha1.Proxy, ejections, jitter()) },
	}
	if c.inputs.client != nil {
		return c.inputs.client.Update(options)
	}
	if c.options.NewClient != nil {
		c.inputs.client, err = c.options.NewClient(options)
		return err
	}
	client, err := fetch.New(options)
	if err == nil {
		c.inputs.client = client
	}
	return err
}

func (c *Crawl) checkBuckets() error {
	valid := map[string]map[string][]byte{}
	for _, name := range c.settings.Crawl.BucketSecrets() {
		secret, err := c.options.Files.Secret(name)
		if err != nil {
			return err
		}
		if known, ok := c.inputs.buckets[name]; !ok || !maps.EqualFunc(secret, known, bytes.Equal) {
			b, err := bucket.Open(context.Background(), name, secret)
			if err != nil {
				return err
			}
			_ = b.Close() // It was not used.
		}
		valid[name] = secret
	}
	c.inputs.buckets = valid
	return nil
}

func (c *Crawl) loadLists(now time.Time) error {
	if c.inputs.listsRead {
		return nil
	}
	spec := &c.settings.Crawl
	lists := make([][]byte, len(spec.Sources))
	for i, source := range spec.Sources {
		if ref := source.ConfigMap; ref != nil {
			var err error
			if lists[i], err = c.options.Files.ConfigMap(ref.Name, ref.Key); err != nil {
				return err
			}
		}
	}
	c.inputs.lists, c.inputs.listsRead = lists, true
	if sum := digest(lists...); sum != c.state.ListsDigest || c.settings.sourcesDigest != c.state.SourcesDigest {
		c.state.SourcesDigest, c.state.ListsDigest = c.settings.sourcesDigest, sum
		c.startListing(now)
	}
	return nil
}
