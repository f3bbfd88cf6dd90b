package crawl_test

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/engine/crawl"
	"crawloperator.dev/operator/test/site"
)

// onSmallVolume moves a job to a file system of its own, and returns a function that changes its size.
func (j *job) onSmallVolume(size string) (volume string, resize func(size string)) {
	volume = j.t.TempDir()
	if err := syscall.Mount("tmpfs", volume, "tmpfs", 0, "size="+size); err != nil {
		j.t.Skipf("mounting a small volume needs root: %v", err)
	}
	j.t.Cleanup(func() { _ = syscall.Unmount(volume, syscall.MNT_DETACH) })
	j.t.Cleanup(j.stop)
	j.dir = crawl.RunDir(volume, 1)
	return volume, func(size string) { j.must(syscall.Mount("", volume, "", syscall.MS_REMOUNT, "size="+size)) }
}

func TestFullVolumeHoldsTheCrawlAndLosesNothing(t *testing.T) {
	t.Parallel()
	noise := make([]byte, 512<<10)
	_, _ = rand.Read(noise)
	s := site.ForTest(t, serve("/p/*", site.Reply{Body: string(noise), Header: map[string]string{"Content-Type": "image/png"}}))
	urls := numbered(s.URL("/p/"), 100)
	j := newJob(t, "", "", urls...)
	_, resize := j.onSmallVolume("48m")
	if p := j.start().held(v1alpha1.HoldVolumeFull); p.Counts.Pending == 0 || p.Counts.Succeeded == 0 {
		t.Errorf("held at %+v", p.Counts)
	}
	j.stop()
	j.start().held(v1alpha1.HoldVolumeFull)
	resize("200m")
	j.finish()
	j.wantRecords(urls...)
}

func TestVolumeFilledByOthers(t *testing.T) {
	t.Parallel()
	s := site.ForTest(t)
	release := s.Add(site.Rule{Path: "/p/*", Hold: true})
	urls := numbered(s.URL("/p/"), 200)
	j := newJob(t, "", "", urls...)
	volume, _ := j.onSmallVolume("64m")
	j.start().await("the list", func(p *v1alpha1.Progress) bool { return p.Counts.Total == 200 })
	filler := filepath.Join(volume, "filler")
	if os.WriteFile(filler, make([]byte, 64<<20), 0o600) == nil {
		t.Fatal("the volume is not full")
	}
	j.held(v1alpha1.HoldVolumeFull)
	release()
	j.must(os.Remove(filler))
	j.finish()
	j.wantRecords(urls...)
}
