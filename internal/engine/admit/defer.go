package admit

// Unsettled is the work that could still bring a row to a page, or show that a listed URL redirects to it.
type Unsettled struct {
	// Sources is set while lists or sitemaps are being read.
	Sources bool
	// Redirects and Rows count the unfinished requests from the site of the page's seed with MayRedirectToLink and with CarriesRow.
	Redirects, Rows int64
	// Idle is set if all unfinished work is waiting out a long delay.
	Idle bool
}

// Defers reports whether a page's records must wait. A record cannot be taken back, so it is written only when no
// later offer can show that it should have had other meta, or should not have been written.
//
// A request that keeps failing must not keep a whole site's records back, so an idle crawl defers only those of
// paginated pages, which a row is likely to reach.
func Defers(p *Provenance, paginated bool, u Unsettled) bool {
	switch {
	case p.Kind == Listed:
		return false
	case u.Sources:
		return true
	case p.Meta != nil:
		return false
	case u.Idle:
		return paginated && u.Rows > 0
	}
	return u.Redirects+u.Rows > 0
}
