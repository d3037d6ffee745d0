package store

import (
	"crypto/rand"
	"io"
	"os"
	"path/filepath"

	"myai-relay/relay/disk"
)

const (
	// ReserveSuffix, after the database's name, names a file that only holds room on the disk.
	// Opening the database and deleting from it both need room, which a full disk would deny them.
	ReserveSuffix = "-reserve"
	reserveBytes  = 4 << 20
)

// KeepReserve makes the reserve again if it was spent, once the disk has room to spare.
func (s *Store) KeepReserve() {
	path := s.path + ReserveSuffix
	if info, err := os.Stat(path); err == nil && info.Size() == reserveBytes {
		return
	}
	if free, err := disk.Free(filepath.Dir(path)); err != nil || free < 2*reserveBytes {
		return
	}
	// Some file systems would store zeros in no room at all.
	if file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600); err == nil {
		_, _ = io.CopyN(file, rand.Reader, reserveBytes) // The next call tries again.
		file.Close()
	}
}

// WithReserve runs work. If the disk is full, it spends the reserve of the database at path, and runs work again.
func WithReserve(path string, work func() error) error {
	err := work()
	if IsDiskFailure(err) && os.Remove(path+ReserveSuffix) == nil {
		return work()
	}
	return err
}
