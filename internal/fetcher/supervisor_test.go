package fetcher

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/engine/crawl"
	"crawloperator.dev/operator/internal/engine/serve"
	"crawloperator.dev/operator/internal/engine/store/output"
)

func TestExitsOnceItsLastStatusIsStored(t *testing.T) {
	r := newRig(t)
	r.create(r.spec("/a", "/b"))
	r.start().exitsCleanly()
	if s := r.status(); s.ObservedGeneration != 1 || s.Activity != api.Finished || s.Counts.Succeeded != 2 || s.LedgerID == "" {
		t.Errorf("status is %+v", s)
	}
	if strings.Contains(r.logged(), r.site) {
		t.Errorf("the log names a URL:\n%s", r.logged())
	}
}

func TestALongWaitHoldsNoPodAndItsTimeIsClearedLater(t *testing.T) {
	r := newRig(t)
	spec := r.spec("/later")
	r.create(spec)
	r.start().exitsCleanly()
	if s := r.status(); s.Activity != api.Idle || s.NextAttemptTime == nil || time.Until(s.NextAttemptTime.Time) < 50*time.Minute {
		t.Fatalf("status is %+v", s)
	}
	spec.Suspend = true
	r.edit(spec)
	r.start().exitsCleanly()
	if s := r.status(); s.Activity != api.Paused || s.NextAttemptTime != nil || r.hit("/later") != 1 {
		t.Errorf("after %d requests, status is %+v", r.hit("/later"), s)
	}
}

func TestEditsAndRunsReachALeasedPod(t *testing.T) {
	r := newRig(t)
	r.create(r.spec("/a"))
	r.lease(time.Hour)
	f := r.start()
	first := r.awaitStatus(1, api.Finished)

	spec := r.spec("/a", "/b")
	r.edit(spec)
	if s := r.awaitStatus(2, api.Finished); s.Counts.Succeeded != 2 || r.hit("/a") != 1 {
		t.Errorf("after an edit and %d requests for /a, counts are %+v", r.hit("/a"), s.Counts)
	}

	spec.Run, spec.OldestRun = 2, 2
	r.edit(spec)
	if s := r.awaitStatus(3, api.Finished); s.Run != 2 || s.LedgerID == first.LedgerID || r.hit("/a") != 2 {
		t.Errorf("after a new run and %d requests for /a, status is %+v", r.hit("/a"), s)
	}
	if _, err := os.Stat(crawl.RunDir(r.pod.Data, 1)); err == nil {
		t.Error("run 1 was not removed")
	}
	r.lease(-time.Second)
	f.exitsCleanly()
}

func TestAPodForAReaderServesAndWritesNothing(t *testing.T) {
	r := newRig(t)
	r.create(r.spec("/a"))
	r.start().exitsCleanly()
	writes := r.patches.Load()
	r.lease(time.Hour)
	f := r.start()
	var addresses [][]string
	r.await("the second pod serves", func() bool {
		addresses = regexp.MustCompile(`"address":"(.*?)"`).FindAllStringSubmatch(r.logged(), -1)
		return len(addresses) == 2
	})
	client := serve.Client{Dial: func(context.Context) (io.ReadWriteCloser, error) { return net.Dial("tcp", addresses[1][1]) }}
	var records strings.Builder
	r.check(client.Results(t.Context(), 1, output.Records, func(chunk []byte) error {
		_, err := records.Write(chunk)
		return err
	}))
	r.lease(-time.Second)
	f.exitsCleanly()
	if !strings.Contains(records.String(), `"body":"hello"`) || r.patches.Load() != writes {
		t.Errorf("got %q and %d more writes", records.String(), r.patches.Load()-writes)
	}
}

func TestCrawlsOnAndStaysWhileTheAPIServerIsAway(t *testing.T) {
	r := newRig(t)
	spec := r.spec("/slow", "/b")
	spec.Crawl.Politeness.ConcurrencyPerHost = 1
	r.create(spec)
	f := r.start()
	r.awaitStatus(1, api.Working)
	r.apiDown.Store(true)
	r.apiProxy.CloseClientConnections()
	close(r.slow)
	r.awaitLog(`"activity":"Finished"`)
	refused := r.patches.Load()
	r.await("the write is tried again", func() bool { return r.patches.Load() >= refused+2 })
	if f.exited.Load() || r.hit("/b") != 1 {
		t.Fatalf("exited: %t, requests for /b: %d", f.exited.Load(), r.hit("/b"))
	}
	r.apiDown.Store(false)
	f.exitsCleanly()
	if s := r.status(); s.Activity != api.Finished || s.Counts.Succeeded != 2 {
		t.Errorf("status is %+v", s)
	}
}

func TestTerminationDrainsAndReports(t *testing.T) {
	r := newRig(t)
	r.create(r.spec("/slow"))
	f := r.start()
	r.await("the request is in flight", func() bool { return r.hit("/slow") == 1 })
	f.terminate()
	r.awaitLog("stopping")
	close(r.slow)
	f.exitsCleanly()
	if s := r.status(); s.Counts.Succeeded != 1 {
		t.Errorf("status is %+v", s)
	}
}

func TestExitsWhenItsShardIsDeleted(t *testing.T) {
	r := newRig(t)
	r.create(r.spec("/a"))
	r.lease(time.Hour)
	f := r.start()
	r.awaitStatus(1, api.Finished)
	r.check(r.client.Shards.Delete(t.Context(), r.name, metav1.DeleteOptions{}))
	f.exitsCleanly()
	r.start().exitsCleanly()
}

func TestALostVolumeIsReportedAndNotCrawledAgain(t *testing.T) {
	r := newRig(t)
	spec := r.spec("/a")
	r.create(spec)
	r.start().exitsCleanly()
	before := r.status()
	r.pod.Data = t.TempDir()
	// The volume is first empty, and then has the run's folder but not its ledger.
	for range 2 {
		spec.Concurrency++
		r.edit(spec)
		r.start().exitsCleanly()
		s := r.status()
		if len(s.Faults) != 1 || s.Faults[0].Reason != api.FaultVolumeLost || s.Activity != api.Finished ||
			s.LedgerID != before.LedgerID || s.Counts != before.Counts || r.hit("/a") != 1 {
			t.Fatalf("after %d requests, status is %+v", r.hit("/a"), s)
		}
		r.check(os.MkdirAll(crawl.RunDir(r.pod.Data, 1), 0o750))
	}
	spec.Run = 2
	r.edit(spec)
	r.start().exitsCleanly()
	if s := r.status(); len(s.Faults) != 0 || r.hit("/a") != 2 {
		t.Errorf("after a rerun, status is %+v", s)
	}
}

func TestADamagedLedgerIsReportedAndNotCrawledAgain(t *testing.T) {
	r := newRig(t)
	spec := r.spec("/a")
	r.create(spec)
	r.start().exitsCleanly()
	r.check(os.RemoveAll(filepath.Join(crawl.RunDir(r.pod.Data, 1), "ledger")))
	spec.Concurrency++
	r.edit(spec)
	r.start().exitsCleanly()
	if s := r.status(); len(s.Faults) != 1 || s.Faults[0].Reason != api.FaultVolumeLost ||
		!strings.Contains(s.Faults[0].Message, "is damaged") || r.hit("/a") != 1 {
		t.Errorf("after %d requests, status is %+v", r.hit("/a"), s)
	}
}

func TestWaitsForALockedLedger(t *testing.T) {
	r := newRig(t)
	spec := r.spec("/a")
	r.create(spec)
	other, err := serve.NewVolume(r.pod.Data, mounts(r.pod.Inputs)).Open(crawl.Options{Logger: r.pod.Logger}, &spec)
	r.check(err)
	f := r.start()
	r.awaitLog("release the ledger")
	if s := r.status(); s.ObservedGeneration != 0 {
		t.Errorf("status is %+v", s)
	}
	r.check(other.Close())
	f.exitsCleanly()
	if r.hit("/a") != 1 {
		t.Errorf("got %d requests", r.hit("/a"))
	}
}

func TestWaitsForMountsToCatchUp(t *testing.T) {
	r := newRig(t)
	key, list := api.ConfigMapKey{Name: "list", Key: "urls.txt"}, []byte(r.site+"/new\n")
	spec := r.spec()
	spec.Crawl.Sources = []api.Source{{ConfigMap: &key}}
	spec.ConfigMapDigests = []api.ConfigMapDigest{{ConfigMapKey: key, SHA256: fmt.Sprintf("%x", sha256.Sum256(list))}}
	r.create(spec)
	f := r.start()
	r.awaitLog("a mount of ConfigMap list")

	file := filepath.Join(r.pod.Inputs, "configmaps", "list", "urls.txt")
	r.check(os.MkdirAll(filepath.Dir(file), 0o750))
	r.check(os.WriteFile(file, []byte(r.site+"/old\n"), 0o600))
	r.awaitLog("the current content of ConfigMap list")
	r.check(os.WriteFile(file, list, 0o600))
	f.exitsCleanly()
	if r.hit("/old") != 0 || r.hit("/new") != 1 {
		t.Errorf("requests: %v", r.hits)
	}
}

func TestAMissingSecretIsAHoldUntilItAppears(t *testing.T) {
	r := newRig(t)
	spec := r.spec("/a")
	spec.Crawl.Credentials = []api.Credential{{SecretRef: api.LocalRef{Name: "login"}}}
	dir := filepath.Join(r.pod.Inputs, "secrets", "login")
	r.check(os.MkdirAll(filepath.Join(dir, "..v1"), 0o750))
	r.create(spec)
	f := r.start()
	if s := r.awaitStatus(1, api.Working); len(s.Holds) != 1 || !strings.Contains(s.Holds[0].Message, `Secret "login" is missing`) {
		t.Fatalf("holds are %+v", s.Holds)
	}
	r.check(os.WriteFile(filepath.Join(dir, "..v1", "origins"), []byte(r.site), 0o600))
	r.check(os.WriteFile(filepath.Join(dir, "..v1", "token"), []byte("t"), 0o600))
	r.check(os.Symlink("..v1", filepath.Join(dir, "..data")))
	f.exitsCleanly()
	if s := r.status(); len(s.Holds) != 0 || s.Counts.Succeeded != 1 {
		t.Errorf("status is %+v", s)
	}
}
