package agentloop

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"myai-relay/agentloop/event"
	"myai-relay/agentloop/problem"
	"myai-relay/agentloop/prompt"
)

func (w *world) debate(question string) *event.TurnEnd {
	w.log(&event.User{Text: question, Debate: true})
	return w.run(context.Background())
}

func wantNoText(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q should not be in:\n%s", part, text)
		}
	}
}

func TestDebateAsksEachSideAlone(t *testing.T) {
	w := newWorld(t, say("**Postgres scales.**"), say("**SQLite is simple.**"), say("Take SQLite."))
	w.backend.models = append(w.backend.models, event.ModelInfo{Name: "critic"})
	w.loop.options.Debaters = map[event.Side]string{event.SideAgainst: "critic"}
	w.chunks = []event.Chunk{{Text: "indexed code"}}
	wantEqual(t, "end", w.debate("Postgres or SQLite?").Reason, event.EndAnswered)
	wantEqual(t, "log", eventTypes(logged[event.Payload](w)), "start user debating argument debating argument turn_end")
	wantEqual(t, "arguments", logged[*event.Argument](w), []*event.Argument{
		{Debating: event.Debating{Question: 2, Side: event.SideFor, Model: "coder"}, Text: "**Postgres scales.**"},
		{Debating: event.Debating{Question: 2, Side: event.SideAgainst, Model: "critic"}, Text: "**SQLite is simple.**"},
	})
	wantEqual(t, "streamed", w.streamed.String(), "**Postgres scales.****SQLite is simple.**")
	wantEqual(t, "unanswered", event.Unanswered(w.Events()), false)
	for i, stance := range []string{"defend A", "defend B"} {
		request := w.backend.requests[i]
		wantText(t, promptText(request), stance, "Postgres or SQLite?")
		wantNoText(t, promptText(request), "scales", "indexed code", "coding agent")
		wantEqual(t, "tools and cap", len(request.Tools)+request.MaxTokens, 0)
	}

	w.send("Which one, then?")
	wantText(t, w.lastRequest().Messages[1].Text, "Postgres or SQLite?", "Postgres scales.", "SQLite is simple.")
	wantText(t, lastMessage(w.lastRequest()).Text, "Which one, then?")
}

func TestDebateReadsTenMessagesWithinTheWindow(t *testing.T) {
	w := newWorld(t, say("An answer. "+strings.Repeat("More words. ", 400)))
	for i := range 7 {
		w.send(fmt.Sprintf("Message %d.", i))
	}
	w.backend.window = 2048
	w.debate("Tabs or spaces?")
	prompt := promptText(w.lastRequest())
	wantText(t, prompt, "Message 2.", "Message 6.")
	wantNoText(t, prompt, "Message 1.")
	wantEqual(t, "answers", strings.Count(prompt, "An answer."), 5)
	wantEqual(t, "fits", countTokens(w.lastRequest()) < 2048, true)
	wantText(t, w.debate(strings.Repeat("Tabs or spaces? ", 1000)).Error, "is too long for the window")
}

func TestQuestionWithoutSidesCostsOneRequest(t *testing.T) {
	for _, answer := range []string{"NO_SIDES", "\n**NO_SIDES**.", "NO_SIDES\r\n\r\nIt is a fact."} {
		w := newWorld(t, say(answer))
		wantEqual(t, "end", w.debate("What is 2+2?").Reason, event.EndAnswered)
		wantEqual(t, "arguments", logged[*event.Argument](w), []*event.Argument{{Debating: event.Debating{Question: 2, Side: event.SideFor, Model: "coder"}, NoSides: true}})
		wantEqual(t, "streamed", w.streamed.String(), "")
		wantEqual(t, "requests", len(w.backend.requests), 1)
	}
	w := newWorld(t, say("**NO_SIDES is a fine name.**"))
	w.debate("NO_SIDES or NEUTRAL?")
	wantEqual(t, "requests", len(w.backend.requests), 2)
}

func TestFailedSideIsRetriedAlone(t *testing.T) {
	noMemory := problem.ServerMemory.With("Ollama", "out of memory")
	w := newWorld(t, fail(noMemory), replying("Against it", Reply{OutOfTokens: true}, nil), say("Noted."), say("For it"))
	wantEqual(t, "end", w.debate("Rewrite it?"), &event.TurnEnd{Reason: event.EndFailed, Error: noMemory.Message, Cause: &noMemory.Cause})
	arguments := logged[*event.Argument](w)
	wantEqual(t, "error", problem.Restore(arguments[0].Cause, arguments[0].Error), noMemory)
	wantEqual(t, "cut", arguments[1].Cut, event.CutLength)

	w.send("Later message")
	w.log(&event.Debating{Question: 2, Side: event.SideFor})
	wantEqual(t, "end", w.run(context.Background()).Reason, event.EndAnswered)
	wantEqual(t, "requests", len(w.backend.requests), 4)
	wantNoText(t, promptText(w.lastRequest()), "Against it", "Later message", prompt.NoSidesMarker)
	w.send("And now?")
	wantText(t, w.lastRequest().Messages[1].Text, "For it", "Against it")
}

func TestStoppedDebateKeepsItsTextAndCanGoOn(t *testing.T) {
	ctx, stop := context.WithCancel(context.Background())
	var closing []event.Payload
	var w *world
	w = newWorld(t, say("For it"), func(ctx context.Context, n int, request Request, emit func(event.StreamKind, string)) (Reply, error) {
		closing = Interrupted(w.Events())
		stop()
		return hang("Agai")(ctx, n, request, emit)
	}, say("Against it"))
	w.log(&event.User{Text: "Rewrite it?", Debate: true})
	wantEqual(t, "end", w.run(ctx).Reason, event.EndStopped)
	wantEqual(t, "argument", logged[*event.Argument](w)[1], &event.Argument{Debating: event.Debating{Question: 2, Side: event.SideAgainst, Model: "coder"}, Text: "Agai", Cut: event.CutStopped})
	wantEqual(t, "closing after a crash", eventTypes(closing), "argument turn_end")

	wantEqual(t, "end", w.run(context.Background()).Reason, event.EndAnswered)
	wantEqual(t, "requests", len(w.backend.requests), 3)
	wantEqual(t, "argument", logged[*event.Argument](w)[2].Text, "Against it")
}

func TestMessageDuringADebateIsAnsweredAfterIt(t *testing.T) {
	w := newWorld(t, say("For it"), say("Against it"), say("Sure."))
	w.log(&event.User{Text: "Rewrite it?", Debate: true})
	w.send("Be brief")
	wantEqual(t, "arguments", len(logged[*event.Argument](w)), 2)
	wantEqual(t, "unanswered", event.Unanswered(w.Events()), true)
	w.run(context.Background())
	wantEqual(t, "last message", lastMessage(w.lastRequest()).Text, "Be brief")
	wantEqual(t, "unanswered", event.Unanswered(w.Events()), false)
}
