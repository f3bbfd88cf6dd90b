package ledger

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"crawloperator.dev/operator/internal/engine/store/durable"
	"crawloperator.dev/operator/internal/engine/store/output"
)

// FormatVersion is the version of everything in a run's folder. Version 2 only adds to version 1, but a release that
// knows only that one would lose the deferred records.
const FormatVersion = 2

// ErrNewerFormat is the error of opening a ledger of a later version.
var ErrNewerFormat = errors.New("the ledger was written by a newer release")

// readFormat returns fs.ErrNotExist only for a folder that holds no run. One that has commits or results but has lost
// the version is read as the first, which every later one extends.
func readFormat(dir string) (int, error) {
	text, err := os.ReadFile(filepath.Join(dir, "format"))
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(text) == 0 {
		_, noCommits := os.Stat(filepath.Join(dir, lastCommitFile))
		if found, err := output.FindEnds(dir); err != nil || found != (output.Ends{}) || noCommits == nil {
			return 1, err
		}
	}
	if err != nil {
		return 0, fmt.Errorf("no ledger in %s: %w", dir, err)
	}
	version, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil {
		return 0, fmt.Errorf("%s should hold a version number, but has %.20q; restore it from a copy", filepath.Join(dir, "format"), text)
	}
	if version > FormatVersion {
		return 0, fmt.Errorf("%w: %s has format %d and this release reads up to %d; upgrade to open it",
			ErrNewerFormat, dir, version, FormatVersion)
	}
	return version, nil
}

func writeFormat(dir string) error {
	if err := durable.WriteFile(filepath.Join(dir, "format"), fmt.Appendln(nil, FormatVersion), 0o644); err != nil {
		return err
	}
	return durable.SyncDir(filepath.Dir(dir))
}

const storeFolder = "ledger"

// writeAheadLogs returns the paths of the store's *.log files.
func writeAheadLogs(dir string) ([]string, error) {
	files, err := os.ReadDir(filepath.Join(dir, storeFolder))
	var logs []string
	for _, f := range files {
		if strings.HasSuffix(f.Name(), ".log") {
			logs = append(logs, filepath.Join(dir, storeFolder, f.Name()))
		}
	}
	return logs, err
}
