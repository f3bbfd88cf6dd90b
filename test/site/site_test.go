package site

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/oauth2/clientcredentials"
)

// ask sends one request on a connection of its own and returns the status, the body and any error.
func ask(t *testing.T, method, url, body string, header http.Header) (int, string, error) {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	maps.Copy(req.Header, header)
	resp, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(req)
	if err != nil {
		return 0, "", err
	}
	defer resp.Body.Close()
	got, err := io.ReadAll(resp.Body)
	return resp.StatusCode, string(got), err
}

// see sums up what a client makes of url.
func see(t *testing.T, url string, header http.Header) string {
	t.Helper()
	status, body, err := ask(t, http.MethodGet, url, "", header)
	switch {
	case errors.Is(err, syscall.ECONNRESET):
		return "reset"
	case err != nil:
		return err.Error()
	case status != http.StatusOK:
		return fmt.Sprint(status)
	}
	return fmt.Sprintf("price=%t closed=%t", strings.Contains(body, `"price"`), strings.Contains(body, "</html>"))
}

const whole = "price=true closed=true"

func TestRules(t *testing.T) {
	once := func(r Reply) Rule { return Rule{Replies: []Reply{r}} }
	for name, c := range map[string]struct {
		rule   Rule
		header http.Header
		want   []string
	}{
		"another host":  {rule: Rule{Host: "other", DownFor: time.Hour}, want: []string{whole}},
		"another path":  {rule: Rule{Path: "/p/", DownFor: time.Hour}, want: []string{whole}},
		"down":          {rule: Rule{Path: "/p/*", DownFor: time.Hour}, want: []string{"reset", "reset"}},
		"back up":       {rule: Rule{DownFor: 1}, want: []string{"reset", whole}},
		"sequence":      {rule: Rule{Replies: []Reply{{Status: 503}, {Fault: Reset}, {}}}, want: []string{"503", "reset", whole, whole}},
		"redirect":      {rule: once(Reply{Location: "/"}), want: []string{"302"}},
		"cut":           {rule: once(Reply{Fault: Cut}), want: []string{"unexpected EOF"}},
		"half":          {rule: once(Reply{Fault: Half}), want: []string{"price=false closed=false"}},
		"half unframed": {rule: once(Reply{Fault: HalfUnframed}), want: []string{"price=false closed=false"}},
		"changed":       {rule: once(Reply{Changed: true}), want: []string{"price=false closed=true"}},
		"minified":      {rule: once(Reply{Minified: true}), want: []string{"price=true closed=false"}},
		"limit":         {rule: Rule{Limit: &Limit{PerSecond: 1e-6, Burst: 2}}, want: []string{whole, whole, "429"}},
		"banned proxy":  {rule: Rule{Banned: []string{"b"}}, header: http.Header{"Via": {"1.1 b"}}, want: []string{"403"}},
		"other proxy":   {rule: Rule{Banned: []string{"b"}}, header: http.Header{"Via": {"1.1 a"}}, want: []string{whole}},
		"no password":   {rule: Rule{Auth: &Auth{Username: "a", Password: "b"}}, want: []string{"401"}},
		"password": {
			rule: Rule{Auth: &Auth{Username: "a", Password: "b"}}, header: http.Header{"Authorization": {"Basic YTpi"}}, want: []string{whole},
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := ForTest(t, c.rule)
			var got []string
			for range c.want {
				got = append(got, see(t, s.URL("/p/1"), c.header))
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestARevokedTokenIsRefused(t *testing.T) {
	s := ForTest(t, Rule{Auth: &Auth{ClientID: "id", ClientSecret: "secret"}})
	client := clientcredentials.Config{ClientID: "id", ClientSecret: "wrong", TokenURL: s.URL(TokenPath)}
	if _, err := client.Token(t.Context()); err == nil {
		t.Error("a wrong secret got a token")
	}
	client.ClientSecret = "secret"
	token, err := client.Token(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	header := http.Header{"Authorization": {"Bearer " + token.AccessToken}}
	before := see(t, s.URL("/"), header)
	s.RevokeTokens()
	if after := see(t, s.URL("/"), header); before != whole || after != "401" {
		t.Errorf("got %q, then %q", before, after)
	}
}

func TestAHeldRequestIsAnsweredWhenItsRuleGoes(t *testing.T) {
	s := ForTest(t)
	release := s.Add(Rule{Hold: true})
	answer := make(chan string)
	go func() { answer <- see(t, s.URL("/"), nil) }()
	for len(s.Log()) == 0 {
		time.Sleep(time.Millisecond)
	}
	released := time.Now()
	release()
	if got := <-answer; got != whole || s.Log()[0].Answered.Before(released) {
		t.Errorf("got %q, logged as %+v", got, s.Log()[0])
	}
}

func TestRulesAndLogAsJSON(t *testing.T) {
	rules, err := ReadRules(strings.NewReader(`[{"replies":[{"status":429,"retryAfter":"7"}]}]`))
	if err != nil {
		t.Fatal(err)
	}
	s := ForTest(t, rules...)
	if _, _, err := ask(t, http.MethodPost, s.URL("/a?b"), "order", nil); err != nil {
		t.Fatal(err)
	}
	_, log, _ := ask(t, http.MethodGet, s.URL("/_site/log"), "", nil)
	var r Request
	if err := json.Unmarshal([]byte(log), &r); err != nil {
		t.Fatal(err)
	}
	if got, want := fmt.Sprintln(r.Host, r.Method, r.Path, r.Body, r.Status, r.RetryAfter), "127.0.0.1 POST /a?b order 429 7\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTheStormFailsTheSameShareEveryTime(t *testing.T) {
	storm := NewStorm(func(n int) string { return fmt.Sprintf("h%d.test", n) })
	failures := func() (failed []string) {
		s := ForTest(t)
		if urls, recoverable := storm.Play(s); len(urls) != 10000 || len(recoverable) != 8330 {
			t.Fatalf("got %d URLs, %d recoverable", len(urls), len(recoverable))
		}
		for n := range 4000 {
			req := Request{Host: storm.Flaky[0], Path: fmt.Sprint("/p/", n/2)}
			if s.decide(&req); req.Status != http.StatusOK || req.Fault != "" {
				failed = append(failed, req.Path)
			}
		}
		return failed
	}
	first := failures()
	if len(first) < 160 || len(first) > 240 || !slices.Equal(first, failures()) {
		t.Errorf("%d of 4,000 failed, or not the same ones twice", len(first))
	}
}

func TestJudge(t *testing.T) {
	at := func(millis int64, host, path string, status int, retryAfter string) Request {
		when := time.UnixMilli(millis)
		return Request{Time: when, Answered: when, Host: host, Path: path, Status: status, RetryAfter: retryAfter}
	}
	got := Judge([]Request{
		at(0, "a", "/1", 429, "2"), // avoidable
		at(100, "a", "/2", 200, ""),
		at(500, "b", "/1", 503, ""),
		at(900, "a", "/1", 200, ""), // early
		at(2000, "a", "/3", 200, ""),
		at(3000, "a", "/2", 200, ""), // avoidable
	})
	if want := (Score{Avoidable: 2, Early: 1, LastPage: 2 * time.Second}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
