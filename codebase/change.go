package codebase

import (
	"context"
	"database/sql"
	"errors"
	"hash/crc32"
)

// A change is one transaction on the contents. Changes must not overlap.
type change struct {
	contents *contents
	tx       *sql.Tx
	// These are prepared once, since parsing them costs more than running them.
	selectFile, deleteFile, insertFile, insertText, deleteText *sql.Stmt
	// files says what became of each path. A removed one has the zero entry.
	files map[string]entry
	// texts says what became of each hash. A deleted one has the zero value.
	texts map[string]storedText
	// added is how many more files there are.
	added int
}

func (c *contents) begin(ctx context.Context) (*change, error) {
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
		contents:   c,
		tx:         tx,
		selectFile: prepare(`SELECT hash, text > 0 FROM files WHERE path = ?`),
		deleteFile: prepare(`DELETE FROM files WHERE path = ?`),
		insertFile: prepare(`INSERT OR IGNORE INTO files VALUES (?, ?, ?, ?)`),
		insertText: prepare(`INSERT INTO texts VALUES (?, ?, ?)`),
		deleteText: prepare(`DELETE FROM texts WHERE id = ?`),
		files:      map[string]entry{},
		texts:      map[string]storedText{},
	}
	if err != nil {
		return nil, errors.Join(err, tx.Rollback())
	}
	return begun, nil
}

func (c *change) commit() error {
	if err := c.tx.Commit(); err != nil {
		return err
	}
	c.contents.mu.Lock()
	defer c.contents.mu.Unlock()
	for hash, text := range c.texts {
		if text.id == 0 {
			delete(c.contents.byHash, hash)
		} else {
			c.contents.byHash[hash] = text
		}
	}
	return nil
}

func (c *change) stored(hash string) storedText {
	if text, changed := c.texts[hash]; changed {
		return text
	}
	return c.contents.stored(hash)
}

func (c *change) countFiles(hash string, more int) {
	text := c.stored(hash)
	text.files += more
	c.texts[hash] = text
}

func (c *change) remove(path string) error {
	var hash string
	var hasText bool
	err := c.selectFile.QueryRow(path).Scan(&hash, &hasText)
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	} else if err != nil {
		return err
	}
	_, err = c.deleteFile.Exec(path)
	c.files[path] = entry{}
	c.added--
	if hasText {
		c.countFiles(hash, -1)
	}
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

// set gives a path a stored text, or with the zero value none.
func (c *change) set(path, hash string, text storedText) error {
	result, err := c.insertFile.Exec(path, hash, text.size, text.id)
	if err != nil {
		return err
	}
	if inserted, _ := result.RowsAffected(); inserted == 0 { // SQLite always knows.
		if err := c.remove(path); err != nil {
			return err
		}
		return c.set(path, hash, text)
	}
	c.files[path] = entry{path, hash, text.size}
	c.added++
	if text.id != 0 {
		c.countFiles(hash, 1)
	}
	return nil
}

func (c *change) put(file File) error {
	if file.Text == "" {
		return c.set(file.Path, file.Hash, storedText{})
	}
	text := c.stored(file.Hash)
	if text.id == 0 {
		c.contents.lastText++
		text = storedText{id: c.contents.lastText, size: int64(len(file.Text))}
		bytes := []byte(file.Text)
		if _, err := c.insertText.Exec(text.id, crc32.ChecksumIEEE(bytes), bytes); err != nil {
			return err
		}
		c.texts[file.Hash] = text
	}
	return c.set(file.Path, file.Hash, text)
}

// link gives a file a text that is already stored. It reports false if there is none, or the file is to have none.
func (c *change) link(file File) (bool, error) {
	text := c.stored(file.Hash)
	if text.id == 0 || isExcluded(file.Path) {
		return false, nil
	}
	return true, c.set(file.Path, file.Hash, text)
}

// dropReleasedTexts deletes the texts that this change left without a file.
func (c *change) dropReleasedTexts() error {
	for hash, text := range c.texts {
		if text.files > 0 {
			continue
		}
		if _, err := c.deleteText.Exec(text.id); err != nil {
			return err
		}
		c.texts[hash] = storedText{}
	}
	return nil
}
