package site

import (
	"context"
	"errors"
	"io"
	"net/http"
)

// DefaultHost is the host of the addresses that URL gives for a site in memory.
const DefaultHost = "shop.example"

// ErrReset is what Answer gives in place of a connection that is reset.
var ErrReset = errors.New("connection reset")

// InMemory returns a site that listens nowhere and has every host name. Ask it with Answer.
func InMemory(rules ...Rule) *Site {
	s := &Site{tokens: tokens{}}
	s.Add(rules...)
	return s
}

// A Response is a Reply as a client would receive it.
type Response struct {
	Status int
	Header http.Header
	// Body ends in io.ErrUnexpectedEOF if it is cut short.
	Body io.Reader
	// Delimited says that the body's end is marked, and not merely the connection closing.
	Delimited bool
}

// Answer is ServeHTTP with no connection. Its error is ErrReset or that of ctx, which also bounds the body's stalls.
func (s *Site) Answer(ctx context.Context, req Request) (*Response, error) {
	reply, ok := s.await(ctx, &req)
	if !ok {
		return nil, ctx.Err()
	}
	if reply.status() == 0 {
		return nil, ErrReset
	}
	body := &stallingBody{ctx: ctx, data: reply.body(page{req.Host, req.Path}), stalls: reply.Stalls, end: io.EOF}
	if reply.Fault != "" {
		body.data = body.data[:len(body.data)/2]
	}
	if reply.Fault == Cut {
		body.end = io.ErrUnexpectedEOF
	}
	r := &Response{Status: reply.status(), Header: http.Header{}, Body: body, Delimited: reply.Fault != HalfUnframed}
	reply.setHeader(r.Header)
	return r, nil
}

type stallingBody struct {
	ctx    context.Context
	data   []byte
	read   int
	stalls []Stall
	end    error
}

func (b *stallingBody) Read(p []byte) (int, error) {
	for ; len(b.stalls) > 0 && b.stalls[0].After <= b.read; b.stalls = b.stalls[1:] {
		if !sleep(b.ctx, b.stalls[0].For) {
			return 0, b.ctx.Err()
		}
	}
	upTo := len(b.data)
	if b.read == upTo {
		return 0, b.end
	}
	if len(b.stalls) > 0 {
		upTo = min(upTo, b.stalls[0].After)
	}
	n := copy(p, b.data[b.read:upTo])
	b.read += n
	return n, nil
}
