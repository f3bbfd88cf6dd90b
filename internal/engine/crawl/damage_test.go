package crawl_test

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"crawloperator.dev/operator/internal/engine/readout"
	"crawloperator.dev/operator/internal/engine/store/ledger"
	"crawloperator.dev/operator/internal/engine/store/output"
	"crawloperator.dev/operator/test/expect"
	"crawloperator.dev/operator/test/site"
)

const orders = 200

func finishOrders(t *testing.T) (*job, *site.Site) {
	s := site.InMemory()
	j := newJob(t, "request: {method: POST, body: one}", "", numbered(s.URL("/order/"), orders)...).on(s).start()
	j.finish()
	return j, s
}

// each calls harm for the files of the job's folder that match a pattern, of which there must be some.
func (j *job) each(pattern string, harm func(name string) error) {
	j.t.Helper()
	names, _ := filepath.Glob(filepath.Join(j.dir, pattern))
	if len(names) == 0 {
		j.t.Fatalf("no file is called %s", pattern)
	}
	for _, name := range names {
		j.must(harm(name))
	}
}

func empty(name string) error { return os.Truncate(name, 0) }

func TestCleanStopLeavesNothingInTheLogFiles(t *testing.T) {
	t.Parallel()
	inBubble(t, func(t *testing.T) {
		j, s := finishOrders(t)
		j.stop()
		j.each("ledger/*.log", os.Remove)
		j.start().finish()
		j.wantRecords(numbered(s.URL("/order/"), orders)...)
		expect.Equal(t, "requests", len(s.Requests("", "/order/*")), orders)
	})
}

func TestLedgerBehindItsFolderIsDamage(t *testing.T) {
	t.Parallel()
	for name, harm := range map[string]func(j *job){
		"logs deleted": func(j *job) { j.each("ledger/*.log", os.Remove) },
		"logs emptied": func(j *job) { j.each("ledger/*.log", empty) },
		"logs and last-commit deleted": func(j *job) {
			j.each("ledger/*.log", os.Remove)
			j.each("last-commit", os.Remove)
		},
		"manifest deleted": func(j *job) { j.each("ledger/MANIFEST-*", os.Remove) },
		"ledger deleted":   func(j *job) { j.each("ledger", os.RemoveAll) },
		"all but the records deleted": func(j *job) {
			j.each("[fl]*", os.RemoveAll)
			j.must(os.WriteFile(filepath.Join(j.dir, "lock"), nil, 0o600))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			inBubble(t, func(t *testing.T) {
				j, _ := finishOrders(t)
				j.kill()
				harm(j)
				j.wantDamage(orders)
			})
		})
	}
}

func TestOlderCopyOfTheLedgerIsDamage(t *testing.T) {
	t.Parallel()
	inBubble(t, func(t *testing.T) {
		j, s := finishOrders(t)
		j.stop()
		older := contents(t, filepath.Join(j.dir, "ledger"))
		// A failed POST leaves no record, so only the count of commits shows what the copy lacks.
		s.Add(serve("/refused", site.Reply{Status: 500}))
		j.setList(s.URL("/refused"))
		j.start().finish()
		j.stop()
		j.each("ledger", os.RemoveAll)
		j.must(os.CopyFS(filepath.Join(j.dir, "ledger"), older))
		j.wantDamage(orders)
	})
}

func TestFormat1WithoutItsLogFilesIsDamage(t *testing.T) {
	t.Parallel()
	j := newJob(t, "", "", "http://shop.example/").on(site.InMemory())
	j.must(os.CopyFS(j.dir, os.DirFS("testdata/format-1-links")))
	j.must(os.WriteFile(filepath.Join(j.dir, "lock"), nil, 0o600))
	j.each("ledger/*.log", os.Remove)
	j.wantDamage(7)
}

// wantDamage checks that the run refuses to go on, changes no file, and still gives its records.
func (j *job) wantDamage(records int) {
	j.t.Helper()
	before := contents(j.t, j.dir)
	if _, err := j.open(); !errors.Is(err, ledger.ErrDamaged) {
		j.t.Fatalf("opening it gives %v", err)
	}
	run, err := readout.Open(j.dir, nil)
	j.must(err)
	if _, err := run.Progress(); !errors.Is(err, ledger.ErrDamaged) {
		j.t.Errorf("its progress gives %v", err)
	}
	read := 0
	j.must(run.Results(j.t.Context(), nil, output.Records, "", func(chunk []byte, _ output.Cursor) error {
		read += bytes.Count(chunk, []byte("\n"))
		return nil
	}))
	j.must(run.Close())
	expect.Equal(j.t, "records", read, records)
	if diff := cmp.Diff(before, contents(j.t, j.dir)); diff != "" {
		j.t.Errorf("the folder has changed:\n%s", diff)
	}
}

func contents(t testing.TB, dir string) fstest.MapFS {
	files := fstest.MapFS{}
	expect.OK(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			files[name] = &fstest.MapFile{Mode: 0o600}
			files[name].Data, err = os.ReadFile(filepath.Join(dir, name))
		}
		return err
	}))
	return files
}

// A dangling link stands in for a disk that has no room for the file.
func TestFailedFirstLastCommitIsNoDamage(t *testing.T) {
	j := newJob(t, "", "", "http://shop.example/").on(site.InMemory())
	j.must(os.CopyFS(j.dir, os.DirFS("testdata/format-1-links")))
	file := filepath.Join(j.dir, "last-commit")
	j.must(os.Symlink("missing/file", file))
	if _, err := j.open(); err == nil {
		t.Fatal("the write did not fail")
	}
	j.must(os.Remove(file))
	c, err := j.open()
	j.must(err)
	j.must(c.Close())
}

func TestLastCommitAloneProvesDamage(t *testing.T) {
	t.Parallel()
	inBubble(t, func(t *testing.T) {
		s := site.InMemory(serve("/order/*", site.Reply{Status: 500}))
		j := newJob(t, "request: {method: POST, body: one}", "", s.URL("/order/1")).on(s).start()
		j.finish()
		j.stop()
		j.each("ledger", os.RemoveAll)
		j.each("format", os.Remove)
		j.wantDamage(0)
	})
}
