package main

import (
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestCheck(t *testing.T) {
	const a, b = `{"url":"a","fields":{"value":"1"}}`, `{"url":"b","fields":{"value":"2"}}`
	tests := []struct {
		name, css, records string
		want               tally
		problem            string
	}{
		{name: "all", css: "p", records: b + a},
		{name: "none", css: "p", want: tally{lost: 2}},
		{name: "a repeat hides no loss", css: "p", records: a + a, want: tally{lost: 1, doubled: 1}},
		{name: "bodies", records: `{"url":"a","body":"1"}{"url":"b","body":"2"}`},
		{name: "no body", records: a, problem: `a gave "", not "1"`},
		{name: "wrong value", css: "p", records: `{"url":"a","fields":{"value":"2"}}`, problem: `a gave "2", not "1"`},
		{name: "unwanted", css: "p", records: `{"url":"c"}`, problem: `"c" should have no record`},
		{name: "cut", css: "p", records: a + b[:9], problem: "unexpected EOF"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			j := &job{CSS: test.css, want: map[string]string{"a": "1", "b": "2"}}
			got, err := j.check(strings.NewReader(test.records))
			if test.problem == "" && (err != nil || got != test.want) {
				t.Errorf("got %+v, %v; want %+v", got, err, test.want)
			}
			if test.problem != "" && (err == nil || !strings.Contains(err.Error(), test.problem)) {
				t.Errorf("got error %v, want %q", err, test.problem)
			}
		})
	}
}

func TestProductsAre4KBWithTheirOwnPriceLast(t *testing.T) {
	prices := map[string]bool{}
	for n := range distinctPages {
		p := newProduct(n)
		if len(p.html) < pageSize || len(p.html) > pageSize+16 || strings.Index(p.html, `class="price">`+p.price) < pageSize-100 || prices[p.price] {
			t.Fatalf("product %d, of %d bytes:\n%s", n, len(p.html), p.html)
		}
		prices[p.price] = true
	}
}

func TestReadSiteFindsOnlyLinkedPages(t *testing.T) {
	root := t.TempDir()
	for name, content := range map[string]string{
		"index.html":  `<a href="a.html#top"></a><a href="broken.html"></a><a href="//other.example/orphan.html"></a><p>front`,
		"a.html":      "<a href=\"/index.html\"></a><p> two\n words <p>more",
		"orphan.html": `<p>orphan`,
	} {
		if err := os.WriteFile(filepath.Join(root, name), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	got, err := readSite(root, "p")
	if want := (map[string]string{"/index.html": "front", "/a.html": "two words"}); err != nil || !maps.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestFloor(t *testing.T) {
	for w, want := range map[stormSettings]float64{standardSettings: 11.25, {20, time.Second}: 24} {
		if got := w.floor(500); math.Abs(got-want) > 1e-9 {
			t.Errorf("%+v: got %g, want %g", w, got, want)
		}
	}
}

func TestMedian(t *testing.T) {
	for want, figures := range map[float64][]float64{7: {7}, 2: {9, 1, 2}, 3: {4, 9, 1, 2}} {
		if got := median(figures, func(f float64) float64 { return f }); got != want {
			t.Errorf("%v: got %g, want %g", figures, got, want)
		}
	}
}

func TestTheBaselineFollowsOursAndIsRunTheSameWay(t *testing.T) {
	dir := t.TempDir()
	newer, older := filepath.Join(dir, "newer"), filepath.Join(dir, "older")
	for _, path := range []string{newer, older} {
		if err := os.WriteFile(path, nil, 0o755); err != nil {
			t.Fatal(err)
		}
	}
	b := &bench{options: options{tools: []string{ours}, binary: newer, baseline: older}, dir: t.TempDir()}
	tools, err := b.findTools(t.Context())
	if err != nil || len(tools) != 2 {
		t.Fatalf("got %+v, %v", tools, err)
	}
	if got := tools[1]; got.name != baseline || !got.isPlugin() || got.crawl[0] != older || got.records[0] != older ||
		!slices.Equal(got.crawl[1:], tools[0].crawl[1:]) {
		t.Errorf("ours is %+v and the baseline %+v", tools[0], got)
	}
}

func TestReadLimiterLog(t *testing.T) {
	got, err := readLimiterLog(strings.NewReader("10.0 404 /robots.txt\n10.5 503 /p/000001\n12.5 200 /p/000001\n13.0 503 /p/000002\n"))
	if want := (limiterLog{requests: 4, refusals: 2, lastPage: 2.5}); err != nil || got != want {
		t.Errorf("got %+v, %v; want %+v", got, err, want)
	}
}

func TestAFifthOfTheBroadListIsBad(t *testing.T) {
	var got [hostKinds]int
	for host := range 150 {
		got[kindOf(host)]++
	}
	if want := [hostKinds]int{answers: 120, refuses: 10, hangs: 10, untrusted: 10}; got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}
