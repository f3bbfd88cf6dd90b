// Package durable writes files so that they outlast a loss of power.
package durable

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// TempSuffix ends the name of the file that a kill during WriteFile may leave behind.
const TempSuffix = ".tmp"

// WriteFile replaces a file in one step, and has it on disk when it returns.
func WriteFile(name string, data []byte, mode fs.FileMode) error {
	f, err := os.OpenFile(name+TempSuffix, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	if err := os.Rename(f.Name(), name); err != nil {
		return err
	}
	return SyncDir(filepath.Dir(name))
}

// SyncDir makes the creation or renaming of a file durable.
func SyncDir(dir string) error {
	if runtime.GOOS == "windows" {
		return nil // A folder cannot be flushed there.
	}
	d, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(d.Sync(), d.Close())
}
