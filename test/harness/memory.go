package harness

import (
	"fmt"
	"os"
	"strings"
)

// PeakMiB returns the most memory that a process has had resident, as Linux reports it. It fails once that has ended.
func PeakMiB(pid int) (int, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return 0, err
	}
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	var kib int
	_, err = fmt.Sscan(peak, &kib)
	return kib >> 10, err
}
