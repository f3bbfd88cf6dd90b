package local

import (
	"context"

	api "crawloperator.dev/operator/api/v1alpha1"
)

// Redrive queues a redrive for the folder's next invocation.
func (f Folder) Redrive(ctx context.Context, r api.Redrive) error {
	if _, err := f.Load(); err != nil { // Leave no lock file in a folder that is not ours.
		return err
	}
	lock, err := f.lockForWriting(ctx)
	if err != nil {
		return err
	}
	defer lock.Close()
	s, err := f.Load()
	if err != nil {
		return err
	}
	s.redrive(r)
	s.RedriveQueued = true
	return f.save(s)
}
