package weburl

import (
	"errors"
	"strings"
	"testing"
)

func mustParse(t testing.TB, raw string) URL {
	t.Helper()
	u, err := Parse(raw)
	if err != nil {
		t.Fatalf("Parse(%q): %v", raw, err)
	}
	return u
}

func TestResolve(t *testing.T) {
	base := mustParse(t, "https://shop.example/a/b/c.html?x=1")
	for ref, want := range map[string]string{
		"":                             "https://shop.example/a/b/c.html?x=1",
		"#top":                         "https://shop.example/a/b/c.html?x=1",
		"../x.html#y":                  "https://shop.example/a/x.html",
		"../../../../x":                "https://shop.example/x",
		"/50%off":                      "https://shop.example/50%off",
		"?q=c d":                       "https://shop.example/a/b/c.html?q=c%20d",
		" /ne\txt\n":                   "https://shop.example/next",
		"a #b":                         "https://shop.example/a/b/a%20",
		"/Item/AB":                     "https://shop.example/Item/AB",
		"//other.example":              "https://other.example/",
		"HTTP://Bücher.example:80/é":   "http://xn--bcher-kva.example/%C3%A9",
		"http://0x7f.1/":               "http://127.0.0.1/",
		"#" + strings.Repeat("x", 2e4): "https://shop.example/a/b/c.html?x=1",
	} {
		if got, err := base.Resolve(ref); err != nil || got.String() != want {
			t.Errorf("Resolve(%.40q) = %q, %v; want %q", ref, got, err, want)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for raw, want := range map[string]error{
		"":                                        errNotHTTP,
		"shop.example/p":                          errNotHTTP,
		"shop.example:8080/p":                     errNotHTTP,
		"mailto:a@shop.example":                   errNotHTTP,
		"java\nscript:void(0)":                    errNotHTTP,
		"https://me:canary@a.example/":            errUserinfo,
		"https://me:can/ary@a.example/":           errBadPort,
		"https://a.example:65536/":                errBadPort,
		"https://":                                errNoHost,
		"https://a b.example/":                    errBadHost,
		"data:," + strings.Repeat("x", MaxLength): errNotHTTP,
		"https://a.example/" + strings.Repeat("x", MaxLength):   errTooLong,
		"https://a.example/" + strings.Repeat("é", MaxLength/4): errTooLong,
	} {
		if _, err := Parse(raw); !errors.Is(err, want) {
			t.Errorf("Parse(%.40q) gave %v, want %v", raw, err, want)
		}
	}
}

func TestParts(t *testing.T) {
	for raw, want := range map[string][5]string{
		"https://a.example:443":       {"https", "a.example", "a.example", "https://a.example", "/"},
		"http://a.example:81/x:y?z=/": {"http", "a.example", "a.example:81", "http://a.example:81", "/x:y?z=/"},
		"http://[0::1]/?":             {"http", "[::1]", "[::1]", "http://[::1]", "/?"},
		"http://[::1]:81/":            {"http", "[::1]", "[::1]:81", "http://[::1]:81", "/"},
	} {
		u := mustParse(t, raw)
		if got := [5]string{u.Scheme(), u.Host(), u.Authority(), u.Origin(), u.RequestURI()}; got != want {
			t.Errorf("%s has parts %q, want %q", raw, got, want)
		}
	}
}

func TestWithQueryParam(t *testing.T) {
	const param = "page%5Bafter%5D=a%2Bb%26c%3D"
	for query, want := range map[string]string{
		"":                                  param,
		"?b=%7e&a":                          "b=%7e&a&" + param,
		"?page[after]=1&z=%&page%5Bafter]=": param + "&z=%",
	} {
		got, err := mustParse(t, "https://a.example/"+query).WithQueryParam("page[after]", "a+b&c=")
		if err != nil || got.RequestURI() != "/?"+want {
			t.Errorf("on %q got %q, %v; want the query %q", query, got, err, want)
		}
	}
}

func TestSite(t *testing.T) {
	for host, want := range map[string]string{
		"www.shop.co.uk":    "shop.co.uk",
		"a.b.shop.example.": "shop.example",
		"me.github.io":      "me.github.io",
		"co.uk":             "co.uk",
		"localhost":         "localhost",
		"192.0.2.1":         "192.0.2.1",
		"[2001:db8::1]":     "[2001:db8::1]",
	} {
		if got := Site(host); got != want {
			t.Errorf("Site(%q) = %q, want %q", host, got, want)
		}
	}
}

func TestRedact(t *testing.T) {
	for raw, want := range map[string]string{
		"https://me:canary@a.example/p":          "https://***@a.example/p",
		"https://me:can@ary@a.example/@p":        "https://***@a.example/@p",
		"https://me:can/a#ry@a.example/":         "https://***@a.example/",
		"https://me:ca@n/ary@a.example/":         "https://***@a.example/",
		"ftp://canary@a.example":                 "ftp://***@a.example",
		"me:canary@a.example/p":                  "***@a.example/p",
		`{"url": "http://me:canary@a.example/"}`: `{"url": "http://***@a.example/"}`,
		"https://a.example:8080/@me?to=a@b":      "https://a.example:8080/@me?to=a@b",
		"http://[::1]/@me":                       "http://[::1]/@me",
		"someone@a.example":                      "someone@a.example",
	} {
		if got := Redact(raw); got != want {
			t.Errorf("Redact(%q) = %q, want %q", raw, got, want)
		}
	}
}

func BenchmarkResolve(b *testing.B) {
	base := mustParse(b, "https://docs.example/3/library/os.html")
	for name, ref := range map[string]string{
		"absolute": "https://shop.example/catalog/item-12345?colour=red",
		"relative": "../reference/datamodel.html#object",
		"fragment": "#os.getcwd",
		"escaped":  "/wiki/Ärger im Büro",
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := base.Resolve(ref); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
