package crawl

import (
	"fmt"
	"slices"
	"time"

	"crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/engine/failure"
	"crawloperator.dev/operator/internal/engine/frontier"
	"crawloperator.dev/operator/internal/engine/store/ledger"
	"crawloperator.dev/operator/internal/engine/web/source"
	"crawloperator.dev/operator/internal/engine/web/weburl"
)

// startListing forgets the sources so far and queues those of the settings. The URLs stay: each that is listed again
// is marked so, and finishListing drops the others.
func (c *Crawl) startListing(now time.Time) {
	c.workers.interruptSources()
	for _, old := range slices.Collect(c.ledger.Sources()) {
		c.ledger.Remove(c.ledger.Entry(old.ID))
	}
	if c.state.Listing++; c.state.Listing > 1 {
		c.state.Appeals++
	}
	c.state.Sweeps = slices.DeleteFunc(c.state.Sweeps, func(s ledger.Sweep) bool { return s.Kind == ledger.SweepUnlisted })
	spec := &c.settings.Crawl
	if len(spec.URLs) > 0 {
		c.addSource(&ledger.Entry{URL: "spec.urls", Source: &ledger.Source{Type: ledger.InlineURLs}}, now)
	}
	for i, s := range spec.Sources {
		e := &ledger.Entry{Source: &ledger.Source{Index: i}}
		switch {
		case s.ConfigMap != nil:
			e.URL, e.Source.Type = fmt.Sprintf("ConfigMap %s, key %s", s.ConfigMap.Name, s.ConfigMap.Key), ledger.ConfigMapList
		case s.Bucket != nil:
			e.URL, e.Source.Type = fmt.Sprintf("bucket %s, key %s", s.Bucket.SecretRef.Name, s.Bucket.Key), ledger.BucketList
		case s.List != "":
			e.URL, e.Source.Type = s.List, ledger.RemoteList
		default:
			e.URL, e.Source.Type = s.Sitemap, ledger.Sitemap
		}
		c.addSource(e, now)
	}
}

func (c *Crawl) addSource(e *ledger.Entry, now time.Time) {
	s := e.Source
	var unusable error
	if isRemote(s) {
		unusable = normalise(e)
	}
	e.State, e.Appeal = v1alpha1.URLPending, c.state.Appeals
	if _, _, known := c.ledger.Find(e.Key()); known {
		return
	}
	c.ledger.AddSource(e)
	switch {
	case unusable != nil:
		c.ledger.Finish(e, v1alpha1.URLDeadLettered, permanent(failure.BadURL, unusable.Error()))
	case s.Level >= source.MaxSitemapLevels:
		c.ledger.Finish(e, v1alpha1.URLDeadLettered, permanent("SitemapTooDeep",
			fmt.Sprintf("sitemap indexes are nested more than %d deep", source.MaxSitemapLevels)))
	default:
		host := hostOf(e)
		c.appeal(e, host)
		c.ledger.Queue(e, host, frontier.Ready, now)
	}
}

// normalise rewrites a remote source's URL, and makes the address of a whole site mean its robots.txt.
func normalise(e *ledger.Entry) error {
	url, err := weburl.Parse(e.URL)
	if err != nil {
		e.URL = weburl.Redact(e.URL)
		return err
	}
	e.URL = url.String()
	if path := url.RequestURI(); e.Source.Type == ledger.Sitemap && e.FoundOn == "" && (path == "/" || path == "/robots.txt") {
		e.URL, e.Source.Type = url.Origin()+"/robots.txt", ledger.SitemapsOfSite
	}
	return nil
}

func (c *Crawl) prepareSource(t *task) {
	s := t.entry.Source
	t.kind, t.source = sourceTask, &sourceInput{Source: *s}
	if s.Type == ledger.InlineURLs {
		return
	}
	t.source.spec, t.source.list = c.settings.Crawl.Sources[s.Index], c.inputs.lists[s.Index]
	if b := t.source.spec.Bucket; b != nil {
		t.source.secret = c.inputs.buckets[b.SecretRef.Name]
	}
}

func (c *Crawl) settleSource(t *task, now time.Time) {
	e := t.entry
	if t.source.changed {
		e.Source.Rows, e.Source.Digest = 0, 0
		c.putBack(e, now)
		return
	}
	c.finish(t, v1alpha1.URLSucceeded, frontier.Cause{}, t.request.URL)
}

// finishListing acts once the sources have been read whole.
func (c *Crawl) finishListing() {
	s := c.state
	if s.WholeListing == s.Listing || s.OpenSources+s.FailedSources > 0 {
		return
	}
	s.WholeListing = s.Listing
	c.ledger.DropLines()
	if s.Listing > 1 {
		s.Sweeps = append(s.Sweeps, ledger.Sweep{Kind: ledger.SweepUnlisted})
	}
}

// unlisted reports whether an edit has removed a URL that has no records.
func (c *Crawl) unlisted(e *ledger.Entry) bool {
	return e.Source == nil && e.Kind == ledger.Listed && e.Listing < c.state.WholeListing && e.Records == 0
}

func (c *Crawl) drop(e *ledger.Entry) {
	c.ledger.Remove(e)
	// A link may yet bring it back.
	c.seenLinks.forget(e.Key())
}

// relisting reports whether an edit's lists are being read and that will be quick. Requests then wait, so that none
// goes to a URL that the edit has removed.
func (c *Crawl) relisting() bool {
	s := c.state
	if s.Listing > 1 && s.OpenSources > 0 && (len(c.workers.sources) > 0 || c.ledger.Host("").Backlog.Ready > 0) {
		return !slices.ContainsFunc(c.settings.Crawl.Sources, func(s v1alpha1.Source) bool { return s.ConfigMap == nil })
	}
	return slices.ContainsFunc(s.Sweeps, func(s ledger.Sweep) bool { return s.Kind == ledger.SweepUnlisted })
}
