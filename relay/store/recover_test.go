package store

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"myai-relay/agentloop"
	"myai-relay/agentloop/event"
	"myai-relay/agentloop/prompt"
	"myai-relay/e2ee"
	"myai-relay/relay/protocol"
	"myai-relay/relay/store/internal/pages"
)

// history is the files of a store that is still open, so that its last commits are only in the journal.
type history struct {
	database, journal []byte
	devices           []Device
	conversations     []protocol.Conversation
	logs              map[string][]json.RawMessage
}

func makeHistory(t *testing.T) history {
	s, path := open(t)
	laptop := admit(t, s, 1, invite(t, s, "", Ordinary, time.Hour), "")
	admit(t, s, 2, invite(t, s, "", Guest, time.Hour), "")
	_, err := s.Revoke(admit(t, s, 3, invite(t, s, "", Ordinary, time.Hour), "").ID)
	check(t, err)
	h := history{logs: map[string][]json.RawMessage{}}
	for n := range 7 {
		c := protocol.Conversation{ID: fmt.Sprintf("conversation-%d", n), Title: "Question 0 é", UpdatedAt: int64(n), Creator: laptop.ID}
		if n%2 == 0 {
			c.Owner, c.WorkspaceID, c.WorkspaceName = laptop.ID, "w", "shop"
		}
		payloads := []event.Payload{agentloop.NewStart("m", workspaceOf(c))}
		for turn := range 6 {
			call := fmt.Sprint(n, turn)
			payloads = append(payloads,
				&event.User{Device: laptop.ID, Text: fmt.Sprintf("Question %d é", turn)},
				&event.Assistant{Saw: int64(len(payloads) + 1), Calls: []event.Call{{ID: call, Name: "read_file", Args: []byte("{}")}}},
				&event.ToolResult{Call: call, Outcome: event.Outcome{Output: strings.Repeat(c.ID, turn*turn*turn*9)}},
				&event.TurnEnd{Reason: event.EndAnswered})
		}
		for i, payload := range payloads {
			data, err := event.Event{Seq: int64(i + 1), At: int64(n), Payload: payload}.MarshalJSON()
			check(t, err)
			h.logs[c.ID] = append(h.logs[c.ID], data)
		}
		check(t, s.Append(c, 1, h.logs[c.ID]))
		if n == 2 {
			check(t, s.DeleteConversation(c.ID))
			delete(h.logs, c.ID)
		}
	}
	h.devices, _ = s.Devices()
	h.conversations, _ = s.Conversations()
	h.database, _ = os.ReadFile(path)
	h.journal, _ = os.ReadFile(path + "-wal")
	return h
}

// recover checks what holds after any damage: the original is untouched, and the result is sound and usable.
func (h history) recover(t *testing.T) (*Store, Recovery) {
	t.Helper()
	damaged := filepath.Join(t.TempDir(), "relay.db")
	check(t, os.WriteFile(damaged, h.database, 0o600))
	check(t, os.WriteFile(damaged+"-wal", h.journal, 0o600))
	s, path := open(t)
	_, err := s.db.Exec("PRAGMA synchronous = OFF")
	check(t, err)
	result, err := s.Recover(t.Context(), damaged, agentloop.NewStart)
	check(t, err)
	check(t, Check(t.Context(), path))
	if !bytes.Equal(onDisk(t, damaged), slices.Concat(h.database, h.journal)) {
		t.Error("the original changed")
	}
	if _, _, err := s.Admit(e2ee.PublicKey{3}, nil, ""); err == nil {
		t.Error("the revoked device is admitted")
	}
	conversations, err := s.Conversations()
	check(t, err)
	for _, c := range conversations {
		_, stored, err := s.Conversation(c.ID)
		check(t, err)
		events := make([]event.Event, len(stored))
		for i, data := range stored {
			events[i], _ = DecodeEvent(int64(i+1), data)
		}
		new(prompt.Transcript).CatchUp(events)
		if !event.Is[*event.Start](events[0]) {
			t.Errorf("%s has no start", c.ID)
		}
	}
	return s, result
}

func (h history) wantWhole(t *testing.T, s *Store) {
	t.Helper()
	devices, _ := s.Devices()
	conversations, _ := s.Conversations()
	logs := map[string][]json.RawMessage{}
	for _, c := range conversations {
		_, logs[c.ID], _ = s.Conversation(c.ID)
	}
	if !reflect.DeepEqual([]any{h.devices, h.conversations, h.logs}, []any{devices, conversations, logs}) {
		t.Errorf("something is missing or changed in %+v, %+v or their logs", devices, conversations)
	}
}

// without returns the history with zeros in each page of the database that lost picks. The journal is folded in first.
func (h history) without(t *testing.T, lost func(page []byte) bool) history {
	path := filepath.Join(t.TempDir(), "relay.db")
	check(t, os.WriteFile(path, h.database, 0o600))
	check(t, os.WriteFile(path+"-wal", h.journal, 0o600))
	s, err := Open(path)
	check(t, err)
	check(t, s.Close())
	h.database, h.journal = onDisk(t, path), nil
	for page := range slices.Chunk(h.database, pages.Size) {
		if lost(page) {
			clear(page)
		}
	}
	return h
}

func TestRecover(t *testing.T) {
	h := makeHistory(t)
	const tableLeaf, tableInterior, indexLeaf = 0x0d, 0x05, 0x0a

	t.Run("takes the journal's commits, and not a deleted conversation", func(t *testing.T) {
		if len(h.journal) == 0 {
			t.Fatal("there is no journal")
		}
		s, _ := h.recover(t)
		h.wantWhole(t, s)
	})

	t.Run("needs neither the header, nor the trees, nor the indexes", func(t *testing.T) {
		s, result := h.without(t, func(page []byte) bool { return slices.Contains([]byte{'S', tableInterior, indexLeaf}, page[0]) }).recover(t)
		h.wantWhole(t, s)
		if result.Conversations != 6 || result.Devices != 2 || len(result.Incomplete) > 0 {
			t.Errorf("got %+v", result)
		}
	})

	t.Run("makes the list of conversations again from their logs", func(t *testing.T) {
		s, _ := h.without(t, func(page []byte) bool { return page[0] == tableLeaf && bytes.Contains(page, []byte("wshop")) }).recover(t)
		h.wantWhole(t, s)
	})

	t.Run("lets the conversations of a lost device go to its next pairing", func(t *testing.T) {
		s, _ := h.without(t, func(page []byte) bool { return bytes.Contains(page, []byte("ordinary")) }).recover(t)
		next := admit(t, s, 4, invite(t, s, "", Ordinary, time.Hour), "")
		if given, err := s.Transfer(h.conversations[0].Creator, next.ID); err != nil || len(given) != 6 {
			t.Errorf("got %v, %v", given, err)
		}
	})

	t.Run("keeps the entries on either side of a lost page", func(t *testing.T) {
		var lost []byte
		damaged := h.without(t, func(page []byte) bool {
			if lost == nil && bytes.Contains(page, h.logs["conversation-4"][0]) {
				lost = bytes.Clone(page)
				return true
			}
			return false
		})
		s, result := damaged.recover(t)
		_, got, _ := s.Conversation("conversation-4")
		for i, want := range h.logs["conversation-4"] {
			if !bytes.Equal(got[i], want) && !bytes.Contains(lost, want[:min(len(want), 100)]) {
				t.Errorf("entry %d is %s", i+1, got[i])
			}
		}
		if len(result.Incomplete) == 0 || !bytes.Contains(got[1], []byte("entry_lost")) {
			t.Errorf("the loss is not told: %+v, %s", result, got[1])
		}
	})

	t.Run("survives any damage", func(t *testing.T) {
		whole := h.without(t, func([]byte) bool { return false })
		for seed := range uint64(24) {
			random := rand.New(rand.NewPCG(seed, 0))
			damaged := history{database: bytes.Clone(whole.database)}
			for range 1 << random.IntN(9) {
				// The start of a page holds its pointers, where damage does most.
				at := random.IntN(len(damaged.database)/pages.Size)*pages.Size + random.IntN(1<<random.IntN(13))
				damaged.database[at] = byte(random.Uint32())
			}
			if seed%4 == 0 {
				damaged.database = damaged.database[:random.IntN(len(damaged.database))]
			}
			t.Run(fmt.Sprint(seed), func(t *testing.T) { damaged.recover(t) })
		}
	})
}

func TestARecoveredTitleLeavesOutWhatWasTakenBack(t *testing.T) {
	events := []event.Event{
		{Seq: 1, Payload: &event.Start{}},
		{Seq: 2, Payload: &event.User{Text: "Log in with hunter2"}},
		{Seq: 3, Payload: &event.Rewind{From: 2}},
		{Seq: 4, Payload: &event.User{Text: "Log in"}},
	}
	if title := recoveredTitle(events); title != "Log in" {
		t.Errorf("got %q", title)
	}
}

func TestCheckFindsDamageInsideAnEvent(t *testing.T) {
	h := makeHistory(t).without(t, func([]byte) bool { return false })
	path := filepath.Join(t.TempDir(), "relay.db")
	check(t, os.WriteFile(path, h.database, 0o600))
	check(t, Check(t.Context(), path))
	check(t, os.WriteFile(path, bytes.ReplaceAll(h.database, []byte(`"Question 3`), []byte(`?Question 3`)), 0o600))
	if err := Check(t.Context(), path); !IsDamaged(err) {
		t.Errorf("got %v", err)
	}
}

// A new table that failed this would have its rows taken for those of another.
func TestEachTableHasRowsOfItsOwnShape(t *testing.T) {
	s, _ := open(t)
	tx, err := s.db.Begin()
	check(t, err)
	defer tx.Rollback() //nolint:errcheck // It only reads.
	tables, err := readTables(tx)
	check(t, err)
	samples := map[string]any{"TEXT": "", "INTEGER": int64(0), "BLOB": []byte{}}
	for _, own := range tables {
		var row []any
		for _, c := range own.columns {
			row = append(row, samples[c.kind])
		}
		for _, other := range tables {
			if other.fits(row) != (other.name == own.name) {
				t.Errorf("a row of %s: fits %s = %t", own.name, other.name, other.fits(row))
			}
		}
	}
}
