package store

import (
	"database/sql"
	"database/sql/driver"
	"encoding/json"

	"myai-relay/relay/protocol"
)

const selectConversations = "SELECT id, title, updated_at, creator, owner, workspace_id, workspace_name, task FROM conversations "

func conversationFields(c *protocol.Conversation) []any {
	return []any{&c.ID, &c.Title, &c.UpdatedAt, &c.Creator, &c.Owner, &c.WorkspaceID, &c.WorkspaceName, taskColumn{&c.Task}}
}

// A taskColumn holds a task as JSON, and is empty for any other conversation.
type taskColumn struct{ *protocol.Task }

func (c taskColumn) Value() (driver.Value, error) {
	if c.State == "" {
		return "", nil
	}
	encoded, err := json.Marshal(c.Task)
	return string(encoded), err
}

func (c taskColumn) Scan(stored any) error {
	if encoded, _ := stored.(string); encoded != "" {
		return json.Unmarshal([]byte(encoded), c.Task)
	}
	return nil
}

// Conversations lists them all, newest first.
func (s *Store) Conversations() ([]protocol.Conversation, error) {
	return queryAll(s.db, conversationFields, selectConversations+"ORDER BY updated_at DESC")
}

// Conversation returns one with its encoded events, in order.
func (s *Store) Conversation(id string) (protocol.Conversation, []json.RawMessage, error) {
	conversation, err := queryOne(s.db, conversationFields, selectConversations+"WHERE id = ?", id)
	if err != nil {
		return conversation, nil, err
	}
	events, err := queryAll(s.db, func(event *json.RawMessage) []any { return []any{(*[]byte)(event)} },
		"SELECT json FROM events WHERE conversation = ? ORDER BY seq", id)
	return conversation, events, err
}

// Append saves a conversation's summary and adds events, numbered from first: all of it or none.
// The owner changes only when the conversation becomes a task, so that no write can take back a [Store.Transfer].
func (s *Store) Append(c protocol.Conversation, first int64, events []json.RawMessage) error {
	return s.transact(func(tx *sql.Tx) error {
		_, err := tx.Exec(`INSERT INTO conversations (id, title, updated_at, creator, owner, workspace_id, workspace_name, task)
			VALUES (?, ?, ?, ?, ?, ?, ?, ?)
			ON CONFLICT DO UPDATE SET title = excluded.title, updated_at = excluded.updated_at, task = excluded.task,
				workspace_id = excluded.workspace_id, workspace_name = excluded.workspace_name,
				owner = iif(task = '' AND excluded.task != '', excluded.owner, owner)`,
			c.ID, c.Title, c.UpdatedAt, c.Creator, c.Owner, c.WorkspaceID, c.WorkspaceName, taskColumn{&c.Task})
		for i := 0; i < len(events) && err == nil; i++ {
			_, err = tx.Exec("INSERT INTO events VALUES (?, ?, ?)", c.ID, first+int64(i), string(events[i]))
		}
		return err
	})
}

// SetWaitingCall records the call that waits for approval and so has not begun, or with an empty ID that none does.
func (s *Store) SetWaitingCall(conversation, call string) error {
	_, err := s.db.Exec("UPDATE conversations SET waiting_call = ?1 WHERE id = ?2 AND waiting_call != ?1", call, conversation)
	return err
}

// WaitingCall returns what [Store.SetWaitingCall] last recorded.
func (s *Store) WaitingCall(conversation string) (string, error) {
	return queryOne(s.db, column[string], "SELECT waiting_call FROM conversations WHERE id = ?", conversation)
}

// DeleteConversation erases a conversation from the database file and from its journal.
func (s *Store) DeleteConversation(id string) error {
	if err := WithReserve(s.path, func() error { return s.updateOne("DELETE FROM conversations WHERE id = ?", id) }); err != nil {
		return err
	}
	_, _ = s.db.Exec("PRAGMA wal_checkpoint(TRUNCATE)") // On a full disk, a later checkpoint does it.
	return nil
}
