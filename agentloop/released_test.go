package agentloop

import (
	"database/sql"
	"encoding/json"
	"testing"

	_ "modernc.org/sqlite"

	"myai-relay/agentloop/event"
)

func TestConversationOfVersion01GetsTodaysTools(t *testing.T) {
	db, err := sql.Open("sqlite", "file:../test/testdata/format-1/host/relay.db?immutable=1")
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	var stored string
	const firstInWorkspace = `SELECT json FROM events WHERE seq = 1 AND json ->> 'workspace' IS NOT NULL`
	if err := db.QueryRowContext(t.Context(), firstInWorkspace).Scan(&stored); err != nil {
		t.Fatal(err)
	}

	old, fresh := newWorld(t, say("One")), newWorld(t, say("One"))
	old.events = nil
	wantEqual(t, "reading the old start", json.Unmarshal([]byte("["+stored+"]"), &old.events), nil)
	for _, w := range []*world{old, fresh} {
		w.offer = testWorkspace()
		w.send("One")
	}
	wantEqual(t, "changes of tools", len(logged[*event.ToolsChange](old)), 1)
	wantEqual(t, "the model's tools", old.lastRequest().Tools, fresh.lastRequest().Tools)
	wantEqual(t, "the tools' traits", event.CurrentTools(old.Events()), event.CurrentTools(fresh.Events()))
}
