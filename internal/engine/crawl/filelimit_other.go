//go:build !unix

package crawl

import "math"

// openFileLimit is as good as none, since Windows sets no limit on a process's sockets.
func openFileLimit() int { return math.MaxInt32 }
