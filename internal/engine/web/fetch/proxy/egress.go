package proxy

import (
	"net/url"
	"strings"

	"golang.org/x/net/http/httpproxy"
)

// Egress is the proxy through which this machine reaches other networks.
type Egress struct {
	byScheme map[string]*Address
	applies  func(*url.URL) (*url.URL, error)
}

// EgressFromEnvironment reads HTTP_PROXY, HTTPS_PROXY and NO_PROXY.
func EgressFromEnvironment() (*Egress, error) {
	env := httpproxy.FromEnvironment()
	// The library goes direct when it cannot parse an address, so it is only asked about the bypass list.
	bypass := httpproxy.Config{HTTPProxy: "egress", HTTPSProxy: "egress", NoProxy: env.NoProxy}
	e := &Egress{byScheme: map[string]*Address{}, applies: bypass.ProxyFunc()}
	for scheme, raw := range map[string]string{"http": env.HTTPProxy, "https": env.HTTPSProxy} {
		if raw = strings.TrimSpace(raw); raw == "" {
			continue
		}
		a, err := parseAddress("the egress proxy ("+strings.ToUpper(scheme)+"_PROXY)", raw)
		if err != nil {
			return nil, err
		}
		e.byScheme[scheme] = &a
	}
	return e, nil
}

// For returns the proxy for traffic of that scheme to hostPort, or nil if it goes direct.
func (e *Egress) For(scheme, hostPort string) *Address {
	if via, _ := e.applies(&url.URL{Scheme: scheme, Host: hostPort}); via == nil {
		return nil
	}
	return e.byScheme[scheme]
}
