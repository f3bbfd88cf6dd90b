package cluster

import (
	"context"
	"time"
)

// managerTimeout is how long the manager has to start a pod for a lease.
const managerTimeout = 10 * time.Second

// A fallback is a lease that is replaced by a reader pod if the manager does not answer, so that results stay
// readable when it is down or uninstalled. If a fetcher starts after all, the ledger's lock keeps the two apart.
type fallback struct {
	mount

	lease  *lease
	reader *reader
	// since is when the lease was first found unanswered.
	since time.Time
}

func (f *fallback) pod(ctx context.Context) (name, whyNot string, err error) {
	name, whyNot, err = f.mount.pod(ctx)
	// whyNot cannot tell whether the manager runs: without one, a failed pod and the job's conditions stay as they are.
	if err != nil || f.mount != f.lease || !f.lease.noLivePod {
		f.since = time.Time{}
		return name, whyNot, err
	}
	if f.since.IsZero() {
		f.since = time.Now()
	}
	if !f.reader.managerDown && time.Since(f.since) < managerTimeout {
		return "", whyNot, nil
	}
	own, err := f.startReader(ctx)
	if err != nil {
		// Someone who may not create pods can still wait for the manager.
		return "", whyNot + "; reading without it failed: " + err.Error(), nil
	}
	if !f.reader.managerDown {
		f.reader.Tell("The manager has started no pod, so reading without it.")
	}
	f.reader.release(ctx, f.mount)
	f.mount, f.reader.managerDown = own, true
	return own.pod(ctx)
}

func (f *fallback) startReader(ctx context.Context) (*readerPod, error) {
	own, err := f.reader.newReaderPod(ctx, f.lease.shard)
	if err != nil {
		return nil, err
	}
	return own, own.request(ctx)
}
