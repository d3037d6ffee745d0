package agentloop

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"myai-relay/agentloop/event"
)

func statuses(w *world) []event.Status {
	var found []event.Status
	for _, result := range logged[*event.ToolResult](w) {
		found = append(found, result.Status)
	}
	return found
}

func TestReadsRunTogetherAndChangesInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		calls := []event.Call{readCall("3s"), readCall("1s"), commandCall("2s"), commandCall("4s")}
		w := newWorld(t, calling(calls...), say("Done"))
		begin := time.Now()
		w.tool = func(_ context.Context, call event.ToolCall) event.Outcome {
			started := time.Since(begin)
			duration, _ := time.ParseDuration(strings.Split(string(call.Args), `"`)[3])
			time.Sleep(duration)
			return succeed(fmt.Sprint(duration, " from ", started, " after ", len(logged[*event.ToolResult](w))))
		}
		w.send("Go")
		var results []string
		for _, message := range w.lastRequest().Messages[3:] {
			results = append(results, message.Text)
		}
		wantEqual(t, "results, in the order of the calls", results, []string{"3s from 0s after 1", "1s from 0s after 0", "2s from 3s after 2", "4s from 5s after 3"})
	})
}

func TestStopGivesEveryCallOneResult(t *testing.T) {
	w := newWorld(t, calling(commandCall("sleep 60"), commandCall("touch m"), readCall("m")))
	ctx, stop := context.WithCancel(t.Context())
	w.tool = func(context.Context, event.ToolCall) event.Outcome {
		stop()
		return event.Outcome{Status: event.StatusCancelled}
	}
	wantEqual(t, "end", (<-w.start(ctx)).Reason, event.EndStopped)
	wantEqual(t, "statuses", statuses(w), []event.Status{event.StatusCancelled, event.StatusCancelled, event.StatusCancelled})
	wantEqual(t, "calls run", len(w.ran), 1)
}

func TestCallWrittenAsTextIsRun(t *testing.T) {
	w := newWorld(t, say("Ok.\n<function=write_file>\n<parameter=path>\na.txt\n</parameter>\n<parameter=content>\nhi\n</parameter>\n</function>"), say("Done"))
	w.send("Go")
	wantEqual(t, "text", logged[*event.Assistant](w)[0].Text, "Ok.")
	wantEqual(t, "streamed", w.streamed.String(), "Ok.\nDone")
	wantEqual(t, "arguments", string(w.ran[0].Args), `{"content":"hi","path":"a.txt"}`)
}

func TestBadCallNeverReachesTheWorkspace(t *testing.T) {
	w := newWorld(t, calling(call("write_file", `{"path":"a.txt"}`), call("read_file", `{"path":`), call("Bash", `{"cmd":"ls"}`)), say("Done"))
	w.send("Go")
	wantText(t, promptText(w.lastRequest()), "content is missing", "not valid JSON")
	wantEqual(t, "statuses", statuses(w), []event.Status{event.StatusError, event.StatusError, event.StatusOK})
	wantEqual(t, "calls run", len(w.ran), 1)
	wantEqual(t, "repaired name", w.ran[0].Name, "run_command")
}

func TestModelWithoutToolSupportIsPrompted(t *testing.T) {
	const written = "<tool_call>\n{\"name\": \"read_file\", \"arguments\": {\"path\":\"a\"}}\n</tool_call>"
	w := newWorld(t, say(written), say("Done"))
	w.backend.models[0].Tools = false
	w.send("Go")
	request := w.lastRequest()
	wantEqual(t, "native tools", len(request.Tools), 0)
	wantEqual(t, "roles", roles(request), "system user assistant user")
	wantText(t, request.Messages[0].Text, "<tool_call>", "edit_file", "old_string")
	wantEqual(t, "the call, as the model reads it again", request.Messages[2].Text, written)
	wantText(t, lastMessage(request).Text, "<tool_response>", "result of")
	w.wantGrowingPrompt()
}

func TestLoopGuardWarnsThenStops(t *testing.T) {
	const warnAtRepeat, stopAtRepeat = 3, 5
	w := newWorld(t, calling(call("list_dir", `{"path":"."}`)))
	wantEqual(t, "end", w.send("Go").Reason, event.EndLooping)
	wantEqual(t, "calls run", len(w.ran), stopAtRepeat)
	for calls, request := range w.backend.requests {
		wantEqual(t, fmt.Sprint("warned after ", calls), strings.Contains(lastMessage(request).Text, "repeating"), calls >= warnAtRepeat)
	}
	w.run(t.Context())
	wantEqual(t, "calls run after Continue", len(w.ran), 2*stopAtRepeat)
	w.wantGrowingPrompt()
}

func TestLoopGuardTellsWorkFromCircles(t *testing.T) {
	edit := func(from, to int) event.Call {
		return call("edit_file", fmt.Sprintf(`{"path":"a","old_string":"%d","new_string":"%d"}`, from, to))
	}
	for name, test := range map[string]struct {
		round func(i int) []event.Call
		want  event.EndReason
	}{
		"different edits of one file": {func(i int) []event.Call { return []event.Call{edit(i, i+1)} }, event.EndAnswered},
		"read, edit, read, test": {func(i int) []event.Call {
			return []event.Call{readCall("a"), edit(i, i+1), readCall("a"), commandCall("test")}
		}, event.EndAnswered},
		"waiting for a command":   {func(int) []event.Call { return []event.Call{call("read_output", `{"id":"1"}`)} }, event.EndAnswered},
		"an edit and its reverse": {func(int) []event.Call { return []event.Call{edit(0, 1), edit(1, 0)} }, event.EndLooping},
		"a cycle of three reads":  {func(int) []event.Call { return []event.Call{readCall("a"), readCall("b"), readCall("c")} }, event.EndLooping},
	} {
		var scripts []script
		for i := range 8 {
			for _, call := range test.round(i) {
				scripts = append(scripts, calling(call))
			}
		}
		w := newWorld(t, append(scripts, say("Done"))...)
		w.tool = func(_ context.Context, call event.ToolCall) event.Outcome {
			if call.Name == "edit_file" {
				return event.Outcome{Status: event.StatusOK, Output: "Edited", Changes: []event.FileChange{{Path: "a"}}}
			}
			return succeed("the same")
		}
		wantEqual(t, name, w.send("Go").Reason, test.want)
		wantEqual(t, name+" was warned", strings.Contains(promptText(w.lastRequest()), "repeating"), test.want == event.EndLooping)
	}
}

func TestAskUser(t *testing.T) {
	asking := calling(call("ask_user", `{"question":"Which database?","options":["Postgres","SQLite"]}`))
	w := newWorld(t, asking, say("Done"), asking, say("Done"))
	w.answers = []string{"SQLite"}
	w.send("Go")
	wantEqual(t, "result", lastMessage(w.lastRequest()).Text, "Which database?\nAnswer: SQLite")
	w.answers = nil
	w.send("Again")
	wantText(t, lastMessage(w.lastRequest()).Text, "did not answer")
	wantEqual(t, "calls sent to the workspace", len(w.ran), 0)
}

func TestNoQuestionIsAskedOverAnUnreadMessage(t *testing.T) {
	var w *world
	w = newWorld(t, func(context.Context, int, Request, func(event.StreamKind, string)) (Reply, error) {
		w.log(&event.User{Text: "Use SQLite"})
		return Reply{Calls: []event.Call{call("ask_user", `{"question":"Which database?"}`)}}, nil
	}, say("Done"))
	w.answers = []string{"Postgres"}
	w.send("Go")
	wantText(t, promptText(w.lastRequest()), "did not answer, and wrote the next message instead.\nUse SQLite")
}
