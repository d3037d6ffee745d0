package store

import (
	"errors"
	"slices"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"myai-relay/relay/disk"
)

// IsDiskFailure reports whether a database or a file could not be read or written, as on a full disk.
func IsDiskFailure(err error) bool {
	return disk.IsFull(err) || hasCode(err, codes.SQLITE_FULL, codes.SQLITE_IOERR, codes.SQLITE_CANTOPEN, codes.SQLITE_READONLY)
}

// damage is a fault that a check found, where SQLite itself raised no error.
type damage string

func (d damage) Error() string { return string(d) }

// IsDamaged reports whether a database's file is not what SQLite wrote.
func IsDamaged(err error) bool {
	_, found := errors.AsType[damage](err)
	return found || hasCode(err, codes.SQLITE_CORRUPT, codes.SQLITE_NOTADB)
}

func hasCode(err error, primary ...int) bool {
	failed, ok := errors.AsType[*sqlite.Error](err)
	return ok && slices.Contains(primary, failed.Code()&0xff) // The higher bits give detail.
}
