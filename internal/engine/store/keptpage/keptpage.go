// Package keptpage packs a response that could not be parsed, so that better selectors need no new request.
package keptpage

import (
	"net/http"
	"time"

	"github.com/klauspost/compress/zstd"
)

// These fail only for an unknown option.
var (
	packer, _ = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(2),
		zstd.WithWindowSize(1<<20), zstd.WithLowerEncoderMem(true))
	unpacker, _ = zstd.NewReader(nil, zstd.WithDecoderConcurrency(2), zstd.WithDecoderLowmem(true))
)

// Page is a packed response. The ledger stores it under these tags.
type Page struct {
	URL       string      `cbor:"1,keyasint,omitempty"`
	Status    int         `cbor:"2,keyasint,omitempty"`
	Header    http.Header `cbor:"3,keyasint,omitempty"`
	FetchedAt time.Time   `cbor:"4,keyasint,omitzero"`
	Packed    []byte      `cbor:"5,keyasint,omitempty"`
}

// New packs a response. Of its headers it keeps those that parsing reads.
func New(url string, status int, header http.Header, body []byte, fetchedAt time.Time) *Page {
	p := &Page{URL: url, Status: status, Header: http.Header{}, FetchedAt: fetchedAt, Packed: packer.EncodeAll(body, nil)}
	for _, name := range []string{"Content-Type", "Link", "Refresh", "X-Robots-Tag"} {
		if values := header[name]; values != nil {
			p.Header[name] = values
		}
	}
	return p
}

// Body unpacks the page.
func (p *Page) Body() ([]byte, error) { return unpacker.DecodeAll(p.Packed, nil) }
