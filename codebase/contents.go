package codebase

import (
	"context"
	"database/sql"
	"errors"
	"hash/crc32"
	"io/fs"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// contents holds a project's texts. Each is stored once, under the hash of the
// file that it came from, so a renamed or copied file is not sent again.
type contents struct {
	db         *sql.DB
	selectText *sql.Stmt
}

const contentsSchema = `
	CREATE TABLE IF NOT EXISTS files (path TEXT PRIMARY KEY, hash TEXT NOT NULL, size INTEGER NOT NULL) WITHOUT ROWID;
	CREATE INDEX IF NOT EXISTS files_by_hash ON files (hash);
	CREATE TABLE IF NOT EXISTS texts (hash TEXT PRIMARY KEY, size INTEGER NOT NULL, checksum INTEGER NOT NULL, text BLOB NOT NULL);
	CREATE TABLE IF NOT EXISTS embedded (hash TEXT PRIMARY KEY, path TEXT NOT NULL, model TEXT NOT NULL, width INTEGER NOT NULL, data BLOB NOT NULL);
	CREATE INDEX IF NOT EXISTS embedded_by_path ON embedded (path);
	DROP TABLE IF EXISTS vectors; -- An earlier cache, which nothing else would erase.`

func openContents(path string) (contents, error) {
	pragmas := url.Values{"_pragma": {
		"busy_timeout(10000)", "journal_mode(WAL)", "synchronous(NORMAL)", "secure_delete(ON)",
		// Hashes fall anywhere in their indexes, so each new file rewrites two pages. Pages keep
		// the small default size, and the cache (8 MiB) and the log (32 MiB) hold a batch's worth.
		"cache_size(-8192)", "wal_autocheckpoint(8192)",
	}}
	path, err := filepath.Abs(path)
	if err != nil {
		return contents{}, err
	}
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: pragmas.Encode() + "&_txlock=immediate"}
	db, err := sql.Open("sqlite", address.String())
	if err != nil {
		return contents{}, err
	}
	db.SetMaxIdleConns(maxBuilders + 1) // With fewer, indexing keeps opening new ones.
	c := contents{db: db}
	if _, err = db.Exec(contentsSchema); err == nil {
		c.selectText, err = db.Prepare(`SELECT text, checksum FROM texts WHERE hash = ?`)
	}
	if err != nil {
		return contents{}, errors.Join(err, db.Close())
	}
	return c, nil
}

func isDamage(err error) bool {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		code := failure.Code() & 0xff
		return code == sqlite3.SQLITE_CORRUPT || code == sqlite3.SQLITE_NOTADB
	}
	return errors.Is(err, errDamaged)
}

// files returns all of them, sorted by path.
func (c contents) files() ([]entry, error) {
	return c.selectFiles(`SELECT path, hash, size FROM files ORDER BY path`)
}

// file returns the zero entry for an unknown path.
func (c contents) file(path string) (entry, error) {
	files, err := c.selectFiles(`SELECT path, hash, size FROM files WHERE path = ?`, path)
	if len(files) == 0 {
		return entry{}, err
	}
	return files[0], err
}

// filesBetween returns those after one path and up to another, or to the end if that is empty.
func (c contents) filesBetween(after, through string) ([]entry, error) {
	if through == "" {
		return c.selectFiles(`SELECT path, hash, size FROM files WHERE path > ?`, after)
	}
	return c.selectFiles(`SELECT path, hash, size FROM files WHERE path > ? AND path <= ?`, after, through)
}

func (c contents) selectFiles(query string, args ...any) ([]entry, error) {
	rows, err := c.db.Query(query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var files []entry
	for rows.Next() {
		var file entry
		if err := rows.Scan(&file.Path, &file.Version, &file.Size); err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, rows.Err()
}

func (c contents) totals() (files int, bytes int64, err error) {
	err = c.db.QueryRow(`SELECT count(*), coalesce(sum(size), 0) FROM files`).Scan(&files, &bytes)
	return files, bytes, err
}

// text returns fs.ErrNotExist once the file has been replaced or removed.
func (c contents) text(file entry) (string, error) {
	if file.Size == 0 {
		return "", nil
	}
	var text []byte
	var checksum uint32
	err := c.selectText.QueryRow(file.Version).Scan(&text, &checksum)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return "", fs.ErrNotExist
	case err != nil:
		return "", err
	case crc32.ChecksumIEEE(text) != checksum:
		return "", errDamaged
	}
	return string(text), nil
}

// vectors returns, by the hashes of their chunks, those that were saved for a file's content under
// any name, and for the last version at its path. saved says that there are some for this very file.
func (c contents) vectors(file entry, model string) (vectors map[term]vector, saved bool, err error) {
	rows, err := c.db.Query(`SELECT hash = ?1 AND path = ?2, width, data FROM embedded WHERE (hash = ?1 OR path = ?2) AND model = ?3`,
		file.Version, file.Path, model)
	if err != nil {
		return nil, false, err
	}
	defer rows.Close()
	vectors = map[term]vector{}
	for rows.Next() {
		var own bool
		var width int
		var data []byte
		if err := rows.Scan(&own, &width, &data); err != nil {
			return nil, false, err
		}
		if width < vectorKeyBytes || len(data)%width != 0 {
			continue
		}
		saved = saved || own
		for v := range slices.Chunk(vector(data), width) {
			vectors[v.key()] = v
		}
	}
	return vectors, saved, rows.Err()
}

// saveVectors replaces those of the file's earlier versions. It saves none for a file that was removed while they were made.
func (c contents) saveVectors(file entry, model string, vectors []vector) error {
	_, err := c.db.Exec(`
		DELETE FROM embedded WHERE path = ?2 AND NOT EXISTS (SELECT 1 FROM files WHERE files.hash = embedded.hash);
		INSERT OR REPLACE INTO embedded SELECT ?1, path, ?3, ?4, ?5 FROM files WHERE path = ?2`,
		file.Version, file.Path, model, len(vectors[0]), []byte(slices.Concat(vectors...)))
	return err
}

// settle deletes the texts and vectors that no file has, syncs the database, and empties the log that may still hold them.
func (c contents) settle() error {
	_, err := c.db.Exec(`
		DELETE FROM texts WHERE hash NOT IN (SELECT hash FROM files);
		DELETE FROM embedded WHERE hash NOT IN (SELECT hash FROM files) AND path NOT IN (SELECT path FROM files);
		PRAGMA wal_checkpoint(TRUNCATE)`)
	return err
}

// A change is one transaction on the contents.
type change struct {
	tx *sql.Tx
	// These are prepared once, since parsing them costs more than running them.
	selectHash, deleteFile, insertFile, selectSize, insertText, deleteText *sql.Stmt
	// files says what became of each path. A removed one has the zero entry.
	files map[string]entry
	// added is how many more files there are.
	added int
	// released holds the hashes that a file no longer has.
	released []string
}

func (c contents) begin(ctx context.Context) (*change, error) {
	tx, err := c.db.BeginTx(ctx, nil)
	if err != nil {
		return nil, err
	}
	prepare := func(query string) (statement *sql.Stmt) {
		if err == nil {
			statement, err = tx.Prepare(query)
		}
		return statement
	}
	begun := &change{
		tx:         tx,
		selectHash: prepare(`SELECT hash FROM files WHERE path = ?`),
		deleteFile: prepare(`DELETE FROM files WHERE path = ?`),
		insertFile: prepare(`INSERT INTO files VALUES (?, ?, ?)`),
		selectSize: prepare(`SELECT size FROM texts WHERE hash = ?`),
		insertText: prepare(`INSERT OR IGNORE INTO texts VALUES (?, ?, ?, ?)`),
		deleteText: prepare(`DELETE FROM texts WHERE hash = ?1 AND NOT EXISTS (SELECT 1 FROM files WHERE hash = ?1)`),
		files:      map[string]entry{},
	}
	if err != nil {
		return nil, errors.Join(err, tx.Rollback())
	}
	return begun, nil
}

func (c *change) remove(path string) error {
	var hash string
	err := c.selectHash.QueryRow(path).Scan(&hash)
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	} else if err != nil {
		return err
	}
	_, err = c.deleteFile.Exec(path)
	c.files[path] = entry{}
	c.added--
	c.released = append(c.released, hash)
	return err
}

func (c *change) removeAll(paths []string) error {
	for _, path := range paths {
		if err := c.remove(path); err != nil {
			return err
		}
	}
	return nil
}

func (c *change) set(file entry) error {
	if err := c.remove(file.Path); err != nil {
		return err
	}
	c.files[file.Path] = file
	c.added++
	_, err := c.insertFile.Exec(file.Path, file.Version, file.Size)
	return err
}

func (c *change) put(file File) error {
	if text := []byte(file.Text); len(text) > 0 {
		_, err := c.insertText.Exec(file.Hash, len(text), crc32.ChecksumIEEE(text), text)
		if err != nil {
			return err
		}
	}
	return c.set(entry{file.Path, file.Hash, int64(len(file.Text))})
}

// link gives a file a text that is already stored. It reports false if there is none, or the file is to have none.
func (c *change) link(file File) (bool, error) {
	var size int64
	err := c.selectSize.QueryRow(file.Hash).Scan(&size)
	if errors.Is(err, sql.ErrNoRows) || err == nil && isExcluded(file.Path) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	return true, c.set(entry{file.Path, file.Hash, size})
}

// dropReleasedTexts deletes the texts that this change left without a file.
func (c *change) dropReleasedTexts() error {
	for _, hash := range c.released {
		if _, err := c.deleteText.Exec(hash); err != nil {
			return err
		}
	}
	return nil
}
