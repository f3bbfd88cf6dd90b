//go:build e2e

package e2e

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/test/expect"
	"crawloperator.dev/operator/test/harness"
	"crawloperator.dev/operator/test/site"
)

func TestASecretWithoutOriginsIsRefusedAndNotShown(t *testing.T) {
	t.Parallel()
	f := setUp(t)
	f.secret("login", map[string]string{"username": "canary-user", "password": "canary-password", "canary-key": "canary-value"})
	job := f.crawl("shop", f.pages("/p/", 1), withLogin)

	if c := job.WaitForMessage("origins"); c.Reason != api.HoldInputInvalid || !strings.Contains(c.Message, `"login"`) {
		t.Errorf("got %+v", c)
	}
	f.expectRequests("", 0)
	f.expectNoTrace(job, "canary-user", "canary-password", "canary-key", "canary-value")
}

func TestNoSecretValueIsShownOrStored(t *testing.T) {
	t.Parallel()
	const password, header, token, clientSecret = "canary-password", "canary-header", "canary-token", "canary-client-secret"
	f := setUp(t, site.Rule{Auth: &site.Auth{Username: "me", Password: password}})
	byToken := startSite(t, hostAddress, site.Rule{Auth: &site.Auth{Token: token}})
	byOAuth := startSite(t, hostAddress, site.Rule{Auth: &site.Auth{ClientID: "id", ClientSecret: clientSecret}})
	tokenOrigin, oauthOrigin := byToken.URLOn(f.hostName("token"), ""), byOAuth.URLOn(f.hostName("oauth"), "")
	f.secret("basic", map[string]string{"origins": f.site.URL(""), "username": "me", "password": password, "headers": "X-Tenant: " + header})
	f.secret("token", map[string]string{"origins": tokenOrigin, "token": token})
	f.secret("oauth", map[string]string{
		"origins": oauthOrigin, "tokenURL": byOAuth.URL(site.TokenPath), "clientID": "id", "clientSecret": clientSecret,
	})

	// Failures are where values get quoted, so each site fails in several ways.
	var urls []string
	for origin, s := range map[string]*site.Site{f.site.URL(""): f.site, tokenOrigin: byToken, oauthOrigin: byOAuth} {
		s.Add(
			site.Rule{Path: "/flaky", Replies: []site.Reply{{Fault: site.Reset}, {Status: http.StatusServiceUnavailable}, {}}},
			site.Rule{Path: "/refused", Replies: []site.Reply{{Status: http.StatusUnauthorized}}},
			site.Rule{Path: "/moved", Replies: []site.Reply{{Location: "/page-2"}}})
		urls = append(urls, origin+"/page", origin+"/flaky", origin+"/refused", origin+"/moved")
	}
	f.site.Add(site.Rule{Path: "/page", Replies: []site.Reply{{Header: map[string]string{"X-Tenant": header}}}})
	removeRule := byOAuth.Add(site.Rule{Path: site.TokenPath, Replies: []site.Reply{{
		Status: http.StatusUnauthorized, Header: map[string]string{"Content-Type": "application/json"},
		Body: `{"error": "invalid_client", "error_description": "` + clientSecret + ` is wrong"}`,
	}}})
	job := f.crawl("shop", urls, "output: {warc: true}", "maxFailedPercent: 25",
		"credentials: [{secretRef: {name: basic}}, {secretRef: {name: token}}, {secretRef: {name: oauth}}]")
	canaries := []string{password, basic("me", password), header, token, clientSecret, basic("id", clientSecret)}

	f.Eventually("the refused client is reported", func() bool { return strings.Contains(job.Describe(), "TokenRefused") })
	f.expectNoTrace(job, canaries...)
	removeRule()
	job.WaitFor(api.ConditionComplete)

	for _, r := range byOAuth.Log() {
		if issued, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer "); ok {
			canaries = append(canaries, issued)
		}
	}
	f.expectNoTrace(job, canaries...)
	archive := gunzip(t, []byte(f.Kubectl("crawl", "results", "shop", "-o", "warc")))
	if n := strings.Count(archive, "WARC-Type: request"); n < 9 {
		t.Errorf("the archive has %d requests", n)
	}
	f.expectNoneIn("the archive", archive, canaries)
}

// expectNoTrace looks for the values in all that can be learned of a job without the right to read Secrets.
func (f fixture) expectNoTrace(job harness.Job, values ...string) {
	f.t.Helper()
	metrics := "/api/v1/namespaces/" + harness.ManagerNamespace + "/services/crawl-operator-metrics:8080/proxy/metrics"
	// A fetcher can report before the kubelet knows that it runs.
	var log string
	f.Eventually("the fetcher's log can be read", func() bool {
		var err error
		log, err = f.Try("logs", job.Selector(), "--tail=-1")
		return err == nil
	})
	for what, text := range map[string]string{
		"the objects":       f.Kubectl("get", "crawljobs,crawlshards,pods,persistentvolumeclaims,events", "--output=json"),
		"the fetcher's log": log,
		"the manager's log": manager(f.t, "logs", "--selector="+harness.ManagerLabel, "--tail=-1"),
		"the metrics":       f.Kubectl("get", "--raw="+metrics),
		"the records":       f.Kubectl("crawl", "results", job.Name()),
		"the outcomes":      f.Kubectl("crawl", "urls", job.Name(), "-o", "json"),
	} {
		if what == "the metrics" && !strings.Contains(text, f.Name) {
			f.t.Error("the metrics leave the job out")
		}
		f.expectNoneIn(what, text, values)
	}
}

func (f fixture) expectNoneIn(what, text string, values []string) {
	f.t.Helper()
	for line := range strings.Lines(text) {
		if slices.ContainsFunc(values, func(value string) bool { return strings.Contains(line, value) }) {
			f.t.Errorf("a secret is in %s: %.500s", what, line)
		}
	}
}

// basic is a login as basic authentication sends it.
func basic(user, password string) string {
	return base64.StdEncoding.EncodeToString([]byte(user + ":" + password))
}

func gunzip(t *testing.T, packed []byte) string {
	t.Helper()
	in, err := gzip.NewReader(bytes.NewReader(packed))
	expect.OK(t, err)
	text, err := io.ReadAll(in)
	expect.OK(t, err)
	return string(text)
}
