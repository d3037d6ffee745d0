package agentloop

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"myai-relay/agentloop/event"
	"myai-relay/agentloop/problem"
	"myai-relay/agentloop/prompt"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var errBusy = Error{ErrPassing, problem.ServerBusy.With("Ollama", "try later")}

func TestTurnFeedsResultsBackUntilTheAnswer(t *testing.T) {
	w := newWorld(t, calling(readCall("a.txt")), say("It says hello."))
	wantEqual(t, "end", w.send("What is in a.txt?").Reason, event.EndAnswered)
	wantEqual(t, "roles", roles(w.lastRequest()), "system user assistant tool")
	wantEqual(t, "result", lastMessage(w.lastRequest()).Text, `result of {"path":"a.txt"}`)
	wantText(t, w.lastRequest().Messages[0].Text, "Linux", "/bin/bash", "Read a file before you edit it")
	wantEqual(t, "streamed", w.streamed.String(), "It says hello.")
	wantEqual(t, "turn of the call", w.ran[0].Turn, 2)
	wantEqual(t, "writes: start, message, call, result, answer with end", w.appends, 5)
	wantEqual(t, "unanswered", event.Unanswered(w.Events()), false)
}

func TestDefaultModelIsPinned(t *testing.T) {
	w := newWorld(t, say("Hi"))
	w.backend.models = []event.ModelInfo{{Name: "big:cloud", Tools: true, Cloud: true, Loaded: true}, {Name: "plain"}, {Name: "coder", Tools: true}}
	w.events = nil
	w.log(NewStart("", nil))
	w.send("Hello")
	w.backend.models = slices.Insert(w.backend.models, 0, event.ModelInfo{Name: "newer", Tools: true})
	w.send("Again")
	wantEqual(t, "model", w.lastRequest().Model, "coder")
	wantEqual(t, "current model", event.CurrentModel(w.Events()), "coder")
	wantEqual(t, "tools of a plain chat", len(w.lastRequest().Tools), 0)
}

func TestCloudModelIsNeverTheDefault(t *testing.T) {
	w := newWorld(t, say("Hi"))
	w.backend.models = []event.ModelInfo{{Name: "big:cloud", Tools: true, Cloud: true}}
	w.events = nil
	w.log(NewStart("", nil))
	wantText(t, w.send("Hello").Error, "no local model", "myai-relay doctor")
	wantEqual(t, "requests", len(w.backend.requests), 0)
	wantEqual(t, "unanswered", event.Unanswered(w.Events()), false)
}

func TestStopKeepsWhatWasWritten(t *testing.T) {
	for cause, want := range map[error]event.EndReason{context.Canceled: event.EndStopped, ErrShutdown: event.EndInterrupted} {
		synctest.Test(t, func(t *testing.T) {
			w := newWorld(t, hang("The first half"), say(" and the second."))
			ctx, cancel := context.WithCancelCause(t.Context())
			end := w.start(ctx)
			synctest.Wait()
			cancel(cause)
			wantEqual(t, "end", (<-end).Reason, want)
			kept := logged[*event.Assistant](w)[0]
			wantEqual(t, "text", kept.Text, "The first half")
			wantEqual(t, "cut", kept.Cut, event.CutStopped)

			wantEqual(t, "end after Continue", w.run(t.Context()).Reason, event.EndAnswered)
			wantText(t, lastMessage(w.lastRequest()).Text, "Continue")
			w.send("Thanks")
			w.wantGrowingPrompt()
		})
	}
}

func TestSlowPrefillIsNotAFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, func(ctx context.Context, n int, request Request, emit func(event.StreamKind, string)) (Reply, error) {
			time.Sleep(10 * time.Minute)
			return say("At last")(ctx, n, request, emit)
		})
		end := w.start(t.Context())
		time.Sleep(9 * time.Minute)
		wantEqual(t, "phase", w.phase(), event.PhaseReading)
		wantEqual(t, "end", (<-end).Reason, event.EndAnswered)
		wantEqual(t, "requests", len(w.backend.requests), 1)
	})
}

func TestRetries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, replying("Half an ans", Reply{}, errBusy), say("An answer"))
		wantEqual(t, "end", w.send("Go").Reason, event.EndAnswered)
		wantEqual(t, "shown", slices.Contains(w.phases, event.PhaseRetrying), true)
		wantEqual(t, "streamed", w.streamed.String(), "An answer")
		wantEqual(t, "messages", len(logged[*event.Assistant](w)), 1)

		w = newWorld(t, replying("Half an ans", Reply{}, errBusy))
		wantEqual(t, "end", w.send("Go"), &event.TurnEnd{Reason: event.EndFailed, Error: errBusy.Problem.Message, Cause: &errBusy.Problem.Cause})
		wantEqual(t, "requests", len(w.backend.requests), maxAttempts)
		wantEqual(t, "cut", logged[*event.Assistant](w)[0].Cut, event.CutError)

		w = newWorld(t, fail(errors.New("no such model")))
		wantEqual(t, "end", w.send("Go").Reason, event.EndFailed)
		wantEqual(t, "requests after a lasting failure", len(w.backend.requests), 1)
	})
}

// A loadingBackend refuses everything until its model is ready.
type loadingBackend struct {
	*fakeBackend
	ready time.Time
}

func (b loadingBackend) Prepare(context.Context, string) error {
	if time.Now().Before(b.ready) {
		return ErrLoading
	}
	return nil
}

func (b loadingBackend) Models(ctx context.Context) ([]event.ModelInfo, error) {
	return b.models, b.Prepare(ctx, "")
}

func TestALoadingModelIsWaitedFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, test := range []struct {
			loading, patience, waited time.Duration
			end                       event.EndReason
		}{
			{time.Minute, time.Hour, time.Minute, event.EndAnswered},
			{time.Hour, time.Hour, maxLoadingWait, event.EndFailed},
			{time.Hour, time.Minute, time.Minute, event.EndStopped},
		} {
			w, began := newWorld(t, say("Hi")), time.Now()
			w.loop = New(loadingBackend{w.backend, began.Add(test.loading)}, Options{})
			ctx, cancel := context.WithTimeout(t.Context(), test.patience)
			end := w.start(ctx)
			time.Sleep(30 * time.Second)
			synctest.Wait()
			wantEqual(t, "phase", w.phase(), event.PhaseRetrying)
			wantEqual(t, "end", (<-end).Reason, test.end)
			wantEqual(t, "wait", time.Since(began), test.waited)
			cancel()
		}

		w, began := newWorld(t, fail(ErrLoading), fail(errBusy)), time.Now()
		wantEqual(t, "end when the server dies as it loads", w.send("Go").Reason, event.EndFailed)
		wantEqual(t, "told within seconds", time.Since(began) < 5*time.Second, true)
	})
}

func TestThinkingThatTheTemplateOpened(t *testing.T) {
	w := newWorld(t, say("A greeting.\n</think>\n\nHello."))
	w.send("Hi")
	message := logged[*event.Assistant](w)[0]
	wantEqual(t, "message", []string{message.Thinking, message.Text}, []string{"A greeting.\n", "Hello."})
}

func TestAServerWithoutCountsStillFillsTheMeter(t *testing.T) {
	w := newWorld(t, say("Noted."))
	w.backend.window = 8192
	w.send("Hi")
	first := logged[*event.Assistant](w)[0].Usage
	wantEqual(t, "counted", first.PromptTokens > 0 && first.OutputTokens > 0, true)
	wantEqual(t, "early notices", len(logged[*event.Notice](w)), 0)

	w.send(strings.Repeat("1", 8192*82/100-first.PromptTokens))
	wantEqual(t, "notice", logged[*event.Notice](w)[0].Code, problem.WindowFilling.Code)
	var log, uncounted prompt.Transcript
	log.CatchUp(w.Events())
	for _, step := range logged[*event.Assistant](w) {
		step.Usage.PromptTokens = 0
	}
	uncounted.CatchUp(w.Events())
	wantEqual(t, "size after estimated counts", log.Tokens(), uncounted.Tokens())
}

func TestAnswerCutByLength(t *testing.T) {
	w := newWorld(t, replying("One, two", Reply{OutOfTokens: true}, nil))
	wantEqual(t, "end", w.send("Count").Reason, event.EndCutShort)
	wantEqual(t, "cut", logged[*event.Assistant](w)[0].Cut, event.CutLength)
	wantEqual(t, "notices", len(logged[*event.Notice](w)), 0)

	w = newWorld(t, replying("<think>Let me see", Reply{OutOfTokens: true}, nil))
	wantEqual(t, "end", w.send("Count").Reason, event.EndCutShort)
	wantEqual(t, "thinking", logged[*event.Assistant](w)[0].Thinking, "Let me see")
	wantEqual(t, "notice", logged[*event.Notice](w)[0].Code, problem.ThinkingBudget.Code)
}

func TestEndlessReplyIsCut(t *testing.T) {
	w := newWorld(t, func(ctx context.Context, _ int, _ Request, emit func(event.StreamKind, string)) (Reply, error) {
		for ctx.Err() == nil {
			emit(event.StreamText, strings.Repeat("again ", 1000))
		}
		return Reply{}, ctx.Err()
	})
	wantEqual(t, "end", w.send("Go").Reason, event.EndCutShort)
	wantEqual(t, "within the limit", len(logged[*event.Assistant](w)[0].Text) <= maxReplyBytes, true)
}

func TestEmptyReplies(t *testing.T) {
	w := newWorld(t, say(""), say("Sorry."))
	wantEqual(t, "end", w.send("Go").Reason, event.EndAnswered)
	wantText(t, lastMessage(w.lastRequest()).Text, "empty")

	w = newWorld(t, say(""))
	wantText(t, w.send("Go").Error, "empty")
	wantEqual(t, "requests", len(w.backend.requests), maxEmptyReplies)
	w.wantGrowingPrompt()
}

func TestMessageDuringATurnSteersTheNextStep(t *testing.T) {
	var w *world
	interrupting := func(text string, then script) script {
		return func(ctx context.Context, n int, request Request, emit func(event.StreamKind, string)) (Reply, error) {
			w.log(&event.User{Text: text})
			return then(ctx, n, request, emit)
		}
	}
	w = newWorld(t, interrupting("Use tabs", calling(readCall("a"))), interrupting("And French", say("Done")), say("Fini"))
	wantEqual(t, "end", w.send("Go").Reason, event.EndAnswered)
	wantEqual(t, "roles", roles(w.lastRequest()), "system user assistant tool user assistant user")
	wantEqual(t, "turns", len(logged[*event.TurnEnd](w)), 1)
	w.send("Merci")
	w.wantGrowingPrompt()
}

func TestStepLimitOffersContinue(t *testing.T) {
	w := newWorld(t, calling(readCall("a")), calling(readCall("b")), calling(readCall("c")), say("Done"))
	w.loop = New(w.backend, Options{StepLimit: 2})
	wantEqual(t, "end", w.send("Go").Reason, event.EndStepLimit)
	wantEqual(t, "end after Continue", w.run(t.Context()).Reason, event.EndAnswered)
	wantEqual(t, "turn after Continue", w.ran[2].Turn, w.ran[0].Turn)
	w.wantGrowingPrompt()
}

func TestFailedAppendRunsNothing(t *testing.T) {
	w := newWorld(t, calling(commandCall("make")))
	w.log(&event.User{Text: "Go"})
	w.appendErr = errors.New("disk full")
	wantEqual(t, "error", w.loop.Run(t.Context(), w.fakeConversation), w.appendErr)
	wantEqual(t, "calls run", len(w.ran), 0)
}

func TestBusyModelShowsWhoWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		first := newWorld(t, hang("Writing"), hang(""))
		second := first.another("second")
		firstCtx, stopFirst := context.WithCancel(t.Context())
		secondCtx, stopSecond := context.WithCancel(t.Context())
		first.start(firstCtx)
		synctest.Wait()
		second.start(secondCtx)
		synctest.Wait()
		idle := make(chan error, 1)
		go func() { idle <- first.loop.WaitIdle(t.Context()) }()
		wantEqual(t, "phases", []event.Phase{first.phase(), second.phase()}, []event.Phase{event.PhaseWriting, event.PhaseQueued})

		stopFirst()
		synctest.Wait()
		wantEqual(t, "phase once first in line", second.phase(), event.PhaseReading)
		wantEqual(t, "idle too soon", len(idle), 0)
		stopSecond()
		wantEqual(t, "wait", <-idle, nil)
	})
}

func TestWarmSparesAnotherConversation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, say("Hi"))
		w.loop.Warm(t.Context(), "", w.Events())
		warmed := w.lastRequest()
		wantEqual(t, "tokens asked for", warmed.MaxTokens, 1)
		w.send("Hello")
		warmed.Messages = warmed.Messages[:len(warmed.Messages)-1]
		wantEqual(t, "warmed a prefix", isPrefix(warmed, w.lastRequest()), true)

		other := w.another("second")
		w.loop.Warm(t.Context(), other.id, other.Events())
		wantEqual(t, "requests while the first is warm", len(w.backend.requests), 2)
		time.Sleep(warmFor)
		w.loop.Warm(t.Context(), other.id, other.Events())
		wantEqual(t, "requests later", len(w.backend.requests), 3)
	})
}
