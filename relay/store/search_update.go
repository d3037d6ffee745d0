package store

import (
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"myai-relay/agentloop/event"
)

// eventsAtOnce bounds how long indexing holds the database of the conversations.
const eventsAtOnce = 200

// A position names the last event of a log. Its time tells the event from another with the same number,
// which a database that was put back from a backup may hold.
type position struct {
	conversation string
	seq, at      int64
}

func positionFields(p *position) []any { return []any{&p.conversation, &p.seq, &p.at} }

// findStaleLocked finds what changed while the index was closed.
func (s *Search) findStaleLocked() error {
	indexed, err := queryAll(s.db, positionFields, "SELECT * FROM progress")
	if err != nil {
		return err
	}
	logs, err := queryAll(s.store.db, positionFields, `SELECT id, seq, coalesce(iif(json_valid(json), json ->> 'at', 0), 0)
		FROM conversations CROSS JOIN events ON conversation = id AND seq = (SELECT max(seq) FROM events WHERE conversation = id)
		ORDER BY updated_at`)
	if err != nil {
		return err
	}
	unmatched := map[string]position{}
	for _, p := range indexed {
		unmatched[p.conversation] = p
	}
	var changed []string
	for _, p := range logs {
		if unmatched[p.conversation] != p {
			changed = append(changed, p.conversation)
		}
		delete(unmatched, p.conversation)
	}
	s.staleMu.Lock()
	defer s.staleMu.Unlock()
	s.stale = slices.Concat(slices.Collect(maps.Keys(unmatched)), changed, s.stale)
	return nil
}

// updateLocked makes the index agree with one conversation's log, which may be gone.
func (s *Search) updateLocked(conversation string) error {
	last, err := queryOne(s.db, positionFields, "SELECT * FROM progress WHERE conversation = ?", conversation)
	if err == nil {
		var same []event.Event
		if same, err = s.store.events(conversation, last.seq, 1); err == nil && (len(same) == 0 || same[0].At != last.at) {
			last, err = position{}, s.eraseLocked(conversation)
		}
	}
	if err != nil && !errors.Is(err, ErrNotFound) {
		return err
	}
	return transact(s.db, func(tx *sql.Tx) error {
		for {
			events, err := s.store.events(conversation, last.seq+1, eventsAtOnce)
			if err != nil || len(events) == 0 {
				return err
			}
			for _, ev := range events {
				if err := indexEvent(tx, conversation, ev); err != nil {
					return err
				}
				last.seq, last.at = ev.Seq, ev.At
			}
			if _, err := tx.Exec("REPLACE INTO progress VALUES (?, ?, ?)", conversation, last.seq, last.at); err != nil {
				return err
			}
		}
	})
}

func (s *Search) eraseLocked(conversation string) error {
	err := transact(s.db, func(tx *sql.Tx) error {
		_, err := tx.Exec("DELETE FROM messages WHERE conversation = ?1; DELETE FROM progress WHERE conversation = ?1", conversation)
		return err
	})
	if err == nil {
		_, err = s.db.Exec("PRAGMA wal_checkpoint(TRUNCATE)")
	}
	return err
}

func indexEvent(tx *sql.Tx, conversation string, ev event.Event) (err error) {
	var side string
	switch payload := ev.Payload.(type) {
	case *event.Rewind:
		_, err = tx.Exec("DELETE FROM messages WHERE conversation = ? AND seq >= ?", conversation, payload.From)
	case *event.Argument:
		side = fmt.Sprint(payload.Question, " ", payload.Side)
		_, err = tx.Exec("DELETE FROM messages WHERE conversation = ? AND seq > ? AND debate_side = ?", conversation, payload.Question, side)
	}
	found := distinctWords(searchedText(ev))
	if err != nil || len(found) == 0 {
		return err
	}
	_, err = tx.Exec(`INSERT INTO messages (conversation, seq, debate_side) VALUES (?1, ?2, ?3);
		INSERT INTO words (rowid, text) VALUES (last_insert_rowid(), ?4)`, conversation, ev.Seq, side, strings.Join(found, " "))
	return err
}

// events returns up to count events of a conversation, from the one numbered first.
func (s *Store) events(conversation string, first, count int64) ([]event.Event, error) {
	encoded, err := queryAll(s.db, column[[]byte],
		"SELECT json FROM events WHERE conversation = ? AND seq >= ? AND seq < ? ORDER BY seq", conversation, first, first+count)
	events := make([]event.Event, len(encoded))
	for i, data := range encoded {
		if events[i].UnmarshalJSON(data) != nil { // One unreadable event must not end all searching.
			events[i] = event.Event{Seq: first + int64(i)}
		}
	}
	return events, err
}
