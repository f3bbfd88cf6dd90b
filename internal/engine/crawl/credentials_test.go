package crawl_test

import (
	"fmt"
	"testing"

	"crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/test/expect"
	"crawloperator.dev/operator/test/fakeweb"
	"crawloperator.dev/operator/test/site"
)

func TestRevokedTokenIsRefreshedOnce(t *testing.T) {
	t.Parallel()
	s := site.ForTest(t, site.Rule{Auth: &site.Auth{ClientID: "id", ClientSecret: "secret"}})
	release := s.Add(site.Rule{Path: "/p/*", Hold: true})
	urls := numbered(s.URL("/p/"), 400)
	j := newJob(t, "{credentials: [{secretRef: {name: login}}], politeness: {concurrencyPerHost: 200}}", "", urls...)
	j.files.put("login", map[string]string{"origins": s.URL(""), "tokenURL": s.URL(site.TokenPath), "clientID": "id", "clientSecret": "secret"})
	j.start()
	expect.Eventually(t, "200 requests in flight", func() bool { return len(s.Requests("", "/p/*")) == 200 })
	s.RevokeTokens()
	release()
	p := j.finish()
	j.wantRecords(urls...)
	expect.Equal(t, "token requests", len(s.Requests("", site.TokenPath)), 2)
	if len(p.Errors) != 1 || p.Errors[0].Category != v1alpha1.Auth {
		t.Errorf("errors: %+v", p.Errors)
	}
}

func TestWrongPasswordLosesNoURL(t *testing.T) {
	t.Parallel()
	for _, size := range []int{1, 3, 200} {
		t.Run(fmt.Sprint(size, " URLs"), func(t *testing.T) {
			t.Parallel()
			s := site.ForTest(t, site.Rule{Auth: &site.Auth{Username: "me", Password: "right"}})
			urls := numbered(s.URL("/p/"), size)
			j := newJob(t, "credentials: [{secretRef: {name: login}}]", "", urls...)
			j.files.put("login", map[string]string{"origins": s.URL(""), "username": "me", "password": "wrong"})
			j.start().await("an open breaker", func(p *v1alpha1.Progress) bool { return p.OpenBreakers == 1 })
			j.files.put("login", map[string]string{"origins": s.URL(""), "username": "me", "password": "right"})
			j.finish()
			j.wantRecords(urls...)
			atMost(t, "requests", len(s.Log()), size+30)
		})
	}
}

func TestOneUnauthorizedPageIsADeadLetter(t *testing.T) {
	t.Parallel()
	s := site.ForTest(t, site.Rule{Path: "/admin", Replies: []site.Reply{{Status: 401}}})
	j := newJob(t, "credentials: [{secretRef: {name: login}}]", "", s.URL("/p/1"), s.URL("/admin"))
	j.files.put("login", map[string]string{"origins": s.URL(""), "token": "right"})
	j.start().finish()
	j.wantOutcome(s.URL("/admin"), "DeadLettered Auth Unauthorized")
	atMost(t, "requests", len(s.Requests("", "/admin")), 4)
}

func TestRobotsTxtIsReadAgainOnceThePasswordWorks(t *testing.T) {
	t.Parallel()
	s := site.ForTest(t, serve("/robots.txt", fakeweb.Text("User-agent: *", "Disallow: /private")), site.Rule{Auth: &site.Auth{Token: "right"}})
	j := newJob(t, "credentials: [{secretRef: {name: login}}]", "", s.URL("/p/1"))
	j.files.put("login", map[string]string{"origins": s.URL(""), "token": "wrong"})
	j.start().await("an open breaker", func(p *v1alpha1.Progress) bool { return p.OpenBreakers == 1 })
	j.files.put("login", map[string]string{"origins": s.URL(""), "token": "right"})
	j.finish()
	j.setList(s.URL("/p/1"), s.URL("/private"))
	j.apply().finish()
	j.wantOutcome(s.URL("/private"), "Skipped RobotsTxt")
}

func TestMissingInputHoldsTheCrawlUntilItIsThere(t *testing.T) {
	t.Parallel()
	s := site.ForTest(t, site.Rule{Auth: &site.Auth{Token: "right"}})
	j := newJob(t, "credentials: [{secretRef: {name: login}}]", "", s.URL("/p/1")).start()
	p := j.await("a hold", func(p *v1alpha1.Progress) bool { return len(p.Holds) > 0 })
	expect.Equal(t, "hold", p.Holds[0].Reason, v1alpha1.HoldInputInvalid)
	expect.Equal(t, "requests", len(s.Log()), 0)
	j.files.put("login", map[string]string{"origins": s.URL(""), "token": "right"})
	j.finish()
	j.wantRecords(s.URL("/p/1"))

	j.stop()
	clear(j.files.objects)
	expect.Equal(t, "holds of a finished run that has lost its inputs", len(j.start().finish().Holds), 0)
}
