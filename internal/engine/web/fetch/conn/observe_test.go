package conn

import (
	"net/http"
	"testing"
)

func TestOnResponseHearsOnlyOfResponses(t *testing.T) {
	f, heard := newFixture(t, "http", 0), 0
	ctx, request := OnResponse(t.Context(), func() { heard++ }), &Request{Method: http.MethodGet, Header: http.Header{}}
	for _, server := range []string{"up", "down"} {
		if c, response, failed := f.pool.Send(ctx, f.route, request); failed == nil {
			_ = response.Body.Close()
			f.pool.Put(c, Finished)
		}
		if heard != 1 {
			t.Errorf("with the server %s: %d calls in all, want 1", server, heard)
		}
		f.Close()
	}
}
