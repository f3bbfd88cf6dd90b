// Package coding undoes a response's Content-Encoding.
package coding

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"

	"crawloperator.dev/operator/internal/engine/failure"
)

// Accepted is the Accept-Encoding header that lists every coding.
const Accepted = "gzip, deflate, br, zstd"

const (
	maxLayers = 2
	// zstdWindow is the limit that RFC 9659 sets for HTTP.
	zstdWindow = 8 << 20
)

// Stack is the codings of a body, in the order in which they were applied. It is empty for a plain body.
type Stack []string

// Parse reads the values of Content-Encoding.
func Parse(values []string) (Stack, error) {
	var stack Stack
	for _, value := range values {
		for name := range strings.SplitSeq(strings.ToLower(value), ",") {
			switch name = strings.TrimSpace(name); name {
			case "gzip", "x-gzip", "deflate", "br", "zstd":
				stack = append(stack, name)
			case "", "identity", "none", "utf-8", "utf8", "binary":
				// Misconfigured servers say these of plain bodies.
			default:
				return nil, fmt.Errorf("the body's Content-Encoding is %.40q, which is none of %s", name, Accepted)
			}
		}
	}
	if len(stack) > maxLayers {
		return nil, fmt.Errorf("the body is encoded %d times over, and the limit is %d", len(stack), maxLayers)
	}
	return stack, nil
}

// Heavy reports whether decoding may take megabytes of memory, whatever the size of the body.
func (s Stack) Heavy() bool { return slices.Contains(s, "br") || slices.Contains(s, "zstd") }

// Reader reads decoded bytes. Input that stops early gives io.ErrUnexpectedEOF.
type Reader struct {
	io.Reader
	layers []*layer
}

// Open decodes src. An inner layer may be at most innerLimit bytes, which bounds the work that yields no output.
func (s Stack) Open(src io.Reader, innerLimit int64) *Reader {
	r := &Reader{Reader: src}
	for _, name := range slices.Backward(s) {
		if len(r.layers) > 0 {
			r.Reader = io.LimitReader(r.Reader, innerLimit)
		}
		l := layers.Get().(*layer)
		l.name, l.decoder = name, nil
		l.src.Reset(r.Reader)
		r.Reader, r.layers = l, append(r.layers, l)
	}
	return r
}

// Release gives the decoders back for reuse. The Reader must not be read again.
func (r *Reader) Release() {
	for _, l := range r.layers {
		l.src.Reset(nil)
		layers.Put(l)
	}
	*r = Reader{}
}

var layers = sync.Pool{New: func() any { return &layer{src: bufio.NewReader(nil)} }}

// layer undoes one coding. It keeps the decoders that it has made, which are costly.
type layer struct {
	name    string
	src     *bufio.Reader
	decoder io.Reader // nil before the first Read
	gzip    gzipMembers
	brotli  *brotli.Reader
	zstd    *zstd.Decoder
}

func (l *layer) Read(p []byte) (int, error) {
	if l.decoder == nil {
		// Servers label empty bodies as encoded too, and io.EOF is right for those.
		if _, err := l.src.Peek(1); err != nil {
			return 0, err
		}
		decoder, err := l.start()
		if err != nil {
			return 0, err
		}
		l.decoder = decoder
	}
	return l.decoder.Read(p)
}

func (l *layer) start() (io.Reader, error) {
	switch l.name {
	case "br":
		if l.brotli == nil {
			l.brotli = brotli.NewReader(nil)
		}
		return l.brotli, l.brotli.Reset(l.src)
	case "zstd":
		if l.zstd == nil {
			var err error
			if l.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(zstdWindow)); err != nil {
				return nil, err
			}
		}
		return l.zstd, l.zstd.Reset(l.src)
	case "deflate":
		// The standard means zlib, but some servers leave its wrapper out.
		if head, _ := l.src.Peek(2); len(head) == 2 && head[0]&0x0f == 8 && (int(head[0])<<8|int(head[1]))%31 == 0 {
			return zlib.NewReader(l.src)
		}
		return flate.NewReader(l.src), nil
	default:
		l.gzip.src = l.src
		return &l.gzip, l.gzip.next()
	}
}

// gzipMembers reads every member and, like a browser, ignores whatever else follows the last.
type gzipMembers struct {
	src    *bufio.Reader
	member gzip.Reader
}

func (g *gzipMembers) next() error {
	err := g.member.Reset(g.src)
	g.member.Multistream(false)
	return cutShort(err)
}

func (g *gzipMembers) Read(p []byte) (int, error) {
	n, err := g.member.Read(p)
	if !failure.AtEnd(err) {
		return n, err
	}
	magic, err := g.src.Peek(2)
	switch {
	case string(magic) == "\x1f\x8b":
		return n, g.next()
	case string(magic) == "\x1f":
		return n, cutShort(err)
	case err != nil:
		return n, err
	}
	return n, io.EOF
}

func cutShort(err error) error {
	if failure.AtEnd(err) {
		return io.ErrUnexpectedEOF
	}
	return err
}
