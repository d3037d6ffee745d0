package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"

	"myai-relay/agentloop/event"
	"myai-relay/relay/protocol"
	"myai-relay/relay/store/internal/pages"
)

// recoveredTitleChars bounds a title that is made again from a conversation's first message.
const recoveredTitleChars = 60

// A Recovery says what came out of a damaged database.
type Recovery struct {
	Conversations, Devices int
	// Incomplete holds the titles of the conversations from whose logs entries are known to be missing.
	Incomplete []string
}

// A StartMaker makes the first event of a conversation that has lost it. A plain chat has no workspace.
type StartMaker func(model string, workspace *event.Workspace) *event.Start

// Recover fills a new store with every row that can still be read in a damaged database, which it leaves as it is.
func (s *Store) Recover(ctx context.Context, damaged string, newStart StartMaker) (result Recovery, err error) {
	err = s.transact(func(tx *sql.Tx) error {
		if _, err := tx.Exec("PRAGMA defer_foreign_keys = ON"); err != nil {
			return err
		}
		if err := copyRows(ctx, tx, damaged); err != nil {
			return err
		}
		if _, err := tx.Exec(dropDoubtfulRows + ";" + forgetPending); err != nil {
			return err
		}
		ids, err := queryAll(tx, column[string], "SELECT DISTINCT conversation FROM events")
		if err != nil {
			return err
		}
		for _, id := range ids {
			title, whole, err := mendConversation(tx, id, newStart)
			if err != nil {
				return err
			}
			if !whole {
				result.Incomplete = append(result.Incomplete, title)
			}
		}
		emptied, err := queryAll(tx, column[string], "DELETE FROM conversations WHERE id NOT IN (SELECT conversation FROM events) RETURNING title")
		if err != nil {
			return err
		}
		result.Conversations, result.Incomplete = len(ids), append(result.Incomplete, emptied...)
		_, err = tx.Exec(addLostOwners)
		return err
	})
	if err != nil {
		return result, err
	}
	devices, err := s.Devices()
	result.Devices = len(devices)
	return result, err
}

// dropDoubtfulRows makes sure that damage gives no device a right: a role that is none would count as ordinary.
const dropDoubtfulRows = `
	DELETE FROM devices WHERE role NOT IN ('ordinary', 'restricted', 'guest') OR length(key) != 32;
	DELETE FROM unseen_pairings WHERE device NOT IN (SELECT id FROM devices) OR paired NOT IN (SELECT id FROM devices);
	UPDATE conversations SET task = '' WHERE NOT json_valid(task);
	DELETE FROM clock WHERE rowid != (SELECT rowid FROM clock ORDER BY routes_at DESC LIMIT 1)`

// addLostOwners stands a revoked device in for each lost one, whose conversations can then be given to its next pairing.
const addLostOwners = `INSERT INTO devices (id, key, name, role, invited_by, paired_at, last_seen, revoked)
	SELECT owner, randomblob(32), 'lost device', 'ordinary', '', 0, 0, 1 FROM conversations
	WHERE owner != '' AND owner NOT IN (SELECT id FROM devices) GROUP BY owner`

func copyRows(ctx context.Context, tx *sql.Tx, damaged string) error {
	tables, err := readTables(tx)
	if err != nil {
		return err
	}
	return pages.Rows(damaged, func(row []any) error {
		i := slices.IndexFunc(tables, func(t table) bool { return t.fits(row) })
		if i < 0 || ctx.Err() != nil {
			return ctx.Err()
		}
		t := tables[i]
		if t.name == "events" {
			e, err := DecodeEvent(t.value(row, "seq").(int64), []byte(t.value(row, "json").(string)))
			if err != nil || e.Seq < 1 || (e.Seq == 1) != event.Is[*event.Start](e) {
				return nil
			}
		}
		return t.insert(tx, row)
	})
}

// mendConversation puts a notice in the place of each lost event, as events refer to each other by number.
func mendConversation(tx *sql.Tx, id string, newStart StartMaker) (title string, whole bool, err error) {
	stored, err := queryAll(tx, column[[]byte], "SELECT json FROM events WHERE conversation = ? ORDER BY seq", id)
	if err != nil {
		return "", false, err
	}
	events := make([]event.Event, len(stored))
	for i, data := range stored {
		_ = events[i].UnmarshalJSON(data) // It was checked when it was copied.
	}
	summary, err := queryOne(tx, conversationFields, selectConversations+"WHERE id = ?", id)
	if errors.Is(err, ErrNotFound) {
		summary, err = summarise(tx, id, events)
	}
	if err != nil {
		return "", false, err
	}
	seq := int64(1)
	for _, next := range events {
		for ; seq < next.Seq; seq++ {
			filler := event.Event{Seq: seq, At: next.At, Payload: event.NewNotice(protocol.NoticeEntryLost)}
			if seq == 1 {
				filler.Payload = newStart("", workspaceOf(summary))
			}
			data, err := filler.MarshalJSON()
			if err == nil {
				_, err = tx.Exec("INSERT INTO events VALUES (?, ?, ?)", id, seq, string(data))
			}
			if err != nil {
				return "", false, err
			}
		}
		seq++
	}
	return summary.Title, events[len(events)-1].Seq == int64(len(events)), nil
}

func workspaceOf(c protocol.Conversation) *event.Workspace {
	if c.WorkspaceID == "" {
		return nil
	}
	return &event.Workspace{ID: c.WorkspaceID, Name: c.WorkspaceName, Folders: []string{c.WorkspaceName}, Tools: []string{}}
}

// recoveredTitle is the start of the first message that was not taken back.
func recoveredTitle(events []event.Event) string {
	for _, e := range event.Visible(events) {
		if message, ok := e.Payload.(*event.User); ok {
			words := []rune(strings.Join(strings.Fields(cmp.Or(message.Typed, message.Text)), " "))
			return string(words[:min(len(words), recoveredTitleChars)])
		}
	}
	return ""
}

// summarise makes a conversation's lost row again from its log, and stores it.
func summarise(tx *sql.Tx, id string, events []event.Event) (c protocol.Conversation, err error) {
	c.ID, c.UpdatedAt = id, events[len(events)-1].At
	for _, e := range slices.Backward(events) {
		switch payload := e.Payload.(type) {
		case *event.User:
			c.Creator = payload.Device
		case *event.Start:
			if payload.Workspace != nil {
				c.WorkspaceID, c.WorkspaceName = payload.Workspace.ID, payload.Workspace.Name
			}
		}
	}
	c.Title = cmp.Or(recoveredTitle(events), id)
	if c.WorkspaceID != "" {
		c.Owner = cmp.Or(c.Creator, newID())
	}
	_, err = tx.Exec("INSERT INTO conversations (id, title, updated_at, creator, owner, workspace_id, workspace_name) VALUES (?, ?, ?, ?, ?, ?, ?)",
		c.ID, c.Title, c.UpdatedAt, c.Creator, c.Owner, c.WorkspaceID, c.WorkspaceName)
	return c, err
}
