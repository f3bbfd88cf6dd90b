package fetch

import (
	"context"

	"golang.org/x/sync/semaphore"
)

// smallBody is the size up to which a body is read without asking the BodyMemory.
const smallBody = 256 << 10

// BodyMemory bounds the memory that large bodies take together, from their reading to their Release.
//
// It has two halves. A body reserves from the incremental half step by step, as it grows, and never waits there. If
// that half is full, the body waits to reserve the most that it could ever need from the up-front half, and then never
// waits again. Many bodies of modest size thus fit at once, and none waits for another that is itself waiting. A body
// that is larger than the up-front half takes all of it.
type BodyMemory struct {
	half                 int64
	incremental, upFront *semaphore.Weighted
}

// NewBodyMemory returns a BodyMemory of that many bytes.
func NewBodyMemory(bytes int64) *BodyMemory {
	half := max(bytes/2, 1)
	return &BodyMemory{half: half, incremental: semaphore.NewWeighted(half), upFront: semaphore.NewWeighted(half)}
}

// reservation is a body's share of one half of a BodyMemory.
type reservation struct {
	from  *semaphore.Weighted
	bytes int64
}

// grow raises r to at least need bytes. most is the largest need that the body can ever have.
func (b *BodyMemory) grow(ctx context.Context, r *reservation, need, most int64) error {
	if r.from == b.upFront || need <= max(r.bytes, smallBody) {
		return nil
	}
	if b.incremental.TryAcquire(need - r.bytes) {
		*r = reservation{b.incremental, need}
		return nil
	}
	most = min(most, b.half)
	if err := b.upFront.Acquire(ctx, most); err != nil {
		return err
	}
	r.shrink(0)
	*r = reservation{b.upFront, most}
	return nil
}

// shrink gives back all but keep bytes.
func (r *reservation) shrink(keep int64) {
	if r.bytes > keep {
		r.from.Release(r.bytes - keep)
		r.bytes = keep
	}
}
