package crawl

import (
	"cmp"

	"crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/engine/settings"
)

const (
	// assumedMemory stands in for a limit where there is none.
	assumedMemory = 1 << 30
	// More than maxSlots at once would only queue for the processor. A job with slow hosts can ask for more.
	minSlots, maxSlots = 16, 256
	// bytesPerSlot is the memory that allows for one more request that is being answered.
	bytesPerSlot = 2 << 20
	// bytesPerOverdue is the same for one that only waits. Its goroutines and buffers take about a quarter of that.
	bytesPerOverdue = 256 << 10

	// otherFiles are the segments, the locks, and the connections to the API, the bucket and the plugin.
	otherFiles = 32
	// Pebble keeps up to minLedgerFiles open whatever it is told.
	minLedgerFiles, maxLedgerFiles = 74, 256
	// socketsPerRequest allows for IPv4 and IPv6, which are looked up and dialled side by side.
	socketsPerRequest = 2

	// Hosts take turns, so several connections are kept idle for each slot.
	idlePerSlot                = 4
	minIdleConns, maxIdleConns = 16, 1024
)

// capacity is what the process may use: bytes of memory, and open files.
type capacity struct {
	memory int64
	files  int
}

func capacityOf(o Options) capacity {
	return capacity{memory: cmp.Or(o.MemoryLimit, assumedMemory), files: cmp.Or(o.FileLimit, openFileLimit())}
}

func (c capacity) ledgerFiles() int { return min(max(c.files/8, minLedgerFiles), maxLedgerFiles) }

// requestLimits bound a crawl's requests and connections.
type requestLimits struct {
	// slots bounds the requests in flight that are not overdue, and inFlight all of them.
	slots, inFlight int
	idleConns       int
}

// limits fits a job's concurrency, which is 0 if the job sets none, to the capacity.
func (c capacity) limits(concurrency int) requestLimits {
	l := requestLimits{slots: concurrency, inFlight: concurrency}
	if concurrency == 0 {
		l.slots = int(min(max(c.memory/bytesPerSlot, minSlots), maxSlots))
		l.inFlight = l.slots + int(c.memory/bytesPerOverdue)
	}
	sockets := max(c.files-c.ledgerFiles()-otherFiles, 0)
	l.idleConns = max(min(max(idlePerSlot*l.slots, minIdleConns), maxIdleConns, sockets/5), 1)
	l.inFlight = max(min(l.inFlight, (sockets-l.idleConns)/socketsPerRequest), 1)
	l.slots = min(l.slots, l.inFlight)
	return l
}

// compile returns a plan's settings, with the concurrency that fits, and its limits.
func (c capacity) compile(plan *v1alpha1.CrawlShardSpec) (*settings.Settings, requestLimits, error) {
	limits, fitted := c.limits(int(plan.Concurrency)), *plan
	fitted.Concurrency = int32(limits.slots)
	s, err := settings.Compile(&fitted)
	return s, limits, err
}
