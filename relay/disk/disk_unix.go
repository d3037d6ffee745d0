//go:build unix

package disk

import "golang.org/x/sys/unix"

var fullErrors = []error{unix.ENOSPC, unix.EDQUOT, unix.EFBIG}

// Free returns the bytes that can still be written on the disk of a folder.
func Free(folder string) (int64, error) {
	var stats unix.Statfs_t
	err := unix.Statfs(folder, &stats)
	return int64(stats.Bavail) * int64(stats.Bsize), err //nolint:unconvert // The types differ between systems.
}
