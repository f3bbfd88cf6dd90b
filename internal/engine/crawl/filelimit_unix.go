//go:build unix

package crawl

import (
	"math"
	"syscall"
)

// openFileLimit is how many files the process may have open. Go has raised it to the hard limit at start-up.
func openFileLimit() int {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil {
		return math.MaxInt32
	}
	return int(min(limit.Cur, math.MaxInt32))
}
