package store

import (
	"errors"
	"slices"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

// IsDiskFailure reports whether a database could not be read or written, as on a full disk.
func IsDiskFailure(err error) bool {
	return hasCode(err, codes.SQLITE_FULL, codes.SQLITE_IOERR, codes.SQLITE_CANTOPEN, codes.SQLITE_READONLY)
}

// IsDamaged reports whether a database's file is not what SQLite wrote.
func IsDamaged(err error) bool { return hasCode(err, codes.SQLITE_CORRUPT, codes.SQLITE_NOTADB) }

func hasCode(err error, primary ...int) bool {
	failed, ok := errors.AsType[*sqlite.Error](err)
	return ok && slices.Contains(primary, failed.Code()&0xff) // The higher bits give detail.
}
