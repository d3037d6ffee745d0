package prompt

import (
	"slices"
	"strings"
	"testing"

	"myai-relay/agentloop/event"
)

func TestTheModelIsToldOfARedo(t *testing.T) {
	text := undoText(&event.Undo{Restored: []string{"a.go"}, More: 2, Redo: true})
	if !strings.Contains(text, "brought back") || !strings.Contains(text, "a.go, and 2 more.") {
		t.Errorf("the model reads %q", text)
	}
}

func TestARewindKeepsTheUndoOfATurnThatStays(t *testing.T) {
	for from, want := range map[int64][]int64{4: {1, 2, 3, 6}, 5: {1, 2, 3, 4, 6}, 2: {1}} {
		var events []event.Event
		for i, payload := range []event.Payload{
			&event.Start{}, &event.User{}, &event.TurnEnd{}, &event.User{}, &event.TurnEnd{},
			&event.Undo{Turn: 2}, &event.Undo{Turn: 4}, &event.Rewind{From: from},
		} {
			events = append(events, event.Event{Seq: int64(i + 1), Payload: payload})
		}
		var got []int64
		for _, ev := range event.Visible(events) {
			got = append(got, ev.Seq)
		}
		if !slices.Equal(got, want) {
			t.Errorf("a rewind from %d leaves %v, want %v", from, got, want)
		}
	}
}
