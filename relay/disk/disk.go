// Package disk measures the room that files take, and the room that is left.
package disk

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
)

// Size adds up a file, or the files under a folder. What is missing or cannot be read counts for nothing.
func Size(path string) (bytes int64) {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return 0
	}
	_ = filepath.WalkDir(target, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if info, err := entry.Info(); err == nil {
				bytes += info.Size()
			}
		}
		return nil
	})
	return bytes
}

// IsFull reports whether a write failed for want of room.
func IsFull(err error) bool {
	return slices.ContainsFunc(fullErrors, func(full error) bool { return errors.Is(err, full) })
}
