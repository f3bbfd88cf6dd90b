package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/gofrs/flock"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/engine/serve"
	"crawloperator.dev/operator/internal/engine/web/fetch"
)

// Query says what to read.
type Query struct {
	// Run is 0 for the latest.
	Run int32
	// Files has the Secret of the run's bucket, if any. BucketSecret names one to try first.
	Files        fetch.Files
	BucketSecret string
	// Unfinished is told of a run that has work which its ledger does not know of yet.
	Unfinished func(run int32)
}

// Read calls read for a run, whether or not it is being crawled.
func (f Folder) Read(ctx context.Context, q Query, read func(*serve.Client, int32) error) error {
	s, err := f.Load()
	if err != nil {
		return err
	}
	client, run := f.client(), cmp.Or(q.Run, s.Run)
	client.Dir, client.Files = string(f), q.Files
	client.BucketSecrets = serve.BucketSecrets(q.BucketSecret, s.Job.Spec.Output.Bucket)
	if run == s.Run && s.RedriveQueued {
		q.Unfinished(run)
	}
	if err = read(client, run); !errors.Is(err, serve.ErrNoRun) {
		return err
	}
	kept, err := client.Runs(ctx)
	if err != nil {
		return err
	}
	return fmt.Errorf("%s has no run %d; it keeps runs %v", f, run, kept)
}

// client serves the folder for the length of each request, unless another process does.
func (f Folder) client() *serve.Client {
	return &serve.Client{Dial: func(ctx context.Context) (io.ReadWriteCloser, error) {
		lock := flock.New(f.path(serverLock))
		free, err := lock.TryLock()
		if err != nil {
			return nil, fmt.Errorf("reading a crawl needs the right to write to its folder: %w", err)
		}
		if free {
			return f.serve(lock, nil).connect(), nil
		}
		conn, err := f.dialServer(ctx)
		if err != nil {
			return nil, serve.Passing(fmt.Errorf("another process has %s open and does not answer: %w", f, err))
		}
		return conn, nil
	}}
}

// Job returns the folder's job, with the status of its current run.
func (f Folder) Job(ctx context.Context) (*api.CrawlJob, error) {
	s, err := f.Load()
	if err != nil {
		return nil, err
	}
	crawling, err := f.crawling()
	if err != nil {
		return nil, err
	}
	progress, err := f.client().Progress(ctx, s.Run)
	if err != nil && !errors.Is(err, serve.ErrNoRun) {
		return nil, err
	}
	return s.withStatus(&progress, crawling, f.Target()), nil
}
