package agentloop

import (
	"strings"
	"testing"
)

func eventsOf(payloads ...Payload) []Event {
	events := []Event{{Seq: 1, Payload: &Start{Model: "first"}}}
	for i, payload := range payloads {
		events = append(events, Event{Seq: int64(i + 2), Payload: payload})
	}
	return events
}

func TestVisible(t *testing.T) {
	events := eventsOf(&User{}, &Assistant{}, &ModelChange{"second"}, &Rewind{From: 3}, &Assistant{}, &Rewind{From: 2}, &User{})
	var seqs []int64
	for _, event := range Visible(events) {
		seqs = append(seqs, event.Seq)
	}
	wantEqual(t, "visible", seqs, []int64{1, 4, 8})
	wantEqual(t, "model", CurrentModel(events), "second")
}

func TestUnanswered(t *testing.T) {
	answered := &TurnEnd{Reason: EndAnswered}
	for name, test := range map[string]struct {
		events []Event
		want   bool
	}{
		"nothing said":           {eventsOf(), false},
		"new message":            {eventsOf(&User{}), true},
		"seen":                   {eventsOf(&User{}, &Assistant{Saw: 2}, answered), false},
		"came during the answer": {eventsOf(&User{}, &User{}, &Assistant{Saw: 2}, answered), true},
		"stopped":                {eventsOf(&User{}, &TurnEnd{Reason: EndStopped}), false},
		"failed":                 {eventsOf(&User{}, &TurnEnd{Reason: EndFailed}), false},
		"answer withdrawn":       {eventsOf(&User{}, &Assistant{Saw: 2}, answered, &Rewind{From: 3}), true},
	} {
		wantEqual(t, name, Unanswered(test.events), test.want)
	}
}

func TestInterrupted(t *testing.T) {
	step := &Assistant{Calls: []Call{{ID: "1", Name: "read_file"}, {ID: "2", Name: "edit_file"}, {ID: "3", Name: "run_command"}}}
	for name, test := range map[string]struct {
		events []Event
		want   []string
	}{
		"between turns": {eventsOf(&User{}, &TurnEnd{}, &Undo{}, &ModelChange{}), nil},
		"while writing": {eventsOf(&User{}), []string{"interrupted"}},
		"while reading": {eventsOf(&User{}, step), []string{"1 cancelled", "2 cancelled", "3 cancelled", "interrupted"}},
		"while editing": {eventsOf(&User{}, step, &ToolResult{Call: "1"}), []string{"2 unknown", "3 cancelled", "interrupted"}},
	} {
		var got []string
		for _, payload := range Interrupted(test.events) {
			if result, ok := payload.(*ToolResult); ok {
				got = append(got, result.Call+" "+string(result.Status))
			} else {
				got = append(got, string(payload.(*TurnEnd).Reason))
			}
		}
		wantEqual(t, name, got, test.want)
	}
}

func TestRetryAsksTheSameAgain(t *testing.T) {
	w := newWorld(t, say("Wrong"), say("Right"))
	w.send("Go")
	w.log(&Rewind{From: 3})
	w.run(t.Context())
	wantEqual(t, "request", w.backend.requests[1], w.backend.requests[0])
}

func TestCallWhoseResultWasWithdrawnIsNotRunAgain(t *testing.T) {
	w := newWorld(t, calling(commandCall("build"), commandCall("deploy")), say("Done"))
	w.send("Go")
	before := promptText(w.lastRequest())
	w.log(&Rewind{From: 4})
	w.send("Status?")
	if after := promptText(w.lastRequest()); strings.Contains(after, "may or may not") || strings.Contains(after, notRun.Output) {
		t.Errorf("the results changed from %q to %q", before, after)
	}
	wantEqual(t, "calls run", len(w.ran), 2)
}
