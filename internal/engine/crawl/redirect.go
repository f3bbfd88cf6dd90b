package crawl

import (
	"hash/crc32"
	"net/http"
	"time"

	"crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/engine/failure"
	"crawloperator.dev/operator/internal/engine/frontier"
	"crawloperator.dev/operator/internal/engine/retry"
	"crawloperator.dev/operator/internal/engine/store/ledger"
	"crawloperator.dev/operator/internal/engine/web/weburl"
)

const (
	maxRedirects = 20
	// maxVisits lets a page set a cookie and redirect to itself, even twice.
	maxVisits = 3
)

func checksum(u weburl.URL) uint32 { return crc32.ChecksumIEEE([]byte(u.String())) }

// followRedirect finds where a redirect leads. The worker does not go there: each hop waits for its own host's turn.
func (t *task) followRedirect(a *retry.Attempt) *failure.Failure {
	to, err := a.URL.Resolve(a.Header.Get("Location"))
	if err != nil {
		return failure.New(v1alpha1.Permanent, "BadRedirect", "its Location cannot be followed: %v", err)
	}
	visits := 0
	for _, earlier := range append(t.subject.via[:len(t.subject.via):len(t.subject.via)], checksum(a.URL)) {
		if earlier == checksum(to) {
			visits++
		}
	}
	if visits >= maxVisits {
		return failure.New(v1alpha1.Permanent, failure.RedirectLoop, "it keeps coming back to %s", to)
	}
	if len(t.subject.via) >= maxRedirects {
		return failure.New(v1alpha1.Permanent, failure.RedirectLoop, "it redirects more than %d times", maxRedirects)
	}
	t.redirect = to
	return nil
}

// queueHop sends an entry on to where it was redirected, unless it is a link that should not go there.
func (c *Crawl) queueHop(t *task, now time.Time) {
	e, to := t.entry, t.redirect
	if follow := c.settings.Crawl.Follow; e.Kind == ledger.Link && follow != nil {
		if !newScope(follow, e.Seed).contains(to) {
			if follow.External == v1alpha1.CheckExternal {
				c.addLinks(e, e.URL, []link{newLink(to, true)})
			}
			c.finish(t, v1alpha1.URLSkipped, frontier.Cause{Reason: "RedirectedOutOfScope"}, to)
			return
		}
		// A temporary redirect may only be a detour for a cookie, so it is followed to its end.
		moved := t.status() == http.StatusMovedPermanently || t.status() == http.StatusPermanentRedirect
		if other := c.otherEntryFor(e, to); moved && other != nil && other.State == v1alpha1.URLSucceeded {
			c.finish(t, v1alpha1.URLSkipped, alreadyRecorded, to)
			return
		}
	}
	hop := ledger.Hop{URL: to.String(), Exit: uint32(t.response.Exit)}
	if e.Hop != nil {
		hop.AsGet, hop.Via = e.Hop.AsGet, e.Hop.Via
	}
	hop.Via = append(hop.Via, checksum(t.request.URL))
	switch method := t.request.Method; t.status() {
	case http.StatusSeeOther:
		hop.AsGet = hop.AsGet || method != http.MethodGet && method != http.MethodHead
	case http.StatusMovedPermanently, http.StatusFound:
		hop.AsGet = hop.AsGet || method == http.MethodPost || t.unrepeatable && method != http.MethodHead
	}
	e.Hop = &hop
	c.appeal(e, to.Host())
	c.ledger.Queue(e, to.Host(), frontier.Ready, now)
}

var alreadyRecorded = frontier.Cause{Reason: "AlreadyRecorded"}

// otherEntryFor returns the entry, other than e, that stands for a page of the crawl, or nil.
func (c *Crawl) otherEntryFor(e *ledger.Entry, page weburl.URL) *ledger.Entry {
	id, _, ok := c.ledger.Find(pageKey(page))
	if !ok || id == e.ID {
		return nil
	}
	if other := c.ledger.Entry(id); other != nil && other.Kind != ledger.External {
		return other
	}
	return nil
}

// isDuplicate reports whether a link was redirected to a page that another entry has recorded or will. If no entry
// stands for the page, this one does from now on.
func (c *Crawl) isDuplicate(e *ledger.Entry, page weburl.URL) bool {
	if c.settings.Crawl.Follow == nil || e.Kind == ledger.External || page.String() == e.URL {
		return e.Kind == ledger.Link && e.Covered
	}
	key := pageKey(page)
	if _, _, known := c.ledger.Find(key); !known {
		c.ledger.Redirected(e, key)
		return false
	}
	other := c.otherEntryFor(e, page)
	switch {
	case other == nil || e.Records > 0:
		return false
	case e.Unmatched && e.FinalURL == page.String():
		// It has stood for the page since before an edit made the page match.
		return false
	case other.Covered || other.State == v1alpha1.URLSucceeded || !other.Finished() && other.Hop == nil:
		return e.Kind == ledger.Link
	}
	other.Covered = true
	c.ledger.Save(other)
	return false
}
