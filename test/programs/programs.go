// Package programs gives tests the manager, the fetcher and the plugin, exactly as "make build" makes them. It is for
// tests in a folder beside this one.
package programs

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/lockedfile"

	"crawloperator.dev/operator/test/expect"
)

const root = "../.."

// Build returns a folder that holds the current programs. That is the repository's bin if it can be written to, so
// that test packages share the programs, and none is linked again until its code changes.
func Build(t *testing.T) string {
	t.Helper()
	DependOnSources(t)
	dir, err := filepath.Abs(filepath.Join(root, "bin"))
	expect.OK(t, err)
	if unlock, err := lock(dir); err == nil {
		defer unlock()
	} else {
		dir = t.TempDir()
	}
	if out, err := exec.CommandContext(t.Context(), "make", "-C", root, "build", "BIN="+dir).CombinedOutput(); err != nil {
		t.Fatalf("make build: %v\n%s", err, out)
	}
	return dir
}

// lock waits for any other test package that is building into dir.
func lock(dir string) (unlock func(), err error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	return lockedfile.MutexAt(filepath.Join(dir, ".lock")).Lock()
}

// DependOnSources makes go test run the test again after any change to the programs' code. By itself, go test
// notices only the packages that a test imports and the files that it opens.
func DependOnSources(t *testing.T) {
	t.Helper()
	for _, name := range []string{"api", "cmd", "config", "internal", "go.mod", "Makefile"} {
		expect.OK(t, filepath.WalkDir(filepath.Join(root, name), func(_ string, _ fs.DirEntry, err error) error { return err }))
	}
}
