package agentloop

import (
	"strings"
	"testing"

	"myai-relay/agentloop/event"
)

func eventsOf(payloads ...event.Payload) []event.Event {
	events := []event.Event{{Seq: 1, Payload: &event.Start{Model: "first", Tools: offeredTools(testWorkspace())}}}
	for i, payload := range payloads {
		events = append(events, event.Event{Seq: int64(i + 2), Payload: payload})
	}
	return events
}

func TestVisible(t *testing.T) {
	events := eventsOf(&event.User{}, &event.Assistant{}, &event.ModelChange{Model: "second"}, &event.Rewind{From: 3}, &event.Assistant{}, &event.Rewind{From: 2}, &event.User{})
	var seqs []int64
	for _, ev := range event.Visible(events) {
		seqs = append(seqs, ev.Seq)
	}
	wantEqual(t, "visible", seqs, []int64{1, 4, 8})
	wantEqual(t, "model", event.CurrentModel(events), "second")
}

func TestUnanswered(t *testing.T) {
	answered := &event.TurnEnd{Reason: event.EndAnswered}
	for name, test := range map[string]struct {
		events []event.Event
		want   bool
	}{
		"nothing said":           {eventsOf(), false},
		"new message":            {eventsOf(&event.User{}), true},
		"seen":                   {eventsOf(&event.User{}, &event.Assistant{Saw: 2}, answered), false},
		"came during the answer": {eventsOf(&event.User{}, &event.User{}, &event.Assistant{Saw: 2}, answered), true},
		"stopped":                {eventsOf(&event.User{}, &event.TurnEnd{Reason: event.EndStopped}), false},
		"failed":                 {eventsOf(&event.User{}, &event.TurnEnd{Reason: event.EndFailed}), false},
		"answer withdrawn":       {eventsOf(&event.User{}, &event.Assistant{Saw: 2}, answered, &event.Rewind{From: 3}), true},
	} {
		wantEqual(t, name, event.Unanswered(test.events), test.want)
	}
}

func TestInterrupted(t *testing.T) {
	step := &event.Assistant{Calls: []event.Call{{ID: "1", Name: "read_file"}, {ID: "2", Name: "edit_file"}, {ID: "3", Name: "run_command"}}}
	for name, test := range map[string]struct {
		events []event.Event
		want   []string
	}{
		"between turns": {eventsOf(&event.User{}, &event.TurnEnd{}, &event.Undo{}, &event.ModelChange{}), nil},
		"while writing": {eventsOf(&event.User{}), []string{"interrupted"}},
		"while reading": {eventsOf(&event.User{}, step), []string{"1 cancelled", "2 cancelled", "3 cancelled", "interrupted"}},
		"while editing": {eventsOf(&event.User{}, step, &event.ToolResult{Call: "1"}), []string{"2 unknown", "3 cancelled", "interrupted"}},
	} {
		var got []string
		for _, payload := range Interrupted(test.events) {
			if result, ok := payload.(*event.ToolResult); ok {
				got = append(got, result.Call+" "+string(result.Status))
			} else {
				got = append(got, string(payload.(*event.TurnEnd).Reason))
			}
		}
		wantEqual(t, name, got, test.want)
	}
}

func TestRetryAsksTheSameAgain(t *testing.T) {
	w := newWorld(t, say("Wrong"), say("Right"))
	w.send("Go")
	w.log(&event.Rewind{From: 3})
	w.run(t.Context())
	wantEqual(t, "request", w.backend.requests[1], w.backend.requests[0])
}

func TestCallWhoseResultWasWithdrawnIsNotRunAgain(t *testing.T) {
	w := newWorld(t, calling(commandCall("build"), commandCall("deploy")), say("Done"))
	w.send("Go")
	before := promptText(w.lastRequest())
	w.log(&event.Rewind{From: 4})
	w.send("Status?")
	if after := promptText(w.lastRequest()); strings.Contains(after, "may or may not") || strings.Contains(after, notRun.Output) {
		t.Errorf("the results changed from %q to %q", before, after)
	}
	wantEqual(t, "calls run", len(w.ran), 2)
}
