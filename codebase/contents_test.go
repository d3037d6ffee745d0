package codebase

import (
	"database/sql"
	"hash/crc32"
	"os"
	"path/filepath"
	"testing"
)

// firstContents is the schema from before texts had numbers.
const firstContents = `
	CREATE TABLE files (path TEXT PRIMARY KEY, hash TEXT NOT NULL, size INTEGER NOT NULL) WITHOUT ROWID;
	CREATE INDEX files_by_hash ON files (hash);
	CREATE TABLE texts (hash TEXT PRIMARY KEY, size INTEGER NOT NULL, checksum INTEGER NOT NULL, text BLOB NOT NULL)`

// Nobody can send the long attachment of a conversation again.
func TestTextsOfTheFirstSchemaAreKept(t *testing.T) {
	dir := t.TempDir()
	check(t, record{Paths: []string{"."}}.save(dir))
	check(t, os.Mkdir(filepath.Join(dir, contentsFolder), 0o700))
	db, err := sql.Open("sqlite", filepath.Join(dir, contentsFolder, "contents.db"))
	check(t, err)
	exec := func(statement string, args ...any) {
		_, err := db.Exec(statement, args...)
		check(t, err)
	}
	exec(firstContents)
	for _, file := range []File{fileOf("z.txt", "apple"), fileOf("a.txt", "pear"), fileOf("copy.txt", "apple"), fileOf("empty", "")} {
		exec(`INSERT INTO files VALUES (?, ?, ?)`, file.Path, file.Hash, len(file.Text))
		if text := []byte(file.Text); len(text) > 0 {
			exec(`INSERT OR IGNORE INTO texts VALUES (?, ?, ?, ?)`, file.Hash, len(text), crc32.ChecksumIEEE(text), text)
		}
	}
	check(t, db.Close())

	project := openStore(t, t.TempDir()).ProjectIn(dir)
	check(t, project.Keep(t.Context(), fileOf("z.txt", "plum")))
	check(t, project.closeAndRemove(indexFolder))
	expectPaths(t, found(t, project, "apple"), "copy.txt")
	expectPaths(t, found(t, project, "pear"), "a.txt")
	expectPaths(t, found(t, project, "plum"), "z.txt")
}
