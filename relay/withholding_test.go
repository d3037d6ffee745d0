package relay

import (
	"encoding/json"
	"strings"
	"testing"

	"myai-relay/agentloop/event"
	"myai-relay/relay/protocol"
	"myai-relay/relay/store"
	"myai-relay/test/sampletools"
)

// holds reports whether any event that the peer was sent has the text.
func (p *peer) holds(text string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return strings.Contains(string(must(json.Marshal(p.events))), text)
}

func TestASecretReachesOnlyTheModelAndTheDeviceThatReadIt(t *testing.T) {
	h := newHost(t, calls("read_file", `{"path":".env"}`), calls("edit_file", `{"path":"./.env","old_string":"hunter2","new_string":"x"}`), says("Changed."))
	laptop, watching := h.pair(store.Ordinary).watch(), h.pair(store.Ordinary).watch()
	offered := offer("first")
	offered.Workspace.Tools = []string{"read_file", "edit_file"}
	offered.Workspace = sampletools.Offer(offered.Workspace)
	offered.HandOvers = []protocol.HandOver{{Conversation: chat, Device: watching.id()}}
	do(laptop, protocol.Offer, offered)
	first := message("1")
	first.Start.Instance = protocol.OwnInstance
	do(laptop, protocol.Send, first)

	secret := event.Outcome{Status: event.StatusOK, Output: "KEY=hunter2", Secret: true}
	do(laptop, protocol.ReportResult, event.ToolResult{Call: next(laptop, protocol.RunCall).ID, Outcome: secret})
	edit := next(laptop, protocol.RunCall).ID
	do(laptop, protocol.ReportApproval, protocol.ApprovalReport{Call: edit, Approval: &protocol.Approval{Reason: protocol.AskEdit, Secret: true}})
	refused(watching, protocol.ErrDecideAtWorkspace.Code, protocol.Decide, protocol.Decision{Conversation: chat, Call: edit, Allow: true})
	secret.Changes = []event.FileChange{{Path: ".env", Diff: "-KEY=hunter2"}}
	do(laptop, protocol.ReportResult, event.ToolResult{Call: edit, Outcome: secret})
	logged[*event.TurnEnd](laptop, 1)
	c := must(h.acquire(chat))
	c.lockSettled()
	err := c.commit(change{payloads: []event.Payload{
		&event.Compaction{Through: 3, Summary: "The key was hunter2."},
		&event.Subagent{Event: event.Event{Seq: 1, Payload: &event.ToolResult{Call: "inner", Outcome: secret}}},
	}})
	c.writing.Unlock()
	if c.release(); err != nil {
		t.Fatal(err)
	}
	logged[*event.Subagent](watching, 1)
	h.stop()
	h.start()

	for _, other := range []*peer{watching, h.pair(store.Ordinary).watch(), h.admin().watch()} {
		logged[*event.Subagent](other, 1)
		if other.holds("hunter2") || !other.holds(`"withheld":true`) || !other.holds("Changed.") || logged[*event.ToolResult](other, 2).Changes[0].Path != ".env" {
			t.Errorf("another device got %s", must(json.Marshal(other.events)))
		}
	}
	if found := h.admin().finds("hunter2"); found != "" {
		t.Errorf("a search found %q", found)
	}
	laptop = laptop.again().watch()
	if logged[*event.Subagent](laptop, 1); laptop.holds("withheld") || logged[*event.ToolResult](laptop, 1).Output != "KEY=hunter2" {
		t.Errorf("the laptop got %s", must(json.Marshal(laptop.events)))
	}
}

func TestARewindTakesTheTitleBackWithItsMessage(t *testing.T) {
	h := newHost(t, says("Fine."), says("Fine again."))
	phone := h.pair(store.Ordinary).watch()
	title := func() string { return do(phone, protocol.ListConversations, protocol.None{})[0].Title }
	first, second := message("1"), message("2")
	first.Text, second.Text = "Log in with hunter2", "Log in"
	do(phone, protocol.Send, first)
	logged[*event.TurnEnd](phone, 1)
	do(phone, protocol.Rewind, protocol.RewindParams{TurnParams: protocol.TurnParams{Conversation: chat, After: int64(len(phone.events))}, From: 2})
	if title() != "" {
		t.Errorf("after the rewind, the title is %q", title())
	}
	if do(phone, protocol.Send, second); title() != "Log in" {
		t.Errorf("after the next message, the title is %q", title())
	}
}

func TestWhatIsEditedOutIsGoneFromTheTitleAndFromOtherDevices(t *testing.T) {
	h := newHost(t, says("Your password is hunter2."), says("Fine."), says("Fine again."))
	phone := h.pair(store.Ordinary).watch()
	first := message("1")
	first.Text, first.Attachments = "Log in with hunter2", []protocol.Attached{{Name: "note", Text: "hunter2"}}
	do(phone, protocol.Send, first)
	logged[*event.TurnEnd](phone, 1)
	edited := message("2")
	edited.Text, edited.Replaces = "Log in", 2
	do(phone, protocol.Send, edited)
	logged[*event.TurnEnd](phone, 2)

	other := h.pair(store.Ordinary).watch()
	logged[*event.TurnEnd](other, 2)
	if title := do(other, protocol.ListConversations, protocol.None{})[0].Title; title != "Log in" || other.holds("hunter2") || !other.holds("Fine.") {
		t.Errorf("%q: %s", title, must(json.Marshal(other.events)))
	}

	do(phone, protocol.RenameConversation, protocol.Rename{ID: chat, Name: "Mine"})
	edited.ID, edited.Text, edited.Replaces = "3", "Log out", messageNumbers(other.events)[0]
	do(phone, protocol.Send, edited)
	if title := do(other, protocol.ListConversations, protocol.None{})[0].Title; title != "Mine" {
		t.Errorf("a chosen title became %q", title)
	}
}
