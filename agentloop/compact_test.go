package agentloop

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"myai-relay/agentloop/event"
	"myai-relay/agentloop/prompt"
	_ "myai-relay/test/seeded"
)

func isNotesRequest(request Request) bool {
	return strings.Contains(lastMessage(request).Text, "Write brief notes for yourself")
}

// strictly is a server that counts tokens, refuses what overflows, and writes notes when asked. Other requests go to next.
func strictly(next script) script {
	step := 0
	return func(ctx context.Context, _ int, request Request, emit func(event.StreamKind, string)) (Reply, error) {
		if countTokens(request) > request.Window {
			return Reply{}, ErrOverflow
		}
		if isNotesRequest(request) {
			emit(event.StreamText, "The parser is half done.")
			return Reply{}, nil
		}
		reply, err := next(ctx, step, request, emit)
		step++
		reply.Usage.PromptTokens = countTokens(request)
		return reply, err
	}
}

// working reads and edits a new file at each step, then answers.
func working(steps int) script {
	return func(ctx context.Context, n int, request Request, emit func(event.StreamKind, string)) (Reply, error) {
		switch {
		case n >= steps:
			return say("Done")(ctx, n, request, emit)
		case n%10 == 0:
			return Reply{Calls: []event.Call{call("write_file", fmt.Sprintf(`{"path":"out%d.go","content":"package out"}`, n))}}, nil
		}
		return Reply{Calls: []event.Call{readCall(fmt.Sprintf("in%d.go", n))}}, nil
	}
}

func filesOf(lines int) func(context.Context, event.ToolCall) event.Outcome {
	return func(_ context.Context, call event.ToolCall) event.Outcome {
		if call.Name == "write_file" {
			return event.Outcome{Status: event.StatusOK, Output: "Written", Changes: []event.FileChange{{Path: strings.Split(string(call.Args), `"`)[7]}}}
		}
		return succeed(strings.Repeat("if err != nil { return err } // TODO\n", lines))
	}
}

func (w *world) wantEveryRequestToFitAndHold(task string) {
	w.t.Helper()
	for i, request := range w.backend.requests {
		if countTokens(request) > request.Window || request.Messages[0].Role != prompt.RoleSystem || !strings.Contains(promptText(request), task) {
			w.t.Fatalf("request %d, of %d tokens, overflows or lacks the task:\n%s", i, countTokens(request), promptText(request))
		}
	}
}

func TestHugeResultInASmallWindow(t *testing.T) {
	w := newWorld(t, calling(call("grep", `{"pattern":"TODO"}`)), say("Many"))
	w.backend.window, w.tool = 4096, filesOf(1100)
	wantEqual(t, "end", w.send("find TODO").Reason, event.EndAnswered)
	w.wantEveryRequestToFitAndHold("find TODO")
	wantText(t, lastMessage(w.lastRequest()).Text, "cut to fit the window")
	wantEqual(t, "the log keeps it all", len(logged[*event.ToolResult](w)[0].Output) > 40_000, true)
}

func TestTwoHundredStepsInASmallWindow(t *testing.T) {
	const task = "Port the parser to Go, and keep the error messages."
	for _, window := range []int{4096, 8192} {
		for _, lines := range []int{1, 40, 1000} {
			w := newWorld(t, strictly(working(200)))
			w.backend.window, w.tool = window, filesOf(lines)
			wantEqual(t, "end", w.send(task), &event.TurnEnd{Reason: event.EndAnswered})
			wantEqual(t, "calls run", len(w.ran), 200)
			w.wantEveryRequestToFitAndHold(task)
			wantText(t, promptText(w.lastRequest()), "out190.go")
			for _, compaction := range logged[*event.Compaction](w) {
				if compaction.Summary != "" {
					wantText(t, compaction.Summary, task, "Files changed", "The parser is half done.")
				}
				if compaction.TokensAfter >= compaction.TokensBefore {
					t.Errorf("a compaction gained nothing: %+v", compaction)
				}
			}
			t.Logf("window %d, results of %d lines: %d compactions, %d summaries", window, lines, len(logged[*event.Compaction](w)), len(w.backend.requests)-201)
		}
	}
}

func TestOldOutputIsShedBeforeAnythingIsSummarised(t *testing.T) {
	w := newWorld(t, strictly(working(14)))
	w.backend.window, w.tool = 8192, filesOf(40)
	w.send("Go")
	wantEqual(t, "summary", logged[*event.Compaction](w)[0].Summary, "")
	wantText(t, promptText(w.lastRequest()), "old output was cut", "in1.go")
	wantEqual(t, "latest result is whole", strings.Count(lastMessage(w.lastRequest()).Text, "TODO"), 40)
}

func TestOneNoticeAsTheWindowFills(t *testing.T) {
	using := func(tokens int) script { return replying("Ok", Reply{Usage: event.Usage{PromptTokens: tokens}}, nil) }
	w := newWorld(t, using(3200), using(3300), using(3350))
	w.backend.window = 4096
	w.send("One")
	wantEqual(t, "notices at 78%", len(logged[*event.Notice](w)), 0)
	w.send("Two")
	w.send("Three")
	wantEqual(t, "notices", len(logged[*event.Notice](w)), 1)
	wantText(t, logged[*event.Notice](w)[0].Text, "80%")
}

func TestPromptCutByTheServerIsReported(t *testing.T) {
	for counted, want := range map[int]int{2050: 1, 7000: 0, 0: 0} {
		w := newWorld(t, replying("Invented", Reply{Usage: event.Usage{PromptTokens: counted}}, nil))
		w.send(strings.Repeat("the quick brown fox ", 1600))
		wantEqual(t, fmt.Sprint("notices at a count of ", counted), len(logged[*event.Notice](w)), want)
	}
}

func TestOverflowErrorCompactsAndRetries(t *testing.T) {
	w := newWorld(t, calling(readCall("a")), calling(readCall("b")), fail(ErrOverflow), say("Done"))
	w.tool = filesOf(200)
	wantEqual(t, "end", w.send("Fix the build").Reason, event.EndAnswered)
	wantEqual(t, "smaller", countTokens(w.lastRequest()) < countTokens(w.backend.requests[2]), true)
	w.wantEveryRequestToFitAndHold("Fix the build")
}

func TestOversizedMessageIsRefusedAndDoesNotBlockTheNext(t *testing.T) {
	w := newWorld(t, strictly(say("Hi")))
	w.backend.window = 8192
	wantText(t, w.send(strings.Repeat("log line\n", 100_000)).Error, "needs about", "attach")
	wantEqual(t, "requests", len(w.backend.requests), 0)
	wantEqual(t, "end of the next turn", w.send("Never mind").Reason, event.EndAnswered)
	wantEqual(t, "next message", lastMessage(w.lastRequest()).Text, "Never mind")
}

func TestCompactOnDemand(t *testing.T) {
	w := newWorld(t, strictly(working(3)))
	w.tool = filesOf(100)
	compact := func() *event.TurnEnd {
		wantEqual(t, "error", w.loop.Compact(t.Context(), w.fakeConversation), nil)
		return w.events[len(w.events)-1].Payload.(*event.TurnEnd)
	}
	wantText(t, compact().Error, "nothing to compact")
	w.send("Port the parser")
	w.send("Ne touche pas à l'API")
	shown := w.streamed.String()
	wantEqual(t, "end", compact().Reason, event.EndAnswered)
	w.wantGrowingPrompt()
	wantEqual(t, "streamed", w.streamed.String(), shown)

	w.send("Next")
	wantEqual(t, "roles", roles(w.lastRequest()), "system user user")
	wantText(t, w.lastRequest().Messages[1].Text, "Port the parser", "Ne touche pas à l'API", "Files changed: out0.go", "in2.go", "The parser is half done.")
}

func TestTaskOutlivesAModelThatWritesNoNotes(t *testing.T) {
	w := newWorld(t, working(200))
	w.backend.window, w.tool = 8192, filesOf(40)
	wantEqual(t, "end", w.send("Port the parser").Reason, event.EndAnswered)
	w.wantEveryRequestToFitAndHold("Port the parser")
}

// Whatever a conversation goes through, its requests are well formed and fit, and only a compaction breaks their prefix.
func TestAnyConversationKeepsItsPromptSound(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		var w *world
		var previous Request
		compactions, messages := 0, 0
		message := func() *event.User {
			messages++
			return &event.User{Text: fmt.Sprint("message ", messages, strings.Repeat(" word", rapid.IntRange(0, 150).Draw(rt, "words"))), Plan: rapid.Bool().Draw(rt, "plan")}
		}
		w = newWorld(t, strictly(func(_ context.Context, n int, request Request, emit func(event.StreamKind, string)) (Reply, error) {
			if now := len(logged[*event.Compaction](w)); now == compactions && n > 0 && !isPrefix(previous, request) {
				rt.Fatalf("the prefix broke:\n%s\n---\n%s", promptText(previous), promptText(request))
			}
			previous, compactions = request, len(logged[*event.Compaction](w))
			checkShape(rt, request, messages)
			if rapid.IntRange(0, 5).Draw(rt, "steer") == 5 {
				w.log(message())
			}
			emit(event.StreamText, strings.Repeat("text ", rapid.IntRange(1, 300).Draw(rt, "text")))
			var reply Reply
			for i := range rapid.IntRange(0, 3).Draw(rt, "calls") {
				reply.Calls = append(reply.Calls, commandCall(fmt.Sprint(n, i)))
			}
			return reply, nil
		}))
		w.backend.window = rapid.SampledFrom([]int{4096, 8192}).Draw(rt, "window")
		w.tool = filesOf(rapid.IntRange(0, 200).Draw(rt, "lines"))
		for range rapid.IntRange(1, 6).Draw(rt, "turns") {
			w.log(message())
			if end := w.run(context.Background()); end.Reason != event.EndAnswered {
				rt.Fatalf("%+v", end)
			}
		}
	})
}

func checkShape(t *rapid.T, request Request, latest int) {
	wantResults := 0
	for _, message := range request.Messages {
		if (message.Role == prompt.RoleTool) != (wantResults > 0) || message.Text == "" {
			t.Fatalf("calls and results do not pair: %s", roles(request))
		}
		wantResults = max(wantResults-1, 0) + len(message.Calls)
	}
	text := promptText(request)
	if !strings.Contains(text, "message 1") || !strings.Contains(text, fmt.Sprint("message ", latest)) || request.Messages[1].Role != prompt.RoleUser {
		t.Fatalf("the first or the latest message is missing:\n%s", text)
	}
}

// BenchmarkStep shows that a step costs the same in a short turn and in a long one.
func BenchmarkStep(b *testing.B) {
	for _, steps := range []int{20, 200, 2000} {
		b.Run(fmt.Sprint(steps, "_steps"), func(b *testing.B) {
			for b.Loop() {
				w := newWorld(b, working(steps))
				w.backend.window, w.tool = 8192, filesOf(10)
				w.loop = New(w.backend, Options{StepLimit: 2 * steps})
				w.send("Go")
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*steps), "µs/step")
		})
	}
}

// BenchmarkNextMessage measures a turn that follows 10,000 messages.
func BenchmarkNextMessage(b *testing.B) {
	w := newWorld(b, say("Ok"))
	for turn := 1; turn <= 5000; turn++ {
		w.log(&event.User{Text: strings.Repeat("a question ", 20)})
		w.log(&event.Assistant{Text: strings.Repeat("an answer ", 150), Saw: int64(len(w.events))}, &event.TurnEnd{Reason: event.EndAnswered})
		if turn%40 == 0 {
			w.log(&event.Compaction{Through: int64(len(w.events)), Summary: "A summary"})
		}
	}
	for b.Loop() {
		w.send("Go")
	}
}
