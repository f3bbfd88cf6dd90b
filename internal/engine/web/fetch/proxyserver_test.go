package fetch

import (
	"bufio"
	"crypto/tls"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

const socks5 = "socks5"

// testProxy connects to the wanted port on loopback, whatever the host.
type testProxy struct {
	journal
	url, login string
	// refuse makes it fail to connect.
	refuse  atomic.Bool
	sources sync.Map
}

// newProxy starts a proxy that wants login, as user:password, if that is not empty.
func newProxy(t *testing.T, scheme, login string) *testProxy {
	p := &testProxy{login: login}
	serve := p.serveHTTP
	switch scheme {
	case socks5:
		serve = p.serveSOCKS
	case h1:
		config := newSite(t, h1, hello).TLS
		serve = func(c net.Conn) { p.serveHTTP(tls.Server(c, config)) }
	}
	p.url = scheme + "://" + strings.TrimPrefix(login+"@", "@") + listen(t, serve)
	return p
}

// carried reports whether a request that a site saw came through this proxy.
func (p *testProxy) carried(r *http.Request) bool {
	_, ok := p.sources.Load(r.RemoteAddr)
	return ok
}

func (p *testProxy) relay(client net.Conn, from io.Reader, port string, start func(upstream net.Conn)) {
	upstream, err := net.Dial("tcp", "127.0.0.1:"+port)
	if err != nil {
		return
	}
	p.sources.Store(upstream.LocalAddr().String(), true)
	start(upstream)
	go func() {
		_, _ = io.Copy(upstream, from)
		_ = upstream.Close()
	}()
	_, _ = io.Copy(client, upstream)
}

func (p *testProxy) serveHTTP(c net.Conn) {
	from := bufio.NewReader(c)
	r, err := http.ReadRequest(from)
	if err != nil {
		return
	}
	p.add(r.Clone(r.Context()))
	switch {
	case strings.TrimPrefix(r.Header.Get("Proxy-Authorization"), "Basic ") != base64.StdEncoding.EncodeToString([]byte(p.login)):
		_, _ = io.WriteString(c, "HTTP/1.1 407 canary\r\n\r\n")
	case p.refuse.Load():
		_, _ = io.WriteString(c, "HTTP/1.1 503 canary\r\n\r\n")
	case r.Method == http.MethodConnect:
		p.relay(c, from, r.URL.Port(), func(net.Conn) { _, _ = io.WriteString(c, "HTTP/1.1 200 OK\r\n\r\n") })
	default:
		r.Header.Del("Proxy-Authorization")
		r.Close = true
		p.relay(c, from, r.URL.Port(), func(upstream net.Conn) { _ = r.Write(upstream) })
	}
}

func (p *testProxy) serveSOCKS(c net.Conn) {
	read := func(n byte) []byte {
		data := make([]byte, n)
		_, _ = io.ReadFull(c, data)
		return data
	}
	read(read(2)[1])
	_, _ = c.Write([]byte{5, 2})
	user := read(read(2)[1])
	if string(user)+":"+string(read(read(1)[0])) != p.login {
		_, _ = c.Write([]byte{1, 1})
		return
	}
	_, _ = c.Write([]byte{1, 0})
	if read(4)[3] == 1 {
		read(4)
	} else {
		read(read(1)[0])
	}
	port := fmt.Sprint(binary.BigEndian.Uint16(read(2)))
	if p.refuse.Load() {
		_, _ = c.Write([]byte{5, 4, 0, 1, 0, 0, 0, 0, 0, 0})
		return
	}
	p.relay(c, c, port, func(net.Conn) { _, _ = c.Write([]byte{5, 0, 0, 1, 0, 0, 0, 0, 0, 0}) })
}

func through(urls ...string) Options {
	return options(files{"proxies": {"proxies": strings.Join(urls, "\n") + "\n"}})
}
