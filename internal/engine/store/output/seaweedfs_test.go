package output

import (
	"context"
	"os"
	"strings"
	"testing"

	"crawloperator.dev/operator/test/daemon"
)

func TestRealS3Server(t *testing.T) {
	endpoint, dir := "http://"+daemon.StartSeaweedFS(t, testKeyID, testSecret).Address, t.TempDir()
	large := numbered(0, 70_000)
	end := sealed(t, dir, Position{}, large, "last\n")
	if size := must(os.Stat(Records.path(dir, 0))).Size(); size <= 16<<20 {
		t.Fatalf("a segment of %d bytes goes up in one part", size)
	}
	wantError(t, openDestination(t, endpoint, "wrong-secret").Upload(t.Context(), dir, Records, end), "Auth/AccessDenied")

	d := openDestination(t, endpoint, testSecret)
	for range 2 {
		must(d.Complete(t.Context(), dir, completion(end, "dead\n")))
	}
	checkManifest(t, d, 1, large+"last\n", "dead\n")

	var first string
	var resume Cursor
	err := Read(t.Context(), dir, Records, "", end, d, func(chunk []byte, next Cursor) error {
		first, resume = string(chunk), next
		return context.Canceled
	})
	wantError(t, err, "canceled")
	if got := first + must(readAll(t, dir, resume, end, d)); got != large+"last\n" {
		t.Errorf("read back %d lines", strings.Count(got, "\n"))
	}
	_, err = d.bucket.Read(t.Context(), "absent")
	wantError(t, err, "Permanent/NotFound")
}
