package jsondoc

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"crawloperator.dev/operator/internal/engine/web/extract/markup"
)

func TestSelectsInDocumentOrder(t *testing.T) {
	root, err := Parse([]byte(`{"z":{"n":1,"on":true},"m":[{"n":2},{"n":3,"on":true}],"a":{"n":9007199254740993,"on":false}}`))
	if err != nil {
		t.Fatal(err)
	}
	for query, want := range map[string]string{
		"$..n": "1 2 3 9007199254740993", "$.*.n": "1 9007199254740993", "$[?@.on != null && @.n].on": "true false",
		"$.m[1,0].n": "3 2", "$.m[::-1].n": "3 2", "$..[?@.n > $.z.n && @.on == true]": `{"n":3,"on":true}`, "$.z.n.x": "",
		"$[?@..[?@ == 3]][0].n": "2", "$[?!@.*.n].n": "1 9007199254740993", "$[?count(@.*) == 2 && value(@..on) == false].on": "false",
		"$.m[?count($..n) == 4].n": "2 3", "$.m[?$.m[*].on].n": "2 3", "$.m[?@.m[*].on].n": "",
	} {
		if got, err := selectAll(t, query, root); err != nil || strings.Join(got, " ") != want {
			t.Errorf("%s gives %v, %v; want %s", query, got, err, want)
		}
	}
}

func selectAll(t *testing.T, query string, documents ...Value) (got []string, err error) {
	t.Helper()
	path, err := CompilePath(query)
	if err != nil {
		t.Fatal(err)
	}
	err = path.Select(documents, &markup.Search{Limit: time.Minute}, func(v Value) bool {
		got = append(got, v.Text())
		return true
	})
	return got, err
}

func nested(depth int, inner string) Value {
	v, _ := Parse([]byte(strings.Repeat("[", depth) + inner + strings.Repeat("]", depth)))
	return v
}

func TestMatchesThatMultiplyAreEnded(t *testing.T) {
	for _, query := range []string{
		"$X", "$[?@X]", "$[?!@X]", "$[?$X]", "$[?@.a || (@X)]", "$[?!(@X)]", "$[?@[?@X]]",
		"$[?count(@X) > 1]", "$[?length(value(@X)) == 1]", "$[?count(@[?@X]) > 1]", "$[?!match(value(@X), 'a')]",
	} {
		if _, err := selectAll(t, strings.ReplaceAll(query, "X", "..*..*..*..*"), nested(500, "")); !errors.Is(err, ErrTooMany) {
			t.Errorf("%s: got %v", query, err)
		}
	}
	if _, err := selectAll(t, "$..*..[?@ == 0]", slices.Repeat([]Value{nested(400, strings.Repeat("0,", 99)+"0")}, 10)...); !errors.Is(err, ErrTooMany) {
		t.Errorf("matches that add up over documents: got %v", err)
	}
}

func TestEveryValueOfALargeDocumentMayMatch(t *testing.T) {
	const count = 2 * spareMatches
	if got, err := selectAll(t, "$..*", nested(1, strings.Repeat("0,", count-1)+"0")); err != nil || len(got) != count {
		t.Errorf("got %d matches, %v; want %d", len(got), err, count)
	}
}

func TestEveryPrefixIsCut(t *testing.T) {
	const whole = `{"a":[true,null,-1.5e3,"x\u00e9\n"],"b":{}}`
	for n := range len(whole) {
		if _, err := Parse([]byte(whole[:n])); !errors.Is(err, ErrCut) {
			t.Errorf("%s: %v", whole[:n], err)
		}
	}
}

func FuzzAgreesWithTheStandardLibrary(f *testing.F) {
	for _, seed := range []string{`{"a":1,"b":[],"a":{"":null}}`, `[ "\\", "\"\ud83d", -0.0E+1 ,false]`, `{} {}`, `1`} {
		f.Add(seed)
	}
	decode := func(text []byte) (v any) {
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.UseNumber()
		_ = decoder.Decode(&v)
		return v
	}
	f.Fuzz(func(t *testing.T, source string) {
		text := []byte(strings.ToValidUTF8(source, "?"))
		v, err := Parse(text)
		if (err == nil || errors.Is(err, ErrTooDeep)) != json.Valid(text) {
			t.Fatalf("%s: %v", text, err)
		}
		if got := v.Append(nil); err == nil && !reflect.DeepEqual(decode(got), decode(text)) {
			t.Errorf("%s became %s", text, got)
		}
	})
}
