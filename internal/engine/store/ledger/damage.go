package ledger

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/engine/store/output"
)

// ErrDamaged means that a ledger has lost some of what was committed to it.
var ErrDamaged = errors.New("the run's ledger is damaged")

// DamageError is ErrDamaged, with what can still be told of the run's results.
type DamageError struct {
	dir string
	// Cause says what is wrong with the ledger.
	Cause string
	// Ends is how far the results can be read. Delivery is nil unless the ledger still names their bucket.
	Ends     output.Ends
	Delivery *v1alpha1.CrawlShardSpec
}

func (e *DamageError) Error() string {
	return fmt.Sprintf("%v: %s. Nothing was deleted, and the records can still be read, but the run cannot go on without "+
		"repeating requests. Restore %s whole from a copy, or start a new run", ErrDamaged, e.Cause, e.dir)
}

func (e *DamageError) Unwrap() error { return ErrDamaged }

// lastCommit is kept in a file beside the store, and written after each commit. It may be behind the store, so it
// needs no sync, but it is never ahead of a store that is whole.
type lastCommit struct {
	Number int64 `json:"commit"`
	output.Ends
}

const (
	lastCommitFile = "last-commit"
	// The file has a fixed size and is overwritten in place, which takes one write and no room on a full disk.
	lastCommitSize = 256
)

func writeLastCommit(dir string, c lastCommit) error {
	text, err := json.Marshal(c)
	if err != nil {
		return err
	}
	f, err := os.OpenFile(filepath.Join(dir, lastCommitFile), os.O_WRONLY|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(f, "%-*s\n", lastCommitSize-1, text)
	return errors.Join(err, f.Close())
}

// readLastCommit returns nil if there is no such file, or a loss of power has left it unwritten.
func readLastCommit(dir string) (*lastCommit, error) {
	text, err := os.ReadFile(filepath.Join(dir, lastCommitFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var c lastCommit
	if err != nil || json.Unmarshal(text, &c) != nil {
		return nil, err
	}
	return &c, nil
}

// checkWhole returns a DamageError if the folder proves that more was committed than its ledger's checkpoint knows.
func checkWhole(dir string, checkpoint *Checkpoint) error {
	last, lastErr := readLastCommit(dir)
	found, foundErr := output.FindEnds(dir)
	logs, logsErr := writeAheadLogs(dir)
	if err := errors.Join(lastErr, foundErr, logsErr); err != nil {
		return err
	}
	hasLog := slices.ContainsFunc(logs, func(name string) bool {
		file, err := os.Stat(name)
		return err == nil && file.Size() > 0
	})
	switch {
	case last != nil && last.Number > checkpoint.Commits:
	case checkpoint.Process == nil && found.Past(checkpoint.Ends):
		// Only a process that died leaves results that were not committed.
	case last == nil && !hasLog && (checkpoint.Process != nil || checkpoint.Report.LedgerID == "" && len(logs) == 0):
		// A run that was not stopped cleanly, or is of format 1, has its latest commits in the write-ahead log.
	default:
		return nil
	}
	return damaged(dir, checkpoint, "it lacks its latest commits, as it does when its *.log files are deleted or emptied")
}

func damaged(dir string, checkpoint *Checkpoint, cause string) error {
	last, lastErr := readLastCommit(dir)
	found, foundErr := output.FindEnds(dir)
	if err := errors.Join(lastErr, foundErr); err != nil {
		return err
	}
	if last != nil {
		found = last.Ends
	}
	return &DamageError{dir: dir, Cause: cause, Ends: found, Delivery: checkpoint.Delivery.Plan}
}
