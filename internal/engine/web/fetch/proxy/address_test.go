package proxy

import (
	"slices"
	"strings"
	"testing"
)

func TestParseSecret(t *testing.T) {
	list := "\ufeff# ours\r\nHTTP://me:p%40ss@Proxy.example:3128/\r\n\r\n  me:a@b#c/%@[::1]:80 # spare\r\nsocks5h://s.example, https://t.example\r\n"
	got, err := ParseSecret("pool", map[string][]byte{"proxies": []byte(list)})
	want := []Address{
		{`the proxy on line 2 of Secret "pool"`, "http", "proxy.example:3128", "me", "p@ss"},
		{`the proxy on line 4 of Secret "pool"`, "http", "[::1]:80", "me", "a@b#c/%"},
		{`the proxy on line 5 of Secret "pool"`, "socks5", "s.example:1080", "", ""},
		{`the proxy on line 5 of Secret "pool"`, "https", "t.example:443", "", ""},
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestParseSecretRefuses(t *testing.T) {
	for _, list := range []string{"", "# canary", "socks4://canary", "canary:3128:user:password", "http://canary/path", "http://canary:99999", "a,canary", "http://", "- canary:1"} {
		_, err := ParseSecret("pool", map[string][]byte{"proxies": []byte(list)})
		if err == nil || !strings.Contains(err.Error(), `Secret "pool"`) || strings.Contains(err.Error(), "canary") {
			t.Errorf("%q gave %v", list, err)
		}
	}
}
