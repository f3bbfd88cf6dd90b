package serve

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"crawloperator.dev/operator/internal/engine/store/output"
)

// pipeListener gives a real server the far ends of in-memory connections.
type pipeListener chan net.Conn

func (l pipeListener) Close() error   { close(l); return nil }
func (l pipeListener) Addr() net.Addr { return &net.UnixAddr{} }

func (l pipeListener) Accept() (net.Conn, error) {
	if conn, ok := <-l; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func TestOnlySilenceIsAStall(t *testing.T) {
	for name, test := range map[string]struct {
		silent, dials int
		want          error
	}{
		"a slow server and a slow reader": {dials: 1},
		"one silent connection":           {silent: 1, dials: 2},
		"nothing but silence":             {silent: maxTries, dials: maxStalls, want: ErrStalled},
	} {
		synctest.Test(t, func(t *testing.T) {
			listener := make(pipeListener)
			server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				answer(w, r, func(emit emitFunc) error {
					time.Sleep(3 * StallTimeout)
					return emit([]byte("late"), "1")
				})
			})}
			go func() { _ = server.Serve(listener) }()
			defer server.Close()
			dials := 0
			client := &Client{Compress: true, Dial: func(context.Context) (io.ReadWriteCloser, error) {
				near, far := net.Pipe()
				if dials++; dials > test.silent {
					listener <- far
				} else {
					go func() { _, _ = io.Copy(io.Discard, far) }()
				}
				return near, nil
			}}
			got := ""
			err := client.Results(t.Context(), 1, output.Records, func(chunk []byte) error {
				got += string(chunk)
				time.Sleep(3 * StallTimeout)
				return nil
			})
			if !errors.Is(err, test.want) || dials != test.dials || err == nil && got != "late" {
				t.Errorf("%s: got %q and %v after %d dials", name, got, err, dials)
			}
		})
	}
}
