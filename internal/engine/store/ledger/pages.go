package ledger

import (
	"net/http"
	"time"

	"github.com/klauspost/compress/zstd"
)

var (
	packer = must(zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(2),
		zstd.WithWindowSize(1<<20), zstd.WithLowerEncoderMem(true)))
	unpacker = must(zstd.NewReader(nil, zstd.WithDecoderConcurrency(2), zstd.WithDecoderLowmem(true)))
)

// KeptPage is a response that could not be parsed, kept so that better selectors need no new request.
type KeptPage struct {
	URL       string      `cbor:"1,keyasint,omitempty"`
	Status    int         `cbor:"2,keyasint,omitempty"`
	Header    http.Header `cbor:"3,keyasint,omitempty"`
	FetchedAt time.Time   `cbor:"4,keyasint,omitzero"`
	Packed    []byte      `cbor:"5,keyasint,omitempty"`
}

// NewKeptPage packs a response. Of its headers it keeps those that parsing reads.
func NewKeptPage(url string, status int, header http.Header, body []byte, fetchedAt time.Time) *KeptPage {
	p := &KeptPage{URL: url, Status: status, Header: http.Header{}, FetchedAt: fetchedAt, Packed: packer.EncodeAll(body, nil)}
	for _, name := range []string{"Content-Type", "Link", "Refresh", "X-Robots-Tag"} {
		if values := header[name]; values != nil {
			p.Header[name] = values
		}
	}
	return p
}

// Body unpacks the page.
func (p *KeptPage) Body() ([]byte, error) { return unpacker.DecodeAll(p.Packed, nil) }

// KeepPage stores a page for an entry, which the caller must then save.
func (l *Ledger) KeepPage(e *Entry, p *KeptPage) {
	put(l, idKey(bodyKey, e.ID), p)
	e.KeptBytes = int64(l.scratch.Len())
}

// DropPage frees an entry's page, if it has one. The caller must then save the entry.
func (l *Ledger) DropPage(e *Entry) {
	if e.KeptBytes > 0 {
		l.delete(idKey(bodyKey, e.ID))
		e.KeptBytes = 0
	}
}

// Page returns the page that is kept for an entry, or nil.
func (v *View) Page(e *Entry) *KeptPage { return load[KeptPage](v, idKey(bodyKey, e.ID)) }
