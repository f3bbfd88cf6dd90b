package fetch

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/test/expect"
)

func TestHeadersAndBodyReachTheSite(t *testing.T) {
	for _, protocol := range protocols {
		s := newSite(t, protocol, func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) })
		o := options(nil)
		o.Crawl.Request.Headers = map[string]string{"accept-language": "en", "X-Both": "job", "Host": "front.example", "Connection": "upgrade"}
		request := post(s.URL)
		request.Headers = map[string]string{"x-both": " row\n", "Content-Length": "1"}
		expect.Equal(t, "echo", string(mustDo(t, newClient(t, o), request).Body), "order=1")
		expect.Equal(t, "host", s.last().Host, "front.example")
		for name, want := range map[string]string{"Accept-Language": "en", "X-Both": "row", "User-Agent": v1alpha1.DefaultUserAgent} {
			expect.Equal(t, name, strings.Join(s.last().Header[name], "|"), want)
		}
	}
}

func TestSensitiveHeadersStayOnTheUsersOrigins(t *testing.T) {
	s, o := newSite(t, plain, hello), options(nil)
	o.Crawl.Request.Headers = map[string]string{"Authorization": "canary", "X-API-Key": "canary", "Host": "canary", "Accept": "text/html"}
	c := newClient(t, o)
	for _, headers := range []map[string]string{nil, {"cookie": "a=canary", "Idempotency-Key": "7"}} {
		mustDo(t, c, Request{URL: get(s.URL).URL, Headers: headers, CrossOrigin: true})
		expect.Equal(t, "a secret was sent", strings.Contains(fmt.Sprint(s.last().Header, s.last().Host), "canary"), false)
		expect.Equal(t, "Accept", s.last().Header.Get("Accept"), "text/html")
	}
	expect.Equal(t, "Idempotency-Key", s.last().Header.Get("Idempotency-Key"), "7")
}

func TestInvalidRequestsAreNotSent(t *testing.T) {
	s := newSite(t, plain, hello)
	c := newClient(t, options(files{"login": {"origins": s.URL, "token": "canary"}}))
	for _, r := range []Request{
		{Method: "GET /"},
		{Method: http.MethodTrace},
		{Headers: map[string]string{"X-A": "1\r\nX-B: canary"}},
		{Headers: map[string]string{"Authorization: canary": ""}},
		{Headers: map[string]string{"Host": "other.example"}},
	} {
		r.URL = get(s.URL).URL
		mustFail(t, c, r, "Permanent/InvalidRequest unsent")
	}
	expect.Equal(t, "connections", s.opened.Load(), 0)
}

func TestCookieFromARedirectComesBackUnchanged(t *testing.T) {
	const cookie = `prefs={"a":[1,2],"b":"c d"}`
	s := newSite(t, h2, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Set-Cookie", cookie+"; Path=/; HttpOnly")
		http.Redirect(w, r, "/", http.StatusFound)
	})
	c := newClient(t, options(nil))
	for _, tc := range [][2]string{{"a.example.com", ""}, {"a.example.com", cookie}, {"b.example.com", ""}} {
		expect.Equal(t, "status", mustDo(t, c, get(s.as(tc[0]))).Status, http.StatusFound)
		expect.Equal(t, "cookie on "+tc[0], s.last().Header.Get("Cookie"), tc[1])
	}
}

func TestArchivedHeadersHoldNoSecret(t *testing.T) {
	s := newSite(t, plain, func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Set-Cookie", "id=canary") })
	o := options(files{"login": {"origins": s.URL, "headers": "X-Tenant: canary"}})
	o.Crawl.Output.WARC, o.Crawl.Request.Headers = true, map[string]string{"Authorization": "canary"}
	c := newClient(t, o)
	mustDo(t, c, get(s.URL))
	header := mustDo(t, c, get(s.URL)).RequestHeader
	expect.Equal(t, "secrets sent", strings.Count(fmt.Sprint(s.last().Header), "canary"), 3)
	expect.Equal(t, "secrets archived", strings.Count(fmt.Sprint(header), "canary"), 0)
	expect.Equal(t, "User-Agent", header.Get("User-Agent"), v1alpha1.DefaultUserAgent)
}
