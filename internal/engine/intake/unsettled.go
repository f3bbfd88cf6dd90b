package intake

import (
	"crawloperator.dev/operator/internal/engine/admit"
	"crawloperator.dev/operator/internal/engine/store/ledger"
	"crawloperator.dev/operator/internal/engine/web/source"
)

// unsettled finds the work that deferred records and rows wait for.
type unsettled struct {
	ledger *ledger.Ledger
	// idle is set while all unfinished work is waiting out a long delay, and listsRead if none of that is a list.
	idle, listsRead bool
}

// setIdle reports whether the crawl has just become idle.
func (u *unsettled) setIdle(idle bool) bool {
	began := idle && !u.idle
	if u.idle = idle; !began {
		return false
	}
	u.listsRead = true
	for e := range u.ledger.Sources() {
		sitemap := e.Source.Type == source.RemoteSitemap || e.Source.Type == source.SitemapsOfSite
		u.listsRead = u.listsRead && (sitemap || e.Finished())
	}
	return true
}

// sources reports whether more rows may come. A sitemap has no meta, so one that keeps failing is not waited for.
func (u *unsettled) sources() bool {
	return u.ledger.Checkpoint.OpenSources > 0 && !(u.idle && u.listsRead)
}

// defers reports whether a page's first records must wait.
func (u *unsettled) defers(e *ledger.Entry) bool {
	if e.Kind == admit.Listed {
		return false
	}
	site := u.ledger.Sites.Get(e.Site())
	return admit.Defers(&e.Provenance, e.Next != 0 || e.Kind == admit.NextPage, admit.Unsettled{
		Sources: u.sources(), Redirects: site.Redirects, Rows: site.Rows, Idle: u.idle,
	})
}
