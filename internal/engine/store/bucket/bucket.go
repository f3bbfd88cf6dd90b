// Package bucket reads and writes the objects of the S3, GCS or Azure bucket that a Secret describes.
package bucket

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"gocloud.dev/blob"

	"crawloperator.dev/operator/internal/engine/failure"
)

const (
	// stallTimeout ends a call during which no data moves.
	stallTimeout = 30 * time.Second
	// writeTimeout ends an upload that moves data without ever finishing.
	writeTimeout = time.Hour
	// attempts is how often an SDK tries one request. Longer outages are the caller's to wait out.
	attempts = 3
	// partSize bounds an upload's memory, since the SDKs buffer a few parts.
	partSize = 5 << 20
)

// Bucket is safe for concurrent use. Its errors are *failure.Failure, and hold none of the Secret's keys.
type Bucket struct {
	blobs        *blob.Bucket
	client       *http.Client
	name         string
	secrets      []string
	stallTimeout time.Duration
}

// Open checks a Secret and returns its bucket. It sends no request.
func Open(ctx context.Context, secretName string, secret map[string][]byte) (*Bucket, error) {
	b := &Bucket{secrets: secretValues(secret), stallTimeout: stallTimeout}
	// The SDKs keep this context for fetching tokens long after Open returns.
	if err := b.open(context.WithoutCancel(ctx), secret); err != nil {
		return nil, fmt.Errorf("bucket Secret %s: %s", secretName, b.redact(err.Error()))
	}
	return b, nil
}

func (b *Bucket) open(ctx context.Context, secret map[string][]byte) error {
	s, err := readSettings(secret)
	if err != nil {
		return err
	}
	if b.client, err = newClient(secret[caKey]); err != nil {
		return err
	}
	b.name = s.scheme + "://" + s.bucket
	b.blobs, err = stores[s.scheme].open(ctx, s, b.client)
	return err
}

// Name is the bucket's scheme and name, such as s3://crawls.
func (b *Bucket) Name() string {
	return b.name
}

// Read opens an object. An object that is cut short never ends in io.EOF.
func (b *Bucket) Read(ctx context.Context, key string) (io.ReadCloser, error) {
	return b.ReadFrom(ctx, key, 0)
}

// ReadFrom is Read from an offset within the object.
func (b *Bucket) ReadFrom(ctx context.Context, key string, offset int64) (io.ReadCloser, error) {
	stall := watch(ctx, b.stallTimeout)
	body, err := b.newReader(stall.ctx, key, offset)
	if err != nil {
		defer stall.stop()
		return nil, b.explain(stall.ctx, "reading", key, err)
	}
	stall.pause()
	return &objectReader{bucket: b, key: key, body: body, stall: stall}, nil
}

// newReader recovers because the Azure driver panics on a 200 that lacks a blob's headers, as a proxy's page does.
func (b *Bucket) newReader(ctx context.Context, key string, offset int64) (body io.ReadCloser, err error) {
	defer func() {
		if recover() != nil {
			err = errors.New("the answer is not an object store's; check the endpoint and any proxy")
		}
	}()
	return b.blobs.NewRangeReader(ctx, key, offset, -1, nil)
}

// Write stores an object, which appears whole or not at all.
func (b *Bucket) Write(ctx context.Context, key, contentType string, content io.Reader) error {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	stall := watch(ctx, b.stallTimeout)
	defer stall.stop()
	options := &blob.WriterOptions{ContentType: contentType, BufferSize: partSize, MaxConcurrency: 2}
	w, err := b.blobs.NewWriter(stall.ctx, key, options)
	if err != nil {
		return b.explain(stall.ctx, "writing", key, err)
	}
	if _, err := io.Copy(w, content); err != nil {
		f := b.explain(stall.ctx, "writing", key, err)
		// Closing a writer whose context is live would publish the part written so far.
		stall.stop()
		_ = w.Close()
		return f
	}
	if err := w.Close(); err != nil {
		return b.explain(stall.ctx, "writing", key, err)
	}
	return nil
}

// Close releases the bucket's connections.
func (b *Bucket) Close() error {
	b.client.CloseIdleConnections()
	return b.blobs.Close()
}

type objectReader struct {
	bucket *Bucket
	key    string
	body   io.ReadCloser
	stall  *watchdog
}

// Read counts only its own wait as a stall, since a caller may take long between reads.
func (r *objectReader) Read(p []byte) (int, error) {
	r.stall.reset()
	n, err := r.body.Read(p)
	r.stall.pause()
	switch {
	case err == nil:
		return n, nil
	case failure.AtEnd(err):
		return n, io.EOF
	}
	return n, r.bucket.explain(r.stall.ctx, "reading", r.key, err)
}

func (r *objectReader) Close() error {
	defer r.stall.stop()
	return r.body.Close()
}
