package hostmatch

import "testing"

func compile(t *testing.T, name string) Pattern {
	t.Helper()
	p, err := Compile(name, nil)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestMatches(t *testing.T) {
	for _, c := range []struct{ name, host, other string }{
		{"Shop.Example", "shop.example", "www.shop.example"},
		{"*.shop.example", "a.b.shop.example", "shop.example"},
		{"img*.example", "img.example", "an-img.example"},
		{"10.0.0.*", "10.0.0.7", "10.0.1.7"},
		{"Bücher.example", "xn--bcher-kva.example", "bucher.example"},
		{"*.bücher.example", "www.xn--bcher-kva.example", "xn--bcher-kva.example"},
		{"[2001:DB8:0::1]", "[2001:db8::1]", "2"},
		{"2001:db8::1", "[2001:db8::1]", "[2001:db8::2]"},
	} {
		if p := compile(t, c.name); !p.Matches(c.host) || p.Matches(c.other) {
			t.Errorf("%s must match %s and not %s", c.name, c.host, c.other)
		}
	}
}

func TestCovers(t *testing.T) {
	for names, want := range map[[2]string]bool{
		{"a.example", "A.example"}:   true,
		{"*.example", "a.example"}:   true,
		{"*.example", "*.a.example"}: true,
		{"*", "[::1]"}:               true,
		{"a.example", "*.example"}:   false,
		{"*.a.example", "a.example"}: false,
		{"?.example", "*.example"}:   false,
		{"*a*", "[ab]"}:              false,
	} {
		if got := compile(t, names[0]).Covers(compile(t, names[1])); got != want {
			t.Errorf("%q: got %t", names, got)
		}
	}
}
