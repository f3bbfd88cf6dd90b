package crawl

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"

	"crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/engine/frontier"
	"crawloperator.dev/operator/internal/engine/retry"
	"crawloperator.dev/operator/internal/engine/web/extract"
)

// settings is a compiled plan. It never changes, so tasks in flight keep the one that they began with.
type settings struct {
	*v1alpha1.CrawlShardSpec

	policy *retry.Policy
	rules  *extract.Rules
	// sourcesDigest covers all that decides which requests are listed, and extractDigest whether a page can be parsed.
	sourcesDigest, extractDigest string
}

func compile(plan *v1alpha1.CrawlShardSpec) (*settings, error) {
	s := &settings{CrawlShardSpec: plan.DeepCopy()}
	var err error
	if s.policy, err = retry.Compile(&s.RetryPolicy); err != nil {
		return nil, err
	}
	if s.rules, err = extract.Compile(&s.Crawl); err != nil {
		return nil, err
	}
	spec := &s.Crawl
	sources, sourcesErr := json.Marshal(&v1alpha1.Crawl{
		URLs: spec.URLs, Sources: spec.Sources, Request: v1alpha1.Request{Method: spec.Request.Method, Body: spec.Request.Body},
	})
	parsing, parsingErr := json.Marshal(&v1alpha1.Crawl{
		Extract: spec.Extract, Paginate: spec.Paginate, Request: v1alpha1.Request{Charset: spec.Request.Charset},
	})
	s.sourcesDigest, s.extractDigest = digest(sources), digest(parsing)
	return s, errors.Join(sourcesErr, parsingErr)
}

func digest(parts ...[]byte) string {
	all := sha256.New()
	for _, part := range parts {
		sum := sha256.Sum256(part)
		all.Write(sum[:])
	}
	return hex.EncodeToString(all.Sum(nil)[:16])
}

func (s *settings) limits() frontier.Limits {
	return frontier.Limits{PerHost: int(s.Crawl.Politeness.ConcurrencyPerHost), Delay: s.Crawl.Politeness.Delay.Duration}
}
