package fetch

import (
	"context"

	"golang.org/x/sync/semaphore"
)

// smallBody is the size up to which a body is read without asking the BodyMemory.
const smallBody = 256 << 10

// BodyMemory bounds the memory that large bodies take together, from their reading to their Release.
//
// It has two halves. A body grows step by step in the first for as long as there is room, and never waits there.
// Failing that, it waits in the second for all that it may come to need, after which it never waits again. So many
// bodies of modest size fit at once, and none waits for another that is itself waiting. A body that is larger than
// the second half takes all of it.
type BodyMemory struct {
	half           int64
	stepwise, once *semaphore.Weighted
}

// NewBodyMemory returns a BodyMemory of that many bytes.
func NewBodyMemory(bytes int64) *BodyMemory {
	half := max(bytes/2, 1)
	return &BodyMemory{half: half, stepwise: semaphore.NewWeighted(half), once: semaphore.NewWeighted(half)}
}

// claim is a body's share of one half of a BodyMemory.
type claim struct {
	from  *semaphore.Weighted
	bytes int64
}

// grow raises c to at least need bytes. most is the largest need that the body can ever have.
func (b *BodyMemory) grow(ctx context.Context, c *claim, need, most int64) error {
	if c.from == b.once || need <= max(c.bytes, smallBody) {
		return nil
	}
	if b.stepwise.TryAcquire(need - c.bytes) {
		*c = claim{b.stepwise, need}
		return nil
	}
	most = min(most, b.half)
	if err := b.once.Acquire(ctx, most); err != nil {
		return err
	}
	c.shrink(0)
	*c = claim{b.once, most}
	return nil
}

// shrink gives back all but keep bytes.
func (c *claim) shrink(keep int64) {
	if c.bytes > keep {
		c.from.Release(c.bytes - keep)
		c.bytes = keep
	}
}
