// Package intake brings requests into the ledger, and writes their pages' records. It turns rows, links, next pages and
// redirects into offers, and carries out what admit decides about each. When an offer improves a page that is done,
// that page's own offers are made again, in steps between other work.
package intake

import (
	"maps"
	"time"

	"crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/engine/admit"
	"crawloperator.dev/operator/internal/engine/attempt"
	"crawloperator.dev/operator/internal/engine/deliver"
	"crawloperator.dev/operator/internal/engine/schedule"
	"crawloperator.dev/operator/internal/engine/settings"
	"crawloperator.dev/operator/internal/engine/store/ledger"
	"crawloperator.dev/operator/internal/engine/web/weburl"
)

// Intake takes what pages lead to. The entries that it is given must be pinned, and the caller saves them.
type Intake struct {
	Listing *Listing
	Review  *Review

	door     *door
	links    *links
	chains   *chains
	recorder *recorder
}

// New returns the intake of a ledger. Configure must follow.
func New(l *ledger.Ledger, queue *schedule.Queue, writer *deliver.Writer, volume *deliver.Volume) *Intake {
	u := &unsettled{ledger: l}
	d := &door{ledger: l, queue: queue, unsettled: u, changed: l.IDs(ledger.Changed)}
	in := &Intake{door: d, links: &links{door: d}, recorder: &recorder{ledger: l, writer: writer, volume: volume, unsettled: u}}
	in.chains = &chains{door: d, links: in.links}
	in.Listing = &Listing{door: d, links: in.links, unsaved: map[*ledger.Entry]bool{}}
	in.Review = newReview(d, in.links, in.chains, in.recorder)
	return in
}

// Configure changes the settings.
func (in *Intake) Configure(s *settings.Settings) {
	in.door.settings, in.recorder.settings, in.links.recent = s, s, nil
}

// Flush writes down how far the sources have been read and which limits were reached, before a commit.
func (in *Intake) Flush() {
	in.Listing.save()
	in.door.noteDepthLimit()
}

// Follow offers a page's next page and its links.
func (in *Intake) Follow(e *ledger.Entry, page *attempt.Parsed, now time.Time) {
	e.SetFinalURL(page.Request.URL)
	in.chains.nextPage(e, page.Next, now)
	if in.door.settings.Crawl.Follow != nil {
		in.links.offer(e, page.Links, now)
	}
}

// Accept is Follow for a page that was parsed whole under the given settings, and takes its records too.
func (in *Intake) Accept(e *ledger.Entry, page *attempt.Parsed, under *settings.Settings, now time.Time) {
	if e.Kind == admit.External {
		return
	}
	in.Follow(e, page, now)
	in.chains.listedRedirect(e, page.Request.URL, now)
	in.recorder.record(e, &page.Records, under)
}

// FollowsRedirect reports whether an entry may go where it is redirected. Only a link is bound by its scope.
func (in *Intake) FollowsRedirect(e *ledger.Entry, to weburl.URL, now time.Time) bool {
	if e.Source != nil || !in.chains.referrer(e).LeavesScope(to) {
		return true
	}
	// A link may turn out to be listed, so the target is offered for any kind of request.
	if e.Outside == "" && in.door.settings.Crawl.Follow.External == v1alpha1.CheckExternal {
		e.Outside = to.String()
		in.links.offerOutside(e, now)
	}
	return e.Kind != admit.Linked
}

// HasPage reports whether a plain GET of a URL is known to give a page that the crawl has.
func (in *Intake) HasPage(url weburl.URL) bool {
	id, _, known := in.door.ledger.Find(admit.LinkTo(url).Key)
	if !known {
		return false
	}
	e := in.door.ledger.Entry(id)
	return e != nil && (e.Omission == admit.Duplicate ||
		e.State == v1alpha1.URLSucceeded && e.Kind != admit.External && e.FinalURL == "" && len(e.Headers) == 0)
}

// HandOver offers the page at which an entry's redirects ended, unless the entry records that page itself. If the
// page's own entry lacks an answer, and would send no other request, that is returned to take this one's.
func (in *Intake) HandOver(e *ledger.Entry, page weburl.URL, now time.Time) (taker *ledger.Entry, handedOver bool) {
	to := in.chains.handOver(e, page, now)
	if to == nil {
		return nil, false
	}
	sameRequest := (len(to.Headers) == 0 || maps.Equal(to.Headers, e.Headers)) &&
		(e.Seed(e.Target()).Trusts(page) || !to.Seed(page).Trusts(page))
	if to.State == v1alpha1.URLSucceeded || to.Omission != admit.NotOmitted || to.URL != page.String() || !sameRequest {
		return nil, true
	}
	return to, true
}
