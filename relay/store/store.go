// Package store keeps devices, invitations and conversations in one SQLite file.
// A call that returns without an error has reached the disk.
package store

import (
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	_ "modernc.org/sqlite" // The database/sql driver.
)

// migrations[n] takes the database from format n to n+1. A released entry never changes.
var migrations = []string{`
CREATE TABLE devices (
	id         TEXT PRIMARY KEY,
	key        BLOB NOT NULL UNIQUE,
	name       TEXT NOT NULL,
	role       TEXT NOT NULL,
	invited_by TEXT NOT NULL,
	paired_at  INTEGER NOT NULL,
	last_seen  INTEGER NOT NULL,
	notify     INTEGER NOT NULL DEFAULT 0,
	revoked    INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE TABLE invitations (
	id          TEXT PRIMARY KEY,
	secret_hash BLOB NOT NULL UNIQUE,
	role        TEXT NOT NULL,
	made_by     TEXT NOT NULL,
	expires_at  INTEGER NOT NULL,
	used_by     TEXT NOT NULL DEFAULT ''
) STRICT;
CREATE TABLE clock (
	routes_at INTEGER NOT NULL
) STRICT;
INSERT INTO clock VALUES (0);
CREATE TABLE conversations (
	id             TEXT PRIMARY KEY,
	title          TEXT NOT NULL,
	updated_at     INTEGER NOT NULL,
	creator        TEXT NOT NULL,
	owner          TEXT NOT NULL,
	workspace_id   TEXT NOT NULL,
	workspace_name TEXT NOT NULL
) STRICT;
CREATE TABLE events (
	conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
	seq          INTEGER NOT NULL,
	json         TEXT NOT NULL,
	PRIMARY KEY (conversation, seq)
) STRICT;
`, `
CREATE TABLE unseen_pairings (
	device TEXT NOT NULL REFERENCES devices ON DELETE CASCADE,
	paired TEXT NOT NULL REFERENCES devices ON DELETE CASCADE,
	PRIMARY KEY (device, paired)
) STRICT;
ALTER TABLE conversations ADD COLUMN waiting_call TEXT NOT NULL DEFAULT '';
`, `
ALTER TABLE conversations ADD COLUMN task TEXT NOT NULL DEFAULT '';
`}

var pragmas = []string{
	"busy_timeout(5000)", "foreign_keys(1)", "synchronous(FULL)", "secure_delete(1)",
	// A short journal is soon written over, and syncing that costs a tenth of syncing a file that grows.
	"wal_autocheckpoint(64)",
}

// ErrNotFound reports a device or conversation that does not exist.
var ErrNotFound = errors.New("not found")

// A Store is safe for concurrent use.
type Store struct {
	db   *sql.DB
	path string
}

// Open opens or creates the database. One of a newer format is refused untouched.
func Open(path string) (*Store, error) {
	db, err := openFile(path, pragmas)
	if err != nil {
		return nil, err
	}
	s := &Store{db, path}
	if err := s.migrate(); err != nil {
		db.Close()
		return nil, fmt.Errorf("cannot open %s: %w", path, err)
	}
	return s, nil
}

func openFile(path string, pragmas []string) (*sql.DB, error) {
	// SQLite would create the file readable by all, and gives its journal the same mode.
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	file.Close()
	return openSource(path, url.Values{"_pragma": pragmas})
}

func openSource(path string, options url.Values) (*sql.DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	source := url.URL{
		Scheme:   "file",
		Path:     "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: options.Encode(),
	}
	db, err := sql.Open("sqlite", source.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	return db, nil
}

func (s *Store) Close() error { return s.db.Close() }

func readFormat(db *sql.DB) (format int, err error) {
	if err = db.QueryRow("PRAGMA user_version").Scan(&format); format > len(migrations) {
		err = fmt.Errorf("a newer myai-relay wrote it (format %d; this one reads up to %d), so update myai-relay", format, len(migrations))
	} else if format < 0 {
		err = damage("its header names no format")
	}
	return format, err
}

func (s *Store) migrate() error {
	format, err := readFormat(s.db)
	if err != nil {
		return err
	}
	if _, err := s.db.Exec("PRAGMA journal_mode = WAL"); err != nil || format == len(migrations) {
		return err
	}
	return s.transact(func(tx *sql.Tx) error {
		_, err := tx.Exec(fmt.Sprintf("%s; PRAGMA user_version = %d", strings.Join(migrations[format:], ";"), len(migrations)))
		return err
	})
}

func (s *Store) transact(work func(*sql.Tx) error) error { return transact(s.db, work) }

func transact(db *sql.DB, work func(*sql.Tx) error) error {
	tx, err := db.Begin()
	if err != nil {
		return err
	}
	if err := work(tx); err != nil {
		_ = tx.Rollback() // SQLite has often rolled back already.
		return err
	}
	return tx.Commit()
}

// updateOne runs a statement that must change a row.
func (s *Store) updateOne(statement string, args ...any) error {
	result, err := s.db.Exec(statement, args...)
	if err != nil {
		return err
	}
	if changed, _ := result.RowsAffected(); changed == 0 {
		return ErrNotFound
	}
	return nil
}

type querier interface {
	Query(query string, args ...any) (*sql.Rows, error)
}

// queryAll returns a value for each row. fields says where a row's columns go.
func queryAll[T any](q querier, fields func(*T) []any, query string, args ...any) ([]T, error) {
	rows, err := q.Query(query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	values := []T{}
	for rows.Next() {
		var value T
		if err := rows.Scan(fields(&value)...); err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, rows.Err()
}

func queryOne[T any](q querier, fields func(*T) []any, query string, args ...any) (value T, err error) {
	values, err := queryAll(q, fields, query, args...)
	if err != nil {
		return value, err
	}
	if len(values) == 0 {
		return value, ErrNotFound
	}
	return values[0], nil
}

// column is the fields function of a query with one column.
func column[T any](value *T) []any { return []any{value} }
