//go:build unix

package main

import (
	"errors"
	"os"
)

// makePrivate closes a folder to other users. A FAT disk, for one, takes the request and ignores it.
func makePrivate(folder string) error {
	if err := os.Chmod(folder, 0o700); err != nil {
		return err
	}
	info, err := os.Stat(folder)
	if err == nil && info.Mode().Perm()&0o077 != 0 {
		return errors.New("it ignores permissions")
	}
	return err
}
