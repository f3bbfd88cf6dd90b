package intake

import (
	"encoding/binary"

	"crawloperator.dev/operator/internal/engine/admit"
	"crawloperator.dev/operator/internal/engine/store/ledger"
)

// recentLinks remembers the latest links, because most of a page's links were on the page before. It only saves asking
// the ledger, which knows exactly. A key has two slots, so that two links of a site's menu cannot keep evicting each other.
type recentLinks [1 << 15][2]recentLink

type recentLink struct {
	key admit.Key
	// id is 0 for a link that follow.maxPages has kept out.
	id      ledger.ID
	summary admit.Summary
}

// slot returns the slot that has a key, or else the one to put it in.
func (r *recentLinks) slot(key admit.Key) *recentLink {
	pair := &r[binary.BigEndian.Uint16(key[:])>>1]
	if pair[0].key != key {
		pair[0], pair[1] = pair[1], pair[0]
	}
	return &pair[0]
}
