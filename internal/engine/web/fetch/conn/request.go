package conn

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"crawloperator.dev/operator/internal/engine/web/fetch/proxy"
	"crawloperator.dev/operator/internal/engine/web/weburl"
)

// Request is what to send. Its method and header must be valid, and are not changed.
type Request struct {
	Method string
	Header http.Header
	Body   []byte
}

func (r *Request) build(ctx context.Context, u weburl.URL, forwarder *proxy.Address) *http.Request {
	host := cmp.Or(r.Header.Get("Host"), u.Authority())
	request := http.Request{Method: r.Method, Host: host, Header: r.Header, URL: target(u, host, forwarder != nil)}
	if len(r.Body) > 0 {
		request.Body, request.ContentLength = io.NopCloser(bytes.NewReader(r.Body)), int64(len(r.Body))
	}
	if forwarder != nil && forwarder.Authorization() != "" {
		request.Header = maps.Clone(r.Header)
		request.Header.Set("Proxy-Authorization", forwarder.Authorization())
	}
	return request.WithContext(ctx)
}

// target returns a URL that net/http writes exactly as u spells it. It would escape a parsed path in its own way,
// but writes Opaque as it is, with the scheme in front if that starts with two slashes.
func target(u weburl.URL, host string, absolute bool) *url.URL {
	t := &url.URL{Scheme: u.Scheme(), Host: u.Authority(), Opaque: u.RequestURI()}
	if absolute {
		t.Opaque = u.String()[len(t.Scheme)+len(":"):]
	} else if strings.HasPrefix(t.Opaque, "//") {
		if parsed, err := url.Parse(u.String()); err == nil && parsed.RequestURI() == t.Opaque {
			return parsed
		}
		// Only the absolute form, which servers must accept, can carry this path unchanged.
		t.Opaque = "//" + host + t.Opaque
	}
	return t
}
