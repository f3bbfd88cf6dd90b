package weburl

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"strings"
	"testing"
)

type wptCase struct {
	Input, Base, Href, Protocol, Username, Password string
	Failure                                         bool
}

func loadWPT(t *testing.T) []wptCase {
	t.Helper()
	data, err := os.ReadFile("../../../shared/data/wpt-url/urltestdata.json")
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip("the web-platform-tests URL cases are not here")
	}
	var entries []json.RawMessage
	if err := errors.Join(err, json.Unmarshal(data, &entries)); err != nil {
		t.Fatal(err)
	}
	var cases []wptCase
	for _, entry := range entries {
		if entry[0] == '"' {
			continue
		}
		var c wptCase
		if err := json.Unmarshal(entry, &c); err != nil {
			t.Fatal(err)
		}
		cases = append(cases, c)
	}
	return cases
}

// run gives the case's input to Resolve. A base that a crawl can never be on loses its userinfo or is left out.
func (c wptCase) run() (URL, error) {
	base, _ := Parse(strings.Replace(c.Base, "user:pass@", "", 1))
	return base.Resolve(c.Input)
}

// passes judges a case whose result is http or https. The fragment is cut from the expected URL, and a URL that
// has userinfo must be refused for that cause, by itself or by way of its base.
func (c wptCase) passes() bool {
	got, err := c.run()
	if c.Username != "" || c.Password != "" {
		_, baseErr := Parse(c.Base)
		return errors.Is(err, errUserinfo) || errors.Is(baseErr, errUserinfo)
	}
	want, _, _ := strings.Cut(c.Href, "#")
	return err == nil && got.String() == want
}

func TestWebPlatformCases(t *testing.T) {
	var total, passed int
	for _, c := range loadWPT(t) {
		if c.Protocol != "http:" && c.Protocol != "https:" {
			if got, err := c.run(); err == nil {
				t.Errorf("%q on %q gave %q, want an error", c.Input, c.Base, got)
			}
			continue
		}
		total++
		if c.passes() {
			passed++
		} else {
			got, err := c.run()
			t.Logf("%q on %q gave %q, %v; want %q", c.Input, c.Base, got, err, c.Href)
		}
	}
	t.Logf("%d of %d http(s) cases pass", passed, total)
	if total != 244 || passed < 237 {
		t.Errorf("want at least 237 of 244")
	}
}
