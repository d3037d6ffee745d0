package agentloop

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"myai-relay/agentloop/event"
)

// endless streams a start, then one piece until the request is cancelled. It counts the pieces.
func endless(kind event.StreamKind, start string, piece func(n int) string, count *int) script {
	return func(ctx context.Context, _ int, _ Request, emit func(event.StreamKind, string)) (Reply, error) {
		for emit(kind, start); ctx.Err() == nil; *count++ {
			emit(kind, piece(*count))
		}
		return Reply{}, ctx.Err()
	}
}

func always(text string) func(int) string { return func(int) string { return text } }

// firstReply sends a message, and returns the model's first message to be logged.
func firstReply(w *world) *event.Assistant {
	w.send("Go")
	return logged[*event.Assistant](w)[0]
}

func TestAReplyStopsAfterItsCalls(t *testing.T) {
	pieces := 0
	const written = "I will look.\n<tool_call>\n" + `{"tool": "read_file", "arguments": {"path": "a.go"}}` + "\n</tool_call>\n"
	w := newWorld(t, endless(event.StreamText, written, always("It holds "), &pieces), say("Done."))
	message := firstReply(w)
	wantEqual(t, "text", message.Text, "I will look.")
	wantEqual(t, "cut", message.Cut, "")
	wantEqual(t, "calls run", len(w.ran), 1)
	wantEqual(t, "guessed", w.ran[0].Guessed, false)
	wantEqual(t, "stopped early", pieces < 6, true)
}

func TestNoChangingCallOfACutReplyRuns(t *testing.T) {
	w := newWorld(t, replying("", Reply{OutOfTokens: true, Calls: []event.Call{readCall("a"), call("write_file", `{"path":"a","content":"ha"}`)}}, nil), say("Done."))
	w.send("Go")
	wantEqual(t, "calls run", len(w.ran), 1)
	wantEqual(t, "call", w.ran[0].Name, "read_file")
	wantText(t, promptText(w.backend.requests[1]), "Nothing was done", "smaller pieces")
}

func TestCallsInProse(t *testing.T) {
	const plain = `{"name":"run_command","arguments":{"command":"rm a"}}`
	const fenced, tagged = "```json\n" + plain + "\n```", "<tool_call>" + plain + "</tool_call>"
	for text, guessed := range map[string]bool{
		"Never send this:\n" + fenced: false, "It is written so.\n\n    " + tagged: false,
		"This removes it.\n" + fenced: true, "One can send " + tagged + " to remove it.": true,
	} {
		w := newWorld(t, say(text), say("Done."))
		wantEqual(t, "text", firstReply(w).Text, text)
		wantEqual(t, text+": run", len(w.ran) > 0, guessed)
		wantEqual(t, text+": guessed", guessed && w.ran[0].Guessed, guessed)
	}
}

func TestTheSameCallRunsOnce(t *testing.T) {
	test, edit := commandCall("make test"), call("write_file", `{"path":"a","content":"b"}`)
	for want, calls := range map[int][]event.Call{
		1: slices.Repeat([]event.Call{commandCall("echo row >> log")}, 8),
		3: slices.Repeat([]event.Call{test, edit}, 4),
	} {
		w := newWorld(t, calling(calls...), say("Done."))
		wantEqual(t, "calls", len(firstReply(w).Calls), want)
		wantEqual(t, "calls run", len(w.ran), want)
	}
}

func TestARunawayIsCutOffAndAskedAgain(t *testing.T) {
	for name, test := range map[string]struct {
		kind  event.StreamKind
		piece func(int) string
		most  int
	}{
		"one sentence":     {event.StreamText, always("I will fix the file now. "), 120},
		"circling":         {event.StreamThinking, always("Wait, let me check that again. "), 120},
		"endless thinking": {event.StreamThinking, func(n int) string { return fmt.Sprintf("Now I consider the case of %d. ", n) }, 2500},
	} {
		pieces := 0
		w := newWorld(t, endless(test.kind, "", test.piece, &pieces), say("Done."))
		wantEqual(t, name, firstReply(w).Text, "Done.")
		wantEqual(t, name+": shown", w.streamed.String(), "Done.")
		wantEqual(t, name+": stopped early", pieces <= test.most, true)
		wantEqual(t, name+": without thinking", w.backend.requests[1].NoThinking, test.kind == event.StreamThinking)

		w = newWorld(t, endless(test.kind, "", test.piece, &pieces))
		wantEqual(t, name+": end", w.send("Go").Reason, event.EndCutShort)
		wantEqual(t, name+": requests", len(w.backend.requests), 1+maxRunawayRetries)
	}
}

func TestRepetitiveCodePasses(t *testing.T) {
	text := "```\n" + strings.Repeat("This line fills the fixture.\n", 300) + "```"
	wantEqual(t, "text", firstReply(newWorld(t, say(text))).Text, text)
}
