package store

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
	"time"

	"myai-relay/relay/protocol"
)

func TestARestoredTaskDoesNotGoOnByItself(t *testing.T) {
	s, _ := open(t)
	first := []json.RawMessage{[]byte("{}")}
	check(t, s.Append(protocol.Conversation{ID: "chat"}, 1, first))
	check(t, s.Append(protocol.Conversation{ID: "task", Task: protocol.Task{Worker: "w", State: protocol.TaskWorking}}, 1, first))
	check(t, s.SetWaitingCall("task", "call"))

	check(t, s.Supersede(filepath.Join(t.TempDir(), "missing.db")))
	task, _, err := s.Conversation("task")
	check(t, err)
	if waiting, _ := s.WaitingCall("task"); waiting != "" || task.Task.State != protocol.TaskNeedsYou {
		t.Errorf("got %+v, with %q waiting", task.Task, waiting)
	}
}

func TestARevocationOutlastsABackupThatLacksTheDevice(t *testing.T) {
	current, currentPath := open(t)
	older, olderPath := open(t)
	newer, _ := open(t)
	stolen := admit(t, current, 1, invite(t, current, "", Ordinary, time.Hour), "")
	admit(t, newer, 1, invite(t, newer, "", Ordinary, time.Hour), "")
	_, err := current.Revoke(stolen.ID)
	check(t, err)

	check(t, older.Supersede(currentPath))
	check(t, newer.Supersede(olderPath))
	admit(t, newer, 1, nil, protocol.ErrRevoked.Code)
}

func TestADatabaseWithoutAFormatIsDamaged(t *testing.T) {
	empty := filepath.Join(t.TempDir(), "relay.db")
	check(t, os.WriteFile(empty, nil, 0o600))
	if err := Check(t.Context(), empty); !IsDamaged(err) {
		t.Errorf("an empty file: got %v", err)
	}
	for _, format := range []string{"0", "-7"} {
		s, path := open(t)
		_, err := s.db.Exec("PRAGMA user_version = " + format)
		check(t, err)
		if err := Check(t.Context(), path); !IsDamaged(err) {
			t.Errorf("format %s: got %v", format, err)
		}
	}
}
