package weburl

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"
)

type wptCase struct {
	Input, Base, Href, Protocol, Username, Password string
	Failure                                         bool
}

func loadWPT(t *testing.T) []wptCase {
	t.Helper()
	data, err := os.ReadFile("../../../../../shared/data/wpt-url/urltestdata.json")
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

// id names a case without quoting it.
func (c wptCase) id() string {
	sum := sha256.Sum256([]byte(c.Base + "\n" + c.Input))
	return hex.EncodeToString(sum[:4])
}

// knownFailures have a host label that starts with xn-- but is not valid IDNA, which Parse refuses.
var knownFailures = []string{"7b5b514c", "647ebd9b", "9200bc8f", "4ba5b6c3", "f926853f", "3b550669", "f76a4bbe"}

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
		known := slices.Contains(knownFailures, c.id())
		switch got, err := c.run(); {
		case c.passes() && known:
			t.Errorf("case %s now passes; take it out of knownFailures", c.id())
		case c.passes():
			passed++
		case !known:
			t.Errorf("case %s: %q on %q gave %q, %v; want %q", c.id(), c.Input, c.Base, got, err, c.Href)
		}
	}
	if total != 244 || passed != total-len(knownFailures) {
		t.Errorf("%d of %d http(s) cases pass, want all but %d of 244", passed, total, len(knownFailures))
	}
}
