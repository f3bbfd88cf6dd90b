package crawl

import (
	"cmp"

	"golang.org/x/sync/semaphore"

	"crawloperator.dev/operator/internal/engine/web/fetch"
)

// memory shares out the memory limit. What is left over is for the program, its connections and its garbage.
type memory struct {
	ledger     int64
	bodies     *fetch.BodyMemory
	parsing    *semaphore.Weighted
	parsingMax int64
}

func shareMemory(limit int64) memory {
	limit = cmp.Or(limit, 1<<30)
	return memory{
		ledger: min(limit/5, 128<<20), bodies: fetch.NewBodyMemory(limit / 10),
		parsing: semaphore.NewWeighted(limit / 4), parsingMax: limit / 4,
	}
}
