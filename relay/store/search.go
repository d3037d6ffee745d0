package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"

	"myai-relay/agentloop/event"
	"myai-relay/relay/protocol"
)

// Full-text search keeps its words in the order of their messages, so the newest matches come first at no cost.
// secure-delete takes a deleted word out of the file, where it would otherwise only be marked.
const searchSchema = `
CREATE TABLE progress (
	conversation TEXT PRIMARY KEY,
	seq          INTEGER NOT NULL,
	at           INTEGER NOT NULL
) STRICT;
CREATE TABLE messages (
	id           INTEGER PRIMARY KEY,
	conversation TEXT NOT NULL,
	seq          INTEGER NOT NULL,
	debate_side  TEXT NOT NULL
) STRICT;
CREATE INDEX messages_in_order ON messages (conversation, seq);
CREATE VIRTUAL TABLE words USING fts5(text, tokenize = ascii, detail = none, columnsize = 0, prefix = '2 3');
INSERT INTO words (words, rank) VALUES ('secure-delete', 1);
CREATE TRIGGER forget_words AFTER DELETE ON messages BEGIN DELETE FROM words WHERE rowid = old.id; END;
PRAGMA user_version = 1;
`

// searchFormat goes up with each change to the schema or to [words]. A file of another format is rebuilt.
const searchFormat = 1

var searchPragmas = []string{"journal_mode(WAL)", "synchronous(NORMAL)", "secure_delete(1)"}

var errSearchFormat = errors.New("the search index has another format")

// A Search finds messages by their words. Its index is a cache in a file of its own, which is brought up to date
// before each search, so neither indexing nor searching delays a commit. It is safe for concurrent use.
type Search struct {
	store *Store
	path  string

	// mu guards the file. db is nil until it is first needed.
	mu sync.Mutex
	db *sql.DB

	staleMu sync.Mutex
	// stale lists the conversations whose logs may differ from the index, in the order in which they changed.
	stale []string
}

// NewSearch returns a search of the store's messages, with its index at path.
func NewSearch(store *Store, path string) *Search { return &Search{store: store, path: path} }

func (s *Search) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closeLocked()
}

// Changed must be called after events were added to a conversation. It does not wait for the disk.
func (s *Search) Changed(conversation string) {
	s.staleMu.Lock()
	defer s.staleMu.Unlock()
	if !slices.Contains(s.stale, conversation) {
		s.stale = append(s.stale, conversation)
	}
}

// Forget erases a deleted conversation's words from the disk. If they cannot be taken out, the whole index goes.
func (s *Search) Forget(conversation string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.openLocked() == nil && s.updateLocked(conversation) == nil {
		return nil
	}
	return s.removeLocked()
}

// CatchUp indexes what the logs have gained.
func (s *Search) CatchUp(ctx context.Context) error {
	for more := true; more; {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		// The lock is let go between conversations, so that a deletion need not wait for a whole history.
		err := s.withIndex(func() error {
			s.staleMu.Lock()
			if more = len(s.stale) > 0; !more {
				s.staleMu.Unlock()
				return nil
			}
			next := s.stale[0]
			s.stale = s.stale[1:]
			s.staleMu.Unlock()
			err := s.updateLocked(next)
			if err != nil {
				s.Changed(next)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Find serves [protocol.SearchConversations], among the conversations for which visible holds.
func (s *Search) Find(ctx context.Context, query string, visible func(conversation string) bool) (protocol.SearchResult, error) {
	terms := distinctWords(query)
	result, err := s.find(ctx, terms, visible)
	if IsDamaged(err) { // If it was the index, that has now been removed.
		return s.find(ctx, terms, visible)
	}
	return result, err
}

func (s *Search) find(ctx context.Context, terms []string, visible func(string) bool) (protocol.SearchResult, error) {
	result := protocol.SearchResult{Hits: []protocol.SearchHit{}}
	if len(terms) == 0 {
		return result, nil
	}
	if err := s.CatchUp(ctx); err != nil {
		return result, err
	}
	var hits []protocol.SearchHit
	err := s.withIndex(func() (err error) {
		hits, err = s.matchLocked(terms, visible)
		return err
	})
	if err != nil {
		return result, err
	}
	result.More = len(hits) > protocol.MaxSearchHits
	// The text comes from the log, so that a fault of the index can show nothing that the log has lost.
	for _, hit := range hits[:min(len(hits), protocol.MaxSearchHits)] {
		events, err := s.store.events(hit.Conversation, hit.Seq, 1)
		if err != nil {
			return result, err
		}
		if len(events) == 0 {
			continue
		}
		var found bool
		if hit.Excerpt, found = excerpt(searchedText(events[0]), terms); found {
			result.Hits = append(result.Hits, hit)
		}
	}
	return result, nil
}

// matchLocked returns one hit more than a result holds, if there are so many.
func (s *Search) matchLocked(terms []string, visible func(string) bool) (hits []protocol.SearchHit, err error) {
	var match strings.Builder
	for _, term := range terms {
		match.WriteString(` "` + term + `"`) // A term has only letters and digits.
		if isPrefix(term) {
			match.WriteString("*")
		}
	}
	rows, err := s.db.Query(`SELECT conversation, seq FROM words CROSS JOIN messages ON id = words.rowid
		WHERE words MATCH ? ORDER BY words.rowid DESC`, match.String())
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	seen := map[string]bool{}
	for len(hits) <= protocol.MaxSearchHits && rows.Next() {
		var hit protocol.SearchHit
		if err := rows.Scan(&hit.Conversation, &hit.Seq); err != nil {
			return nil, err
		}
		if !seen[hit.Conversation] && visible(hit.Conversation) {
			seen[hit.Conversation] = true
			hits = append(hits, hit)
		}
	}
	return hits, rows.Err()
}

// searchedText is the text of a message as every device that sees its conversation is sent it. The output of
// tools, the arguments of calls and summaries are withheld from some devices, so they are never searched.
func searchedText(ev event.Event) string {
	switch payload := ev.Payload.(type) {
	case *event.User:
		return cmp.Or(payload.Typed, payload.Text)
	case *event.Assistant:
		return payload.Text
	case *event.Argument:
		return payload.Text
	}
	return ""
}

// withIndex runs work with s.mu held and the index open. An index that proves damaged is removed.
func (s *Search) withIndex(work func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	err := s.openLocked()
	if errors.Is(err, errSearchFormat) || IsDamaged(err) {
		if err = s.removeLocked(); err == nil {
			err = s.openLocked()
		}
	}
	if err == nil {
		err = work()
	}
	if IsDamaged(err) {
		return errors.Join(err, s.removeLocked())
	}
	return err
}

func (s *Search) openLocked() (err error) {
	if s.db != nil {
		return nil
	}
	if s.db, err = openFile(s.path, searchPragmas); err != nil {
		return err
	}
	format, err := queryOne(s.db, column[int], "PRAGMA user_version")
	if err == nil && format == 0 {
		err = transact(s.db, func(tx *sql.Tx) error {
			_, err := tx.Exec(searchSchema)
			return err
		})
	} else if err == nil && format != searchFormat {
		err = errSearchFormat
	}
	if err == nil {
		err = s.findStaleLocked()
	}
	if err != nil {
		s.closeLocked()
	}
	return err
}

func (s *Search) closeLocked() {
	if s.db != nil {
		s.db.Close()
		s.db = nil
	}
}

func (s *Search) removeLocked() error {
	s.closeLocked()
	for _, suffix := range []string{"-wal", "-shm", ""} {
		if err := os.Remove(s.path + suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
