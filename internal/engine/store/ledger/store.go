package ledger

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/gofrs/flock"

	"crawloperator.dev/operator/internal/engine/store/durable"
)

// FormatVersion is the version of everything in a run's folder.
const FormatVersion = 1

// The errors of opening a ledger.
var (
	ErrLocked      = errors.New("another process has the ledger open")
	ErrNewerFormat = errors.New("the ledger was written by a newer release")
)

// Store is a run's database, which one process has open at a time.
type Store struct {
	db   *pebble.DB
	lock *flock.Flock
}

// OpenStore opens an existing ledger for reading. If there is none the error is fs.ErrNotExist.
func OpenStore(dir string) (*Store, error) {
	if err := checkFormat(dir); err != nil {
		return nil, err
	}
	return openStore(dir, &pebble.Options{ReadOnly: true})
}

// createStore opens a ledger for writing. The file with the version appears only once the database exists, so a
// folder with that file and no database is known to be damaged.
func createStore(dir string, memory int64) (*Store, error) {
	err := checkFormat(dir)
	isNew := errors.Is(err, fs.ErrNotExist)
	if isNew {
		err = os.MkdirAll(dir, 0o750)
	}
	if err != nil {
		return nil, err
	}
	options := &pebble.Options{
		ErrorIfNotExists: !isNew,
		// A later Pebble must not upgrade the files unasked.
		FormatMajorVersion:          pebble.FormatTableFormatV6,
		CacheSize:                   memory * 5 / 8,
		MemTableSize:                uint64(memory / 8),
		MemTableStopWritesThreshold: 3,
		L0StopWritesThreshold:       24,
		MaxOpenFiles:                256,
	}
	options.Levels[0].FilterPolicy = bloom.FilterPolicy(10)
	s, err := openStore(dir, options)
	if err != nil || !isNew {
		return s, err
	}
	if err := writeFormat(dir); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func openStore(dir string, options *pebble.Options) (*Store, error) {
	lock := flock.New(filepath.Join(dir, "lock"))
	if locked, err := lock.TryLock(); err != nil {
		return nil, fmt.Errorf("lock the ledger: %w", err)
	} else if !locked {
		return nil, fmt.Errorf("%s: %w", dir, ErrLocked)
	}
	options.Logger = storeLogger{}
	db, err := pebble.Open(filepath.Join(dir, "ledger"), options)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open the ledger: %w", err), lock.Close())
	}
	return &Store{db: db, lock: lock}, nil
}

// Close releases the ledger. All its views must be closed first.
func (s *Store) Close() error { return errors.Join(s.db.Close(), s.lock.Close()) }

func checkFormat(dir string) error {
	text, err := os.ReadFile(filepath.Join(dir, "format"))
	if err != nil {
		return fmt.Errorf("no ledger in %s: %w", dir, err)
	}
	version, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil {
		return fmt.Errorf("the ledger's format file in %s is damaged: %w", dir, err)
	}
	if version > FormatVersion {
		return fmt.Errorf("%w: %s has format %d and this release reads up to %d; upgrade to open it",
			ErrNewerFormat, dir, version, FormatVersion)
	}
	return nil
}

func writeFormat(dir string) error {
	if err := durable.WriteFile(filepath.Join(dir, "format"), fmt.Appendln(nil, FormatVersion), 0o644); err != nil {
		return err
	}
	return durable.SyncDir(filepath.Dir(dir))
}

// storeLogger drops Pebble's notes on its routine work.
type storeLogger struct{}

func (storeLogger) Infof(string, ...any) {}

func (storeLogger) Errorf(format string, args ...any) {
	slog.Error("ledger", "error", fmt.Sprintf(format, args...))
}

func (storeLogger) Fatalf(format string, args ...any) {
	panic("the ledger cannot go on: " + fmt.Sprintf(format, args...))
}
