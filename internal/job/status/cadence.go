package status

import "time"

// Cadence is the time between status writes that change only the progress, for a run of that age. etcd keeps every
// write for minutes, so they are frequent only while someone may be watching.
func Cadence(age time.Duration) time.Duration {
	if age < time.Minute {
		return 2 * time.Second
	}
	return 15 * time.Second
}
