package crawl

import (
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// volume stops the crawl before its disk is full, since the store cannot go on after a failed write.
type volume struct {
	dir string
	// free is the room at the last check, less what has been written since.
	total, free int64
	full        bool
	// A ballast file is given up when room runs short, so that even a disk filled by others takes one more commit.
	hasBallast bool
}

func openVolume(dir string) volume {
	v := volume{dir: dir, total: math.MaxInt64, free: math.MaxInt64}
	// A ballast left by a crash may be all the room there is to open the ledger in.
	if v.measure() && v.free < v.reserve() {
		_ = v.dropBallast() // If it stays, opening the ledger reports the full disk.
	}
	return v
}

func (v *volume) ballastFile() string { return filepath.Join(v.dir, "ballast") }

// reserve is the room that is left for the store's own work.
func (v *volume) reserve() int64 { return min(max(v.total/10, 16<<20), 256<<20) }

func (v *volume) measure() bool {
	usage, err := vfs.Default.GetDiskUsage(v.dir)
	if err == nil && usage.TotalBytes > 0 {
		v.total, v.free = int64(usage.TotalBytes), int64(usage.AvailBytes)
	}
	return err == nil
}

// check measures the volume. It is full from when the reserve is touched until there is room for the ballast again.
func (v *volume) check() {
	v.measure()
	switch ballast := min(v.reserve()/2, 32<<20); {
	case v.free < v.reserve():
		v.fill()
	case !v.hasBallast && v.free > v.reserve()+2*ballast:
		v.full, v.hasBallast = false, true
		// A file system that cannot set room aside does without.
		if file, err := vfs.Default.Create(v.ballastFile(), vfs.WriteCategoryUnspecified); err == nil {
			_, _ = file.Preallocate(0, ballast), file.Close()
		}
	}
}

func (v *volume) fill() {
	v.full = true
	_ = v.dropBallast() // It is tried again at the next check.
}

// take reports whether that many bytes may be written.
func (v *volume) take(bytes int64) bool {
	if bytes > 0 && v.free-bytes < v.reserve()/2 {
		if v.check(); v.free-bytes < v.reserve()/2 {
			v.fill()
			return false
		}
	}
	v.free -= bytes
	return true
}

func (v *volume) dropBallast() error {
	v.hasBallast = false
	if err := os.Remove(v.ballastFile()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
