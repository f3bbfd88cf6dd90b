package conn

import (
	"net/http"
	"testing"
)

func TestAResponseCanBeDeclined(t *testing.T) {
	f := newFixture(t, "http", 0)
	for _, accept := range []bool{true, false} {
		ctx := OnResponse(t.Context(), func(large bool) bool { return accept && !large })
		c, response, failed := f.pool.Send(ctx, f.route, &Request{Method: http.MethodGet, Header: http.Header{}})
		if failed == nil {
			_ = response.Body.Close()
			f.pool.Put(c, Finished)
		}
		if accept != (failed == nil) || !accept && (failed.Reason != Canceled || failed.Unsent) {
			t.Errorf("accept is %t, and the failure %+v", accept, failed)
		}
	}
}
