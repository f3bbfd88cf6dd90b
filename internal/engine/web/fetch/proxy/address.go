// Package proxy chooses the proxy for a request: one of a job's own, by their health, or the admin's egress proxy.
package proxy

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"

	"crawloperator.dev/operator/internal/engine/web/weburl"
	"crawloperator.dev/operator/internal/text/configvalue"
)

// Address is where a proxy is and how to log in to it.
type Address struct {
	// Name is how messages speak of the proxy. Every other field may come from a Secret.
	Name           string
	Scheme         string // http, https or socks5
	HostPort       string
	User, Password string
}

// Authorization returns the value of Proxy-Authorization, or "" without a login.
func (a *Address) Authorization() string {
	if a.User == "" && a.Password == "" {
		return ""
	}
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(a.User+":"+a.Password))
}

var (
	defaultPorts = map[string]string{"http": "80", "https": "443", "socks5": "1080"}
	errAddress   = errors.New("write it as scheme://user:password@host:port, where the scheme is http, https or socks5")
)

// parseAddress takes passwords both as they are and percent-encoded, and http:// as understood.
func parseAddress(name, raw string) (Address, error) {
	scheme, rest, ok := strings.Cut(raw, "://")
	if !ok {
		scheme, rest = "http", raw
	}
	a := Address{Name: name, Scheme: strings.Replace(strings.ToLower(scheme), "socks5h", "socks5", 1)}
	if at := strings.LastIndexByte(rest, '@'); at >= 0 {
		user, password, _ := strings.Cut(rest[:at], ":")
		a.User, a.Password, rest = unescape(user), unescape(password), rest[at+1:]
	}
	normal, err := weburl.Parse("http://" + rest)
	written, writtenErr := url.Parse("//" + rest)
	if err != nil || writtenErr != nil || normal.RequestURI() != "/" || defaultPorts[a.Scheme] == "" ||
		strings.ContainsAny(normal.Host(), `"',;`) || rest[0] == '-' {
		return Address{}, fmt.Errorf("%s is not an address: %w", name, errAddress)
	}
	a.HostPort = net.JoinHostPort(strings.Trim(normal.Host(), "[]"), cmp.Or(written.Port(), defaultPorts[a.Scheme]))
	return a, nil
}

func unescape(s string) string {
	if unescaped, err := url.PathUnescape(s); err == nil {
		return unescaped
	}
	return s
}

// ParseSecret reads the proxies that a Secret lists.
func ParseSecret(name string, secret map[string][]byte) ([]Address, error) {
	var addresses []Address
	for line, word := range configvalue.Words(secret["proxies"]) {
		a, err := parseAddress(fmt.Sprintf("the proxy on line %d of Secret %q", line, name), word)
		if err != nil {
			return nil, err
		}
		addresses = append(addresses, a)
	}
	if len(addresses) == 0 {
		return nil, fmt.Errorf("the Secret %q lists no proxy: give it a key called proxies, with one address a line", name)
	}
	return addresses, nil
}
