package agentloop

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"myai-relay/agentloop/event"
	"myai-relay/agentloop/prompt"
)

// testRun is 800 lines of go test -v, with one failure in the middle.
func testRun() event.Outcome {
	var output strings.Builder
	for i := range 400 {
		if fmt.Fprintf(&output, "=== RUN   TestCase%d\n--- PASS: TestCase%d (0.00s)\n", i, i); i == 200 {
			output.WriteString("    cart_test.go:41: got 3, want 4\n--- FAIL: TestTotal (0.00s)\n")
		}
	}
	return event.Outcome{Status: event.StatusError, Output: output.String() + "FAIL\n[Exit code 1.]"}
}

func TestFailureOutlivesCutsSheddingAndSummaries(t *testing.T) {
	const path = "services/billing/internal/invoices/rendering/portable_document_format.go"
	todos := call(event.TodoTool, `{"open":["Round the total","Update the docs"],"done":["Find the cause"]}`)
	w := newWorld(t, strictly(sequence(calling(todos, commandCall("go test -v")), func(ctx context.Context, n int, request Request, emit func(event.StreamKind, string)) (Reply, error) {
		if n > 8 {
			return say("Not yet.")(ctx, n, request, emit)
		}
		return Reply{Calls: []event.Call{readCall(fmt.Sprint(n, path))}}, nil
	})))
	w.backend.window = 8192
	w.tool = func(ctx context.Context, call event.ToolCall) event.Outcome {
		if call.Name == "run_command" {
			return testRun()
		}
		return filesOf(100)(ctx, call)
	}
	w.send("Look into it")
	wantEqual(t, "shed", len(logged[*event.Compaction](w)) > 0, true)
	for _, request := range w.backend.requests[1:] {
		wantText(t, promptText(request), "got 3, want 4", "--- FAIL: TestTotal", "Exit code 1")
	}
	if err := w.loop.Compact(t.Context(), w.fakeConversation); err != nil {
		t.Fatal(err)
	}
	summaries := logged[*event.Compaction](w)
	wantText(t, summaries[len(summaries)-1].Summary, "`go test -v` failed", "got 3, want 4", "Exit code 1",
		"Still to do:\n- Round the total\n- Update the docs", "read_file 8"+path)
}

func TestReadGetsWhatEditsLeave(t *testing.T) {
	readBytes := func(calls ...event.Call) int {
		w := newWorld(t, calling(calls...), say("Done"))
		w.backend.window = 16384
		w.tool = func(_ context.Context, call event.ToolCall) event.Outcome {
			if call.Name == "read_file" {
				return succeed(strings.Repeat("a line\n", call.ReadBytes/7))
			}
			return succeed("Edited.")
		}
		w.send("Go")
		for _, message := range w.lastRequest().Messages {
			if message.Role == prompt.RoleTool && strings.Contains(message.Text, "cut to fit") {
				t.Error("a read that kept to its budget was cut")
			}
		}
		return w.ran[len(w.ran)-1].ReadBytes
	}
	edit := func(path string) event.Call {
		return newCall("edit_file", map[string]string{"path": path, "old_string": "a", "new_string": "b"})
	}
	alone := readBytes(readCall("a"))
	if after := readBytes(edit("b"), edit("c"), edit("d"), readCall("a")); after < alone*9/10 {
		t.Errorf("the read got %d bytes after edits, and %d alone", after, alone)
	}
	if shared := readBytes(readCall("a"), readCall("b")); shared > alone*6/10 {
		t.Errorf("one of two reads got %d bytes of %d", shared, alone)
	}
}
