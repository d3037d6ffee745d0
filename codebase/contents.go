package codebase

import (
	"database/sql"
	"errors"
	"hash/crc32"
	"io/fs"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// contents holds a project's texts. Each is stored once, under the hash of the
// file that it came from, so a renamed or copied file is not sent again.
type contents struct {
	db         *sql.DB
	selectText *sql.Stmt

	// Texts are found by their hashes in memory. An index of hashes on disk would have each new file rewrite
	// a page of its own, and so write far more than the files hold.
	mu     sync.RWMutex
	byHash map[string]storedText
	// lastText is the highest ID so far. No ID is used twice, so a reader never gets another file's text.
	lastText int64
}

type storedText struct {
	id, size int64
	// files is how many have this text.
	files int
}

// contentsMigrations lead from each user_version to the next. Contents are no mere cache: they hold
// the long attachments of conversations.
var contentsMigrations = []string{`
	CREATE TABLE IF NOT EXISTS files (path TEXT PRIMARY KEY, hash TEXT NOT NULL, size INTEGER NOT NULL) WITHOUT ROWID;
	CREATE TABLE IF NOT EXISTS texts (hash TEXT PRIMARY KEY, checksum INTEGER NOT NULL, text BLOB NOT NULL);
	CREATE TABLE IF NOT EXISTS embedded (hash TEXT PRIMARY KEY, path TEXT NOT NULL, model TEXT NOT NULL, width INTEGER NOT NULL, data BLOB NOT NULL);
	CREATE INDEX IF NOT EXISTS embedded_by_path ON embedded (path);
	DROP TABLE IF EXISTS vectors;
	DROP INDEX IF EXISTS files_by_hash;
	ALTER TABLE files ADD COLUMN text INTEGER NOT NULL DEFAULT 0;
	UPDATE files SET text = coalesce((SELECT rowid FROM texts WHERE texts.hash = files.hash), 0) WHERE size > 0;
	CREATE TABLE numbered (id INTEGER PRIMARY KEY, checksum INTEGER NOT NULL, text BLOB NOT NULL);
	INSERT INTO numbered SELECT rowid, checksum, text FROM texts;
	DROP TABLE texts;
	ALTER TABLE numbered RENAME TO texts;
	PRAGMA user_version = 1`,
}

func openContents(path string) (*contents, error) {
	pragmas := url.Values{"_pragma": {
		"busy_timeout(10000)", "journal_mode(WAL)", "synchronous(NORMAL)", "secure_delete(ON)",
	}}
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: pragmas.Encode() + "&_txlock=immediate"}
	db, err := sql.Open("sqlite", address.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxIdleConns(maxBuilders + 1) // With fewer, indexing keeps opening new ones.
	c := &contents{db: db, byHash: map[string]storedText{}}
	if err = c.migrate(); err == nil {
		err = c.loadHashes()
	}
	if err == nil {
		c.selectText, err = db.Prepare(`SELECT text, checksum FROM texts WHERE id = ?`)
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return c, nil
}

func (c *contents) migrate() error {
	var version uint
	if err := c.db.QueryRow(`PRAGMA user_version`).Scan(&version); err != nil {
		return err
	}
	for ; version < uint(len(contentsMigrations)); version++ {
		// After a failure the caller closes the database, which rolls this back.
		if _, err := c.db.Exec("BEGIN IMMEDIATE;" + contentsMigrations[version] + ";COMMIT"); err != nil {
			return err
		}
	}
	return nil
}

func (c *contents) loadHashes() error {
	if err := c.db.QueryRow(`SELECT coalesce(max(id), 0) FROM texts`).Scan(&c.lastText); err != nil {
		return err
	}
	rows, err := c.db.Query(`SELECT hash, text, size FROM files WHERE text > 0`)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var hash string
		var text storedText
		if err := rows.Scan(&hash, &text.id, &text.size); err != nil {
			return err
		}
		text.files = c.byHash[hash].files + 1
		c.byHash[hash] = text
	}
	return rows.Err()
}

// stored returns the zero value for an unknown hash.
func (c *contents) stored(hash string) storedText {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.byHash[hash]
}

func isDamage(err error) bool {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		code := failure.Code() & 0xff
		return code == sqlite3.SQLITE_CORRUPT || code == sqlite3.SQLITE_NOTADB
	}
	return errors.Is(err, errDamaged)
}

// files returns all of them, sorted by path.
func (c *contents) files() ([]entry, error) {
	return c.selectFiles(`SELECT path, hash, size FROM files ORDER BY path`)
}

// file returns the zero entry for an unknown path.
func (c *contents) file(path string) (entry, error) {
	files, err := c.selectFiles(`SELECT path, hash, size FROM files WHERE path = ?`, path)
	if len(files) == 0 {
		return entry{}, err
	}
	return files[0], err
}

// filesBetween returns those after one path and up to another, or to the end if that is empty.
func (c *contents) filesBetween(after, through string) ([]entry, error) {
	if through == "" {
		return c.selectFiles(`SELECT path, hash, size FROM files WHERE path > ?`, after)
	}
	return c.selectFiles(`SELECT path, hash, size FROM files WHERE path > ? AND path <= ?`, after, through)
}

func (c *contents) selectFiles(query string, args ...any) ([]entry, error) {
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

func (c *contents) totals() (files int, bytes int64, err error) {
	err = c.db.QueryRow(`SELECT count(*), coalesce(sum(size), 0) FROM files`).Scan(&files, &bytes)
	return files, bytes, err
}

// text returns fs.ErrNotExist once the file has been replaced or removed.
func (c *contents) text(file entry) (string, error) {
	if file.Size == 0 {
		return "", nil
	}
	var text []byte
	var checksum uint32
	err := c.selectText.QueryRow(c.stored(file.Version).id).Scan(&text, &checksum)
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
func (c *contents) vectors(file entry, model string) (vectors map[term]vector, saved bool, err error) {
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
func (c *contents) saveVectors(file entry, model string, vectors []vector) error {
	var earlier string
	if err := c.db.QueryRow(`SELECT coalesce(group_concat(hash, ' '), '') FROM embedded WHERE path = ?`, file.Path).Scan(&earlier); err != nil {
		return err
	}
	for hash := range strings.FieldsSeq(earlier) {
		if c.stored(hash).files > 0 {
			continue
		}
		if _, err := c.db.Exec(`DELETE FROM embedded WHERE hash = ?`, hash); err != nil {
			return err
		}
	}
	_, err := c.db.Exec(`INSERT OR REPLACE INTO embedded SELECT ?1, path, ?3, ?4, ?5 FROM files WHERE path = ?2`,
		file.Version, file.Path, model, len(vectors[0]), []byte(slices.Concat(vectors...)))
	return err
}

// settle deletes the texts and vectors that no file has, syncs the database, and empties the log that may still hold them.
func (c *contents) settle() error {
	c.mu.Lock()
	maps.DeleteFunc(c.byHash, func(_ string, text storedText) bool { return text.files == 0 })
	c.mu.Unlock()
	_, err := c.db.Exec(`
		DELETE FROM texts WHERE id NOT IN (SELECT text FROM files);
		DELETE FROM embedded WHERE hash NOT IN (SELECT hash FROM files) AND path NOT IN (SELECT path FROM files);
		PRAGMA wal_checkpoint(TRUNCATE)`)
	return err
}
