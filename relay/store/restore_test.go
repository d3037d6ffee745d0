package store

import (
	"encoding/json"
	"path/filepath"
	"testing"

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
