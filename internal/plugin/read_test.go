package plugin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/plugin/view"
	"crawloperator.dev/operator/test/expect"
)

func startSite(t *testing.T) string {
	server := httptest.NewServer(&site{hits: map[string]int{}})
	t.Cleanup(server.Close)
	return server.URL
}

func writeManifest(t *testing.T, format string, args ...any) string {
	file := filepath.Join(t.TempDir(), "manifest.yaml")
	expect.OK(t, os.WriteFile(file, fmt.Appendf(nil, format, args...), 0o600))
	return file
}

func writeJob(t *testing.T, spec string) string {
	return writeManifest(t, "apiVersion: %s\nkind: CrawlJob\nmetadata: {name: shop}\nspec: {allowedNetworks: [127.0.0.0/8], %s}", api.GroupVersion, spec)
}

// expectOutput runs a command line, and checks its exit code and that it prints each of want once.
func expectOutput(t *testing.T, args []string, wantCode int, want ...string) {
	t.Helper()
	code, stdout, stderr := crawl(t.Context(), args...)
	for _, words := range want {
		if code != wantCode || strings.Count(stdout+stderr, words) != 1 {
			t.Errorf("%s: exit code %d, want %d with %q once in:\n%s%s", args, code, wantCode, words, stdout, stderr)
		}
	}
}

func TestExplainShowsADeadLetterBesideAGET(t *testing.T) {
	dir, address := t.TempDir(), startSite(t)+"/refused-once"
	list := writeManifest(t, `apiVersion: v1
kind: ConfigMap
metadata: {name: list}
data:
  list.jsonl: |
    {"url":%q,"method":"POST","body":"order"}
    {"url":%[1]q}`, address)
	job := writeJob(t, "sources: [{configMap: {name: list, key: list.jsonl}}], politeness: {concurrencyPerHost: 1}")
	expectOutput(t, []string{"run", "-f", job, "-f", list, "--dir", dir}, 1, "1 succeeded, 1 dead-lettered")
	expectOutput(t, []string{"explain", "--dir", dir, address}, 0, "Succeeded", "POST "+address, "DeadLettered")
}

func TestCSVHeedsAnInterruptAndLeavesNoFile(t *testing.T) {
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	var table strings.Builder
	err := printCSV(ctx, &table, func(w io.Writer) (int, error) {
		if files, _ := os.ReadDir(temp); len(files) > 0 && runtime.GOOS != "windows" {
			t.Errorf("a kill would leave %s", files[0].Name())
		}
		defer interrupt()
		return io.WriteString(w, `{"url":"http://shop.example/"}`+"\n")
	})
	if !errors.Is(err, context.Canceled) || table.Len() > 0 {
		t.Errorf("got %q, %v", table.String(), err)
	}
}

func TestAWatchEndsWhenItsReaderHasGone(t *testing.T) {
	r, w, err := os.Pipe()
	expect.OK(t, err)
	defer w.Close()
	expect.OK(t, r.Close())
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	job := &api.CrawlJob{Status: api.CrawlJobStatus{Phase: api.PhaseRunning}}
	a := &app{Streams: Streams{Out: w}}
	if err := a.watch(ctx, job, func(context.Context) (*api.CrawlJob, error) { return job, nil }, "", view.NewDisplay(a.Out, "shop")); !closedPipe(err) {
		t.Errorf("got %v, want a closed pipe", err)
	}
}
