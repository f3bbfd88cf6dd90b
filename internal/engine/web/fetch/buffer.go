package fetch

import (
	"errors"
	"io"
	"sync"

	"crawloperator.dev/operator/internal/engine/failure"
)

const minBuffer = 16 << 10

var errOverLimit = errors.New("more bytes than the limit")

// buffer holds a body. Small ones are reused.
type buffer struct{ data []byte }

var buffers = sync.Pool{New: func() any { return &buffer{data: make([]byte, 0, minBuffer)} }}

func newBuffer() *buffer { return buffers.Get().(*buffer) }

func (b *buffer) recycle() {
	if b != nil && cap(b.data) <= smallBody+1 {
		b.data = b.data[:0]
		buffers.Put(b)
	}
}

// reserve makes room for size bytes, and for one more, since finding the end of the input takes a further read.
func (b *buffer) reserve(size int64) {
	if size >= int64(cap(b.data)) {
		b.data = append(make([]byte, 0, size+1), b.data...)
	}
}

// fill appends the rest of r. It returns errOverLimit as soon as it holds more than limit bytes, and can then be
// called again with a higher limit.
func (b *buffer) fill(r io.Reader, limit int64) error {
	for {
		if len(b.data) == cap(b.data) {
			b.reserve(min(2*int64(cap(b.data)), limit))
		}
		n, err := r.Read(b.data[len(b.data):min(int64(cap(b.data)), limit+1)])
		b.data = b.data[:len(b.data)+n]
		switch {
		case int64(len(b.data)) > limit:
			return errOverLimit
		case failure.AtEnd(err):
			return nil
		case err != nil:
			return err
		}
	}
}
