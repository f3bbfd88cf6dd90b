package safetext_test

import (
	"bytes"
	"encoding/json"
	"testing"

	"crawloperator.dev/operator/internal/text/safetext"
)

const awkward = "<a&b>\"\\\b\f\n\r\t\x00\x1f\x7fé\u2028\u2029\ufffd\xff\xe2\x80"

func TestStoredSpellings(t *testing.T) {
	want := `x"<a&b>\"\\\b\f\n\r\t\u0000\u001f` + "\x7fé" + `\u2028\u2029` + "\ufffd" + `\ufffd\ufffd\ufffd"`
	if got := safetext.AppendJSON([]byte("x"), awkward); string(got) != want {
		t.Errorf("AppendJSON gives %q, want %q", got, want)
	}
	want = `x"<a&b>\"\\\u0008\u000c\n\r\t\u0000\u001f` + "\x7fé\u2028\u2029\ufffd\ufffd\""
	if got := safetext.AppendJSONBytes([]byte("x"), []byte(awkward)); string(got) != want {
		t.Errorf("AppendJSONBytes gives %q, want %q", got, want)
	}
}

func FuzzAppendJSON(f *testing.F) {
	f.Add(awkward)
	f.Fuzz(func(t *testing.T, s string) {
		var want bytes.Buffer
		encoder := json.NewEncoder(&want)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(s); err != nil {
			t.Fatal(err)
		}
		if got := safetext.AppendJSON(nil, s); string(got)+"\n" != want.String() {
			t.Errorf("%q gives %s, want %s", s, got, &want)
		}
	})
}
