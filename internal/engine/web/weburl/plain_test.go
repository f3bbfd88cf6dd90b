package weburl

import (
	"math/rand/v2"
	"strings"
	"testing"
)

var bases = []string{"", "http://a.example/", "https://a.example:8443/b/c/d.html?e=/f", "http://[::1]//b//?", "http://a.example/b/%2e%2e%2e/"}

// agree checks Resolve, with all its shortcuts, against the library alone, and that the result is a fixed point.
func agree(t *testing.T, rawBase, ref string) {
	t.Helper()
	base, _ := Parse(rawBase)
	got, err := base.Resolve(ref)
	want, wantErr := base.resolveStandard(ref)
	if len(ref) <= MaxLength && (got != want || (err == nil) != (wantErr == nil)) {
		t.Fatalf("%q on %q gave %q, %v; the library gives %q, %v", ref, base, got, err, want, wantErr)
	}
	if again, _ := Parse(got.String()); again != got {
		t.Fatalf("%q on %q gave %q, which parses to %q", ref, base, got, again)
	}
}

func TestShortcutAgreesOnEveryByte(t *testing.T) {
	for _, pattern := range []string{"*", "*a", "a*", "/*", "/a*b", "?a*b", "../*", "#*", "http://*a/", "http://a*b/", "http://a.*", "http://a:8*/", "ht*tp://a/"} {
		for b := range 256 {
			for _, base := range bases[:3] {
				agree(t, base, strings.ReplaceAll(pattern, "*", string([]byte{byte(b)})))
			}
		}
	}
}

func TestShortcutAgreesOnGeneratedLinks(t *testing.T) {
	starts := []string{"", "", "", "/", "//", "../", "./", "http://", "https://", "http://a.example", "https://a.example/", "http:", "HTTP://"}
	pieces := strings.Fields(`/ / / . .. ../ ./ a a b.html Z ? # : :80 :443 :0 :08 :81 :65536 % %2e %2E %41 @ \ - _ xn-- 0x 1 127.0.0.1 1.2.3 01 [ ] ' ^ | é =`)
	pieces = append(pieces, " ", "\t")
	random := rand.New(rand.NewPCG(1, 2))
	const rounds = 40000
	shortcuts := 0
	for range rounds {
		var ref strings.Builder
		ref.WriteString(starts[random.IntN(len(starts))])
		for range random.IntN(6) {
			ref.WriteString(pieces[random.IntN(len(pieces))])
		}
		rawBase := bases[random.IntN(len(bases))]
		agree(t, rawBase, ref.String())
		base, _ := Parse(rawBase)
		if _, ok := base.resolvePlain(ref.String()); ok {
			shortcuts++
		}
	}
	if shortcuts < rounds/5 {
		t.Errorf("only %d of %d links took the shortcut, so the test says little about it", shortcuts, rounds)
	}
}

func TestCommonLinksAllocateAtMostOnce(t *testing.T) {
	base := mustParse(t, "https://a.example/b/c.html")
	for _, ref := range []string{"#x", "../x.html#y", "/abs?q=1", "x.html", "?p=2", "http://127.0.0.1:8080/p/1", "mailto:a@b"} {
		if n := testing.AllocsPerRun(100, func() { _, _ = base.Resolve(ref) }); n > 1 {
			t.Errorf("%q takes %v allocations", ref, n)
		}
	}
}

func FuzzResolve(f *testing.F) {
	for _, base := range bases {
		for _, ref := range []string{"../x.html#y", "//b.example:81/?q", "http://1.2.3.4/a/./b", "?'", "https://é.example/ü"} {
			f.Add(base, ref)
		}
	}
	f.Fuzz(agree)
}
