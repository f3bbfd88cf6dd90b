package crawl

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"hash/crc32"
	"hash/fnv"
	"io"
	"iter"
	"net/http"

	"crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/engine/failure"
	"crawloperator.dev/operator/internal/engine/retry"
	"crawloperator.dev/operator/internal/engine/store/bucket"
	"crawloperator.dev/operator/internal/engine/store/ledger"
	"crawloperator.dev/operator/internal/engine/web/robots"
	"crawloperator.dev/operator/internal/engine/web/source"
	"crawloperator.dev/operator/internal/engine/web/weburl"
)

// sourceInput is what a worker needs to read a source.
type sourceInput struct {
	ledger.Source

	spec v1alpha1.Source
	// list is a ConfigMap's content, and secret a bucket's Secret.
	list   []byte
	secret map[string][]byte
	rows   chan<- listedRow
	// changed is the worker's finding that the rows already added are not how the source now begins.
	changed bool
}

// listedRow is a source's row on its way to the loop, or with last set the end of the source's task.
type listedRow struct {
	source.Row

	task *task
	last bool
	key  ledger.Key
	// count and digest describe the source up to and with this row.
	count  int64
	digest uint32
}

func isRemote(s *ledger.Source) bool {
	return s.Type == ledger.RemoteList || s.Type == ledger.Sitemap || s.Type == ledger.SitemapsOfSite
}

func (t *task) readSource(ctx context.Context) {
	in := t.source
	var f *failure.Failure
	switch in.Type {
	case ledger.InlineURLs:
		f = t.sendRows(ctx, source.URLs(t.settings.Crawl.URLs))
	case ledger.ConfigMapList:
		if f = t.sendRows(ctx, source.List(bytes.NewReader(in.list), in.spec.ConfigMap.Key, in.spec.Column)); f != nil {
			// It would read the same the next time.
			f.Category = v1alpha1.Permanent
		}
	case ledger.BucketList:
		f = t.readBucket(ctx)
	default:
		t.readRemote(ctx)
		return
	}
	t.verdict, t.interrupted = f, ctx.Err() != nil
}

func (t *task) readBucket(ctx context.Context) *failure.Failure {
	ref := t.source.spec.Bucket
	b, err := bucket.Open(ctx, ref.SecretRef.Name, t.source.secret)
	if err != nil {
		return asFailure(err)
	}
	defer b.Close()
	object, err := b.Read(ctx, ref.Key)
	if err != nil {
		return asFailure(err)
	}
	defer object.Close()
	return t.sendRows(ctx, source.List(object, ref.Key, t.source.spec.Column))
}

func (t *task) readRemote(ctx context.Context) {
	r, body, f := t.client.Stream(ctx, t.request)
	if body != nil {
		defer body.Close()
	}
	a, f := t.received(ctx, r, f)
	if f == nil {
		f = t.readResponse(ctx, a, body)
	}
	t.verdict, t.rule = t.settings.policy.Classify(a, f)
	t.interrupted = ctx.Err() != nil
}

func (t *task) readResponse(ctx context.Context, a *retry.Attempt, body io.Reader) *failure.Failure {
	in, f := t.source, a.BuiltIn()
	switch {
	case a.Redirects():
		return t.followRedirect(a)
	case in.Type == ledger.SitemapsOfSite && body != nil:
		return t.sendRows(ctx, sitemapsOfSite(body, a.URL))
	case in.Type == ledger.SitemapsOfSite && robotsVerdict(a, nil, 0) == nil:
		return t.sendRows(ctx, sitemapsOfSite(http.NoBody, a.URL))
	case retry.Gone(a.Status):
		return &failure.Failure{Category: v1alpha1.Permanent, Reason: retry.StatusReason(a.Status)}
	case f != nil:
		return f
	case in.Type == ledger.Sitemap:
		return t.sendRows(ctx, source.Sitemap(body, a.URL))
	}
	return t.sendRows(ctx, source.List(body, in.spec.List, in.spec.Column))
}

// sitemapsOfSite yields the sitemaps that a robots.txt names, or else the usual one.
func sitemapsOfSite(robotsTxt io.Reader, at weburl.URL) iter.Seq2[source.Row, error] {
	return func(yield func(source.Row, error) bool) {
		text, err := readRobots(robotsTxt)
		if err != nil {
			yield(source.Row{}, err)
			return
		}
		found := false
		for _, name := range robots.Parse(text, "").Sitemaps() {
			if url, err := at.Resolve(name); err == nil {
				if found = true; !yield(source.Row{URL: url, Sitemap: true}, nil) {
					return
				}
			}
		}
		if url, err := at.Resolve("/sitemap.xml"); !found {
			yield(source.Row{URL: url, Sitemap: true}, err)
		}
	}
}

// sendRows hands the loop this shard's rows, past those that an earlier attempt has added.
func (t *task) sendRows(ctx context.Context, rows iter.Seq2[source.Row, error]) *failure.Failure {
	in := t.source
	r := listedRow{task: t}
	for row, err := range rows {
		if err != nil {
			return asFailure(err)
		}
		if ctx.Err() != nil {
			return nil
		}
		if !t.settings.owns(&row) {
			continue
		}
		r.Row, r.key = t.settings.complete(row)
		r.count++
		r.digest = crc32.Update(crc32.Update(r.digest, crc32.IEEETable, r.key[:]), crc32.IEEETable, row.Meta)
		if r.count == in.Rows && r.digest != in.Digest {
			in.changed = true
			return nil
		}
		if r.count > in.Rows {
			in.rows <- r
		}
	}
	in.changed = r.count < in.Rows
	return nil
}

// owns reports whether a row is this shard's. Every shard reads every sitemap, and the first keeps the bad lines.
func (s *settings) owns(row *source.Row) bool {
	switch {
	case s.Shards <= 1 || row.Sitemap:
		return true
	case row.Bad != nil:
		return s.Index == 0
	}
	site := fnv.New64a()
	_, _ = io.WriteString(site, weburl.Site(row.URL.Host())) // A hash takes all that it is given.
	// FNV's low bits alone mix poorly.
	sum := site.Sum64()
	return int32((sum^sum>>32)*0x9e3779b97f4a7c15>>32%uint64(s.Shards)) == s.Index
}

// complete gives a row the job's method and body where it has none, and returns its request's key.
func (s *settings) complete(row source.Row) (source.Row, ledger.Key) {
	if row.Bad != nil {
		return row, ledger.KeyOf(ledger.BadLine, row.Raw, nil)
	}
	if row.Method == "" && row.Body == nil && s.Crawl.Request.Body != "" {
		row.Body = []byte(s.Crawl.Request.Body)
	}
	if row.Method = cmp.Or(row.Method, string(s.Crawl.Request.Method)); row.Method == http.MethodGet {
		row.Method = ""
	}
	return row, ledger.KeyOf(row.Method, row.URL.String(), row.Body)
}

// asFailure finds the failure in an error from a response's body, a bucket or a list's parser.
func asFailure(err error) *failure.Failure {
	if f, ok := errors.AsType[*failure.Failure](err); ok {
		return f
	}
	return failure.New(v1alpha1.Network, "ReadFailed", "%v", err)
}
