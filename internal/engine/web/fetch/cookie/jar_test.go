package cookie

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"crawloperator.dev/operator/internal/engine/web/weburl"
)

var now = time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)

func at(raw string) weburl.URL {
	u, _ := weburl.Parse(raw)
	return u
}

func TestWhichCookiesGoWhere(t *testing.T) {
	const from = "https://www.shop.co.uk/a/b?c=/d"
	for _, tc := range []struct{ set, to, fixed, want string }{
		{`a="q r"|b[0]=é,\`, from, "", `a="q r"; b[0]=é,\`},
		{"a=1|a=2", from, "", "a=2"},
		{"a=1; Path=/|b=2", from, "", "b=2; a=1"},
		{"a=1", "https://www.shop.co.uk/ab", "", ""},
		{"a=1", "https://sub.www.shop.co.uk/a", "", ""},
		{"a=1; Domain=.Shop.co.uk", "https://shop.co.uk/a", "", "a=1"},
		{"a=1; Domain=co.uk", from, "", ""},
		{"a=1; Domain=other.co.uk", "https://other.co.uk/a", "", ""},
		{"a=1; Secure|b=2", "http://www.shop.co.uk/a", "", "b=2"},
		{"a=1|a=; Max-Age=0|b=1|b=; Expires=Thu, 01 Jan 1970 00:00:00 GMT", from, "", ""},
		{"a=1; Max-Age=59|b=2; Max-Age=99999999999999", from, "", "b=2"},
		{"nonsense|=1|a=\x00|b=" + strings.Repeat("x", maxCookieBytes), from, "", ""},
		{"a=new", from, "a=old; mine=1", "mine=1; a=new"},
	} {
		jar := NewJar()
		jar.Store(1, at(from), strings.Split(tc.set, "|"), now)
		if got := jar.Header(1, at(tc.to), tc.fixed, now.Add(time.Minute)); got != tc.want {
			t.Errorf("after %.60q, %s gets %q, want %q", tc.set, tc.to, got, tc.want)
		}
		if got := jar.Header(2, at(tc.to), "", now); got != "" {
			t.Errorf("another exit gets %q", got)
		}
	}
}

func TestJarIsBounded(t *testing.T) {
	jar, value, busy := NewJar(), strings.Repeat("x", 3000), at("https://busy.example/")
	host := func(i int) weburl.URL { return at(fmt.Sprintf("https://h%d.example/", i)) }
	const hosts = maxJarBytes / 3000
	for i := range hosts {
		jar.Store(0, host(i), []string{"a=" + value}, now)
		jar.Store(0, busy, []string{fmt.Sprintf("c%d=%s", i, value)}, now)
	}
	if jar.Header(0, host(0), "", now) != "" || jar.Header(0, host(hosts-1), "", now) == "" {
		t.Error("the jar does not forget its oldest host first")
	}
	if got := jar.Header(0, busy, "", now); len(got) > maxDomainBytes || !strings.Contains(got, fmt.Sprintf("c%d=", hosts-1)) {
		t.Errorf("a host that sets ever more cookies gets %d bytes, or not its latest", len(got))
	}
}
