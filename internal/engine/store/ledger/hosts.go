package ledger

import (
	"strings"
	"time"

	"crawloperator.dev/operator/internal/engine/frontier"
)

// Host is a host's record.
type Host struct {
	frontier.Host `cbor:"1,keyasint"`

	Number uint32 `cbor:"2,keyasint,omitempty"`
	// The host's URLs are numbered up to Tail. None before Head is still fresh.
	Head uint32 `cbor:"3,keyasint,omitempty"`
	Tail uint32 `cbor:"4,keyasint,omitempty"`
	// ReadyHead and RetryHead are the first keys of those lanes.
	ReadyHead []byte `cbor:"5,keyasint,omitempty"`
	RetryHead []byte `cbor:"6,keyasint,omitempty"`
	// Wake is the host's time among the parked hosts, in Unix nanoseconds, or 0.
	Wake int64 `cbor:"7,keyasint,omitempty"`
	// OpenEndings counts its latest pages in a row that had no closing tag.
	OpenEndings int `cbor:"8,keyasint,omitempty"`
	// ClosesPages is set once one of its pages has had a closing tag.
	ClosesPages bool `cbor:"10,keyasint,omitempty"`
	// ForeignCanary is set if its canary is not a URL of the user's own, and so gets none of their sensitive headers.
	ForeignCanary bool `cbor:"11,keyasint,omitempty"`
	// CanaryHeaders are those of its canary's row.
	CanaryHeaders map[string]string `cbor:"12,keyasint,omitempty"`
	// Appeal is the latest appeal that has had its chance with this host.
	Appeal int `cbor:"13,keyasint,omitempty"`
	// UnresolvedAt is when DNS first said that there is no such host.
	UnresolvedAt time.Time `cbor:"9,keyasint,omitzero"`

	counted        hostTally
	dirty, touched bool
}

func (h *Host) id(n uint32) ID { return ID(h.Number)<<32 | ID(n) }

type hostTally struct {
	troubled     bool
	paused, open int64
}

func (h *Host) tally() hostTally {
	t := hostTally{troubled: h.Health.Troubled()}
	if h.Backlog.Len() > 0 || h.InFlight() > 0 {
		t.paused = int64(min(h.Health.Incidents, 1))
		if h.Health.Breaker.Open() {
			t.open = 1
		}
	}
	return t
}

// hostCache keeps a bounded number of hosts in memory, beside those that the frontier holds.
type hostCache struct {
	byName         map[string]*Host
	limit          int
	dirty, touched []*Host

	// No parked host that is still to be woken has a key below cursor.
	cursor []byte
	// first caches the key of the first parked host, or nil for none, while known is set.
	first []byte
	known bool
}

// bytesPerHost is the ledger's memory that allows for one more cached host.
const bytesPerHost = 4 << 10

func newHostCache(memory int64) hostCache {
	return hostCache{byName: map[string]*Host{}, limit: int(memory / bytesPerHost), cursor: []byte{parkedKey}}
}

// Host returns a host, creating it if need be. Unless the frontier holds it, the pointer is good until the next Commit.
func (l *Ledger) Host(name string) *Host {
	if h, ok := l.hosts.byName[name]; ok {
		return h
	}
	h := l.StoredHost(name)
	if h == nil {
		l.Checkpoint.LastHost++
		h = &Host{Number: l.Checkpoint.LastHost}
		l.markDirty(h)
	}
	// The name may be part of a long URL or a whole list's buffer, which the cache must not keep alive.
	h.Name = strings.Clone(name)
	l.hosts.byName[h.Name] = h
	return h
}

// Touch notes that a host has changed.
func (l *Ledger) Touch(h *Host) {
	l.markDirty(h)
	if !h.touched {
		h.touched, l.hosts.touched = true, append(l.hosts.touched, h)
	}
}

func (l *Ledger) markDirty(h *Host) {
	if !h.dirty {
		h.dirty, l.hosts.dirty = true, append(l.hosts.dirty, h)
	}
}

// EachTouched visits the hosts that have changed since it was last called. Each that has a backlog and is not
// admitted must be parked before the next Commit.
func (l *Ledger) EachTouched(visit func(*Host)) {
	for _, h := range l.hosts.touched {
		h.touched = false
		visit(h)
	}
	clear(l.hosts.touched)
	l.hosts.touched = l.hosts.touched[:0]
}

func (l *Ledger) flushHosts() {
	report := &l.Checkpoint.Report
	for _, h := range l.hosts.dirty {
		was, now := h.counted, h.tally()
		report.PausedHosts += now.paused - was.paused
		report.OpenBreakers += now.open - was.open
		if was.troubled != now.troubled {
			l.mark(nameKey(troubleKey, h.Name), now.troubled)
		}
		h.counted, h.dirty = now, false
		put(l, nameKey(hostKey, h.Name), h)
	}
	l.hosts.dirty = nil
	for name, h := range l.hosts.byName {
		if len(l.hosts.byName) <= l.hosts.limit {
			break
		}
		if !h.Held() {
			delete(l.hosts.byName, name)
		}
	}
}
