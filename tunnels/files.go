package tunnels

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/natefinch/atomic"
)

// writeWhole has write fill a file, which takes its name and mode only if all went well.
// atomic.WriteFile cannot set a mode first, so a crash could leave a program that does not run.
func writeWhole(path string, mode fs.FileMode, write func(*os.File) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	partial := path + ".partial"
	file, err := os.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer os.Remove(partial)
	if err := errors.Join(write(file), file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Chmod(partial, mode); err != nil {
		return err
	}
	return atomic.ReplaceFile(partial, path)
}

func withoutBOM(text []byte) []byte {
	return bytes.TrimPrefix(text, []byte("\uFEFF"))
}
