package cluster

import (
	"context"
	"time"
)

// managerPatience is how long a lease may go unanswered.
const managerPatience = 10 * time.Second

// A fallback is a lease that gives way to a reader pod, so that results stay readable when the manager is down or
// uninstalled. Should a fetcher start after all, the ledger's lock keeps the two apart.
type fallback struct {
	mount

	lease  *lease
	reader *reader
	// since is when the lease was first found unanswered.
	since time.Time
}

func (f *fallback) pod(ctx context.Context) (name, obstacle string, err error) {
	name, obstacle, err = f.mount.pod(ctx)
	// The obstacle is no guide: with no manager, a failed pod and the job's conditions stay as they are.
	if err != nil || f.mount != f.lease || !f.lease.podless {
		f.since = time.Time{}
		return name, obstacle, err
	}
	if f.since.IsZero() {
		f.since = time.Now()
	}
	if !f.reader.unmanaged && time.Since(f.since) < managerPatience {
		return "", obstacle, nil
	}
	own, err := f.startReader(ctx)
	if err != nil {
		// Someone who may not create pods can still wait for the manager.
		return "", obstacle + "; reading without it failed: " + err.Error(), nil
	}
	if !f.reader.unmanaged {
		f.reader.Tell("The manager has started no pod, so reading without it.")
	}
	f.reader.release(ctx, f.mount)
	f.mount, f.reader.unmanaged = own, true
	return own.pod(ctx)
}

func (f *fallback) startReader(ctx context.Context) (*readerPod, error) {
	own, err := f.reader.ownPod(ctx, f.lease.shard)
	if err != nil {
		return nil, err
	}
	return own, own.hold(ctx)
}
