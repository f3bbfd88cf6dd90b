// Package poll waits for what a test cannot be told of.
package poll

import "time"

// Patience bounds a wait. It is long because a wait that succeeds never spends it.
const Patience = 2 * time.Minute

// Until asks, less and less often, until holds does. It returns false if Patience runs out first.
func Until(holds func() bool) bool {
	for start := time.Now(); !holds(); {
		if time.Since(start) > Patience {
			return false
		}
		time.Sleep(min(10*time.Millisecond+time.Since(start)/4, time.Second))
	}
	return true
}
