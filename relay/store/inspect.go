package store

import (
	"context"
	"database/sql"
	"fmt"
	"net/url"
	"os"
	"strings"

	"myai-relay/agentloop/event"
	"myai-relay/relay/store/internal/pages"
)

// CheckLength reports a database that has lost all its pages. SQLite would take it for a new one, and delete its journal.
func CheckLength(path string) error {
	info, err := os.Stat(path)
	if err == nil && (info.Size() < pages.Size || !info.Mode().IsRegular()) {
		return damage("it is empty, or cut short")
	}
	return err
}

// readOnly runs work on a database that a host may be using, and changes nothing in it.
func readOnly(path string, work func(*sql.DB) error) error {
	attempt := func(options url.Values) error {
		db, err := openSource(path, options)
		if err != nil {
			return err
		}
		defer db.Close()
		return work(db)
	}
	if err := CheckLength(path); err != nil {
		return err
	}
	err := attempt(url.Values{"mode": {"ro"}, "_pragma": {"busy_timeout(5000)"}})
	// Even a reader needs room for a file beside the database. Without a journal, it can do without that file.
	if journal, _ := os.Stat(path + "-wal"); IsDiskFailure(err) && (journal == nil || journal.Size() == 0) {
		return attempt(url.Values{"mode": {"ro"}, "immutable": {"1"}})
	}
	return err
}

// Snapshot copies any SQLite database, as it is at one moment, into a file that is missing or empty.
func Snapshot(ctx context.Context, path, to string) error {
	return readOnly(path, func(db *sql.DB) error {
		if err := os.WriteFile(to, nil, 0o600); err != nil {
			return err
		}
		_, err := db.ExecContext(ctx, "VACUUM INTO ?", to)
		return err
	})
}

// Check reads all of the host's database. [IsDamaged] tells damage from its other errors.
func Check(ctx context.Context, path string) error {
	return readOnly(path, func(db *sql.DB) error {
		format, err := readFormat(db)
		if err != nil {
			return err
		}
		if format == 0 {
			return damage("it is empty, or its header is lost")
		}
		var verdict string
		if err := db.QueryRowContext(ctx, "PRAGMA integrity_check(1)").Scan(&verdict); err != nil {
			return err
		}
		if verdict != "ok" {
			return damage(verdict[strings.LastIndex(verdict, "\n")+1:])
		}
		if format == len(migrations) {
			if _, err := queryAll(db, conversationFields, selectConversations); err != nil {
				return damage(err.Error())
			}
		}
		return checkEvents(ctx, db)
	})
}

// checkEvents finds what SQLite cannot, as it keeps no checksum of a row.
func checkEvents(ctx context.Context, db *sql.DB) error {
	rows, err := db.QueryContext(ctx, "SELECT conversation, json FROM events ORDER BY conversation, seq")
	if err != nil {
		return damage(err.Error())
	}
	defer rows.Close()
	var previous string
	for seq := int64(1); rows.Next(); seq++ {
		var conversation string
		var data sql.RawBytes
		if err := rows.Scan(&conversation, &data); err != nil {
			return err
		}
		if conversation != previous {
			previous, seq = conversation, 1
		}
		if _, err := DecodeEvent(seq, data); err != nil {
			return err
		}
	}
	return rows.Err()
}

// DecodeEvent reads the stored event that must have this number. Any error is damage.
func DecodeEvent(seq int64, data []byte) (decoded event.Event, err error) {
	if decoded.UnmarshalJSON(data) != nil || decoded.Seq != seq {
		return decoded, damage(fmt.Sprintf("entry %d of a conversation cannot be read", seq))
	}
	return decoded, nil
}

// A ConversationSize is the room that a conversation's log takes.
type ConversationSize struct {
	ID, Title string
	Bytes     int64
}

// ConversationSizes reads the length of every event, which takes a moment in a long history.
func (s *Store) ConversationSizes() ([]ConversationSize, error) {
	return queryAll(s.db, func(c *ConversationSize) []any { return []any{&c.ID, &c.Title, &c.Bytes} },
		"SELECT id, title, bytes FROM (SELECT conversation, sum(octet_length(json)) bytes FROM events GROUP BY conversation) JOIN conversations ON id = conversation")
}
