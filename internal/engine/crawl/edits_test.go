package crawl_test

import (
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/test/expect"
	"crawloperator.dev/operator/test/site"
)

func TestEditedListAddsAndDrops(t *testing.T) {
	t.Parallel()
	s := site.ForTest(t)
	urls := numbered(s.URL("/p/"), 6)
	j := newJob(t, "", "", urls[0], "no URL", urls[1]).start()
	expect.Equal(t, "dead letters", j.finish().Counts.DeadLettered, 1)

	release := s.Add(site.Rule{Path: "/p/2", Hold: true})
	j.configure("politeness: {concurrencyPerHost: 1}", "")
	j.setList(urls[1:5]...)
	j.apply()
	expect.Eventually(t, "the held request", func() bool { return len(s.Requests("", "/p/2")) > 0 })
	j.plan.Suspend = true
	j.apply()
	release()
	expect.Equal(t, "pending while suspended", j.until(v1alpha1.Paused).Counts.Pending, 2)

	j.setList(urls[4:]...)
	j.apply().stop()
	j.plan.Suspend = false
	p := j.start().finish()
	j.wantRecords(slices.Concat(urls[:3], urls[4:])...)
	expect.Equal(t, "total", p.Counts.Total, 5)
	expect.Equal(t, "requests", len(s.Requests("", "/p/*")), 5)
}

func TestEditedPolicyGovernsWhatIsStillToDo(t *testing.T) {
	t.Parallel()
	s := site.ForTest(t, site.Rule{Path: "/p/*", Replies: []site.Reply{{Status: 500}}})
	j := newJob(t, "", "categories: [{name: Server, maxRetries: 50, backoff: {strategy: Constant, initial: 200ms}}]", s.URL("/p/1")).start()
	expect.Eventually(t, "a retry", func() bool { return len(s.Requests("", "/p/1")) > 1 })
	j.configure("", "classify: [{category: Permanent, reason: Hopeless, statusCodes: [500]}]")
	j.apply().finish()
	history := j.wantOutcome(s.URL("/p/1"), "DeadLettered Permanent Hopeless").History
	expect.Equal(t, "rule", history[len(history)-1].Rule, "spec.classify[0]")
}

func TestShorterDelayTakesEffectAtOnce(t *testing.T) {
	t.Parallel()
	s := site.ForTest(t)
	urls := numbered(s.URL("/p/"), 3)
	j := newJob(t, "politeness: {delay: 1h, robotsTxt: Ignore}", "", urls...).start()
	j.await("a page", func(p *v1alpha1.Progress) bool { return p.Counts.Succeeded == 1 })
	j.configure("", "")
	j.apply().finish()
	j.wantRecords(urls...)
}

func TestDeadlineEndsWhatIsUnfinished(t *testing.T) {
	t.Parallel()
	s := site.ForTest(t, site.Rule{Path: "/later", Replies: []site.Reply{{Status: 500}, {}}})
	release := s.Add(site.Rule{Path: "/stuck", Hold: true})
	urls := []string{s.URL("/ok"), s.URL("/later"), s.URL("/stuck")}
	j := newJob(t, "", "categories: [{name: Server, backoff: {initial: 10m}}]", urls...).start()
	j.await("the first answers", func(p *v1alpha1.Progress) bool { return p.Counts.Succeeded+p.Counts.Retrying == 2 })
	j.plan.Deadline = &metav1.Time{Time: time.Now().Add(100 * time.Millisecond)}
	p := j.apply().finish()
	expect.Equal(t, "fault", p.Faults[0].Reason, v1alpha1.FaultDeadlineExceeded)
	j.wantOutcome(urls[1], "DeadLettered Server DeadlineExceeded")
	j.wantOutcome(urls[2], "DeadLettered DeadlineExceeded")
	j.wantRecords(urls[0])

	release()
	j.plan.Deadline = nil
	expect.Equal(t, "faults after a redrive", len(j.redrive(v1alpha1.Redrive{ID: "1"}).finish().Faults), 0)
	j.wantRecords(urls...)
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

func TestRemovedURLsAreNeverSent(t *testing.T) {
	t.Parallel()
	s := site.ForTest(t, serve("/typo", site.Reply{Status: 400}))
	j := newJob(t, "", "", s.URL("/typo")).start()
	j.finish()

	other := s.URLOn(site.Loopback(1), "")
	release := s.Add(site.Rule{Path: "/robots.txt", Hold: true})
	j.setList(other+"/removed", other+"/kept")
	j.apply()
	expect.Eventually(t, "robots.txt", func() bool { return len(s.Requests(site.Loopback(1), "")) > 0 })
	j.setList(other+"/kept", s.URL("/right"))
	j.apply().await("the new list", func(p *v1alpha1.Progress) bool { return p.Counts.Succeeded == 1 })
	release()
	expect.Equal(t, "total", j.redrive(v1alpha1.Redrive{ID: "1"}).finish().Counts.Total, 2)
	expect.Equal(t, "requests", len(s.Requests("", "/removed"))+len(s.Requests("", "/typo")), 1)
}

func TestRedriveOfAnUnreadableListEnds(t *testing.T) {
	t.Parallel()
	j := newJob(t, "", "", site.ForTest(t).URL("/p/1")).start()
	j.finish()
	j.setList("\x1f\x8b\x08 is no gzip")
	j.apply().finish()
	j.wantFault(j.redrive(v1alpha1.Redrive{ID: "1"}).finish(), v1alpha1.FaultSourceUnreadable, "ConfigMap list")
}
