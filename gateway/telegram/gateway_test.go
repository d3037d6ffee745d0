package telegram

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"myai-relay/agentloop/event"
	"myai-relay/gateway/telegram/bottest"
)

func TestDraftsKeepTheirPaceAndStopWithTheTurn(t *testing.T) {
	r := newRig(t).start()
	r.write("hi")
	r.until("a refresh of an unchanged draft", func() bool { return len(r.calls("sendMessageDraft")) >= 2 })
	r.model.Steps <- func(_ context.Context, emit func(event.StreamKind, string)) []event.Call {
		for _, phase := range []struct {
			kind  event.StreamKind
			draft string
		}{{event.StreamThinking, "Thinking · "}, {event.StreamText, "Writing · "}} {
			emit(phase.kind, "done")
			for !slices.ContainsFunc(r.calls("sendMessageDraft"), func(c bottest.Call) bool { return strings.HasPrefix(c.Params["text"], phase.draft) }) {
				time.Sleep(time.Millisecond)
			}
		}
		return nil
	}
	r.sees("done")
	r.expectNoSignsAfter("sendRichMessage")

	drafts := r.calls("sendMessageDraft")
	for i, draft := range drafts[1:] {
		least := fastTime.draftGap
		if phase, _, _ := strings.Cut(draft.Params["text"], "·"); strings.HasPrefix(drafts[i].Params["text"], phase) {
			least = fastTime.draftRefresh
		}
		if gap := draft.At.Sub(drafts[i].At); gap < least || draft.Params["draft_id"] != drafts[0].Params["draft_id"] {
			t.Errorf("%v came %v after %v", draft.Params, gap, drafts[i].Params)
		}
	}
	if len(r.calls("sendChatAction")) == 0 {
		t.Error("no typing action")
	}
}

func (r *rig) expectNoSignsAfter(method string) {
	r.Helper()
	time.Sleep(fastTime.draftRefresh + fastTime.draftGap)
	last := r.calls(method)[len(r.calls(method))-1]
	for _, sign := range slices.Concat(r.calls("sendMessageDraft"), r.calls("sendChatAction")) {
		if sign.At.After(last.At) {
			r.Errorf("%s came after the last message", sign.Method)
		}
	}
}

func TestAnUnansweredApprovalIsRefused(t *testing.T) {
	r := newRig(t)
	r.timing.approvalPatience = 300 * time.Millisecond
	decisions := r.start().shareWorkspace(toRun("make"))
	r.model.Steps <- calls("run_command", `{"command":"make"}`)
	r.write("build it")
	r.sees("make")

	decision := <-decisions
	if decision.Allow || decision.Hash != toRun("make").Hash(decision.Call) || decision.Reason != lapseReason {
		t.Errorf("got %+v", decision)
	}
	r.expectNoSignsAfter("sendRichMessage")
}

func TestAnApprovalThatDidNotArriveWholeHasNoButtons(t *testing.T) {
	r := newRig(t).start()
	r.shareWorkspace(toRun(strings.Repeat("echo filler\n", 4000)))
	r.sees("write your first")
	r.Fail(bottest.Fault{Method: "sendRichMessage", Times: 1, Status: 400})
	r.Fail(bottest.Fault{Method: "sendMessage", Times: 1, Status: 400})
	r.model.Steps <- calls("run_command", `{"command":"make"}`)
	r.write("build it")
	r.until("the refusal", func() bool { return r.printed("Telegram refused") > 0 })
	r.write("/status")
	r.sees("waiting for you")
	if texts := r.texts(); len(texts) != 2 {
		t.Errorf("got %.40q", texts)
	}
}

func TestACutLinkLosesAndRepeatsNothing(t *testing.T) {
	r := newRig(t).start()
	var want []string
	for i := range 20 {
		want = append(want, fmt.Sprintf("answer %d.", i))
		r.model.Steps <- func(ctx context.Context, emit func(event.StreamKind, string)) []event.Call {
			if i%2 == 0 {
				r.links.cut()
			}
			return says(want[i])(ctx, emit)
		}
		r.write(fmt.Sprint("question ", i))
		if i%3 == 0 {
			r.links.cut()
		}
		r.sees(want[i])
	}
	if got := r.texts(); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAnAnswerOutlastsAnOutageAndARestart(t *testing.T) {
	r := newRig(t).start()
	r.model.Steps <- says("first")
	r.write("one")
	r.sees("first")
	r.Fail(bottest.Fault{Method: "sendRichMessage", Times: 8, Status: http.StatusBadGateway})
	r.model.Steps <- says("second")
	r.write("two")
	r.until("the outage", func() bool { return r.printed("cannot be reached") > 0 })
	_ = r.stop()

	r.model.Steps <- says("third")
	r.write("three")
	r.start().sees("third")
	if got := r.texts(); !slices.Equal(got, []string{"first", "second", "third"}) {
		t.Errorf("got %q", got)
	}
}

func TestARichMessageThatAlwaysFailsGoesOutPlain(t *testing.T) {
	r := newRig(t).start()
	r.Fail(bottest.Fault{Method: "sendRichMessage", Times: 1 << 30, Status: http.StatusInternalServerError})
	r.Fail(bottest.Fault{Method: "sendMessage", Times: 2 * maxRichErrors, Status: http.StatusBadGateway})
	r.model.Steps <- says("an answer")
	r.write("hi")
	r.sees("an answer")
	if tries := len(r.calls("sendRichMessage")); tries != maxRichErrors {
		t.Errorf("tried %d times", tries)
	}
	r.untilReady()
}

func TestAMessageRepeatedAfterACrashIsOneTurn(t *testing.T) {
	r := newRig(t).start()
	r.model.Steps <- says("once")
	r.write("hi")
	r.sees("once")
	_ = r.stop()

	// The host had the message, and the gateway died before it could note that.
	remembered := must(loadMemory(r.options.StateDir, 4242))
	_ = remembered.change(func(saved *savedState) { saved.Handled = position{} })
	repeat := message(user, "hi")
	repeat["update_id"] = 1
	r.Push(repeat)
	r.model.Steps <- says("twice")
	r.start().untilReady()
	if len(r.model.Steps) != 1 {
		t.Error("the model was asked again")
	}
}

func TestUpdatesNumberedAfreshAreNotSkipped(t *testing.T) {
	r := newRig(t)
	remembered := must(loadMemory(r.options.StateDir, 4242))
	_ = remembered.change(func(saved *savedState) { saved.Handled = position{900, time.Now().AddDate(0, 0, -8)} })
	r.Push(map[string]any{"message": "in a form that nobody knows"})
	r.write("/help")
	r.start().sees("/sessions")
}

func TestTwoUsersHaveSessionsOfTheirOwn(t *testing.T) {
	r := newRig(t)
	r.options.AllowedUsers = []int64{user, 8}
	r.start()
	for _, id := range r.options.AllowedUsers {
		r.model.Steps <- says(fmt.Sprint("for ", id))
		r.Push(message(int(id), "hi"))
		if sent := r.sees(fmt.Sprint("for ", id)); sent.Chat != id || len(r.texts()) != int(id-user+1) {
			t.Errorf("got %+v among %q", sent, r.texts())
		}
	}
	_ = r.stop()

	r.options.AllowedUsers = []int64{user}
	if _, kept := r.start().State().Menus["chat:8/fr"]; kept {
		t.Error("a user who was removed still has a menu")
	}
}

func TestAPanicEndsNoMoreThanTheGateway(t *testing.T) {
	r := newRig(t)
	r.options.Invite = nil
	if err := run(t.Context(), r.options, fastTime); err == nil || r.printed("met a bug") != 1 {
		t.Errorf("got %v", err)
	}
}

func TestWhatKeepsTheGatewayOffIsNamed(t *testing.T) {
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusNotFound)
		fmt.Fprintf(w, `{"description": "nothing at %s"}`, r.URL.Path)
	}))
	defer echo.Close()
	for want, spoil := range map[string]func(*Options){
		"allowed_users":         func(o *Options) { o.AllowedUsers = nil },
		"no group":              func(o *Options) { o.AllowedUsers = []int64{-100} },
		"token was refused":     func(o *Options) { o.Token += "x" },
		"not a bot token":       func(o *Options) { o.Token += "\n" },
		"api_url is not usable": func(o *Options) { o.APIURL = "bot" + o.Token },
		"does not answer as":    func(o *Options) { o.APIURL = echo.URL + "/bot" + o.Token },
		"delete it":             func(o *Options) { _ = os.WriteFile(filepath.Join(o.StateDir, memoryFile), []byte("{"), 0o600) },
	} {
		r := newRig(t)
		spoil(&r.options)
		err := run(t.Context(), r.options, fastTime)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestATokenRevokedLaterEndsTheGateway(t *testing.T) {
	r := newRig(t)
	r.Fail(bottest.Fault{Method: "sendMessage", Times: 1, Status: http.StatusUnauthorized})
	r.write("/help")
	if err := run(t.Context(), r.options, fastTime); !errors.Is(err, errBadToken) {
		t.Errorf("got %v", err)
	}
}

func TestParseCommand(t *testing.T) {
	for text, want := range map[string]string{
		"/view@my_bot a b.txt ": "view|a b.txt|true",
		"/État":                 "etat||true",
		"/voir\nsrc":            "voir|src|true",
		"/etc/hosts is broken":  "||false",
		"// a comment":          "||false",
		"stop":                  "||false",
	} {
		name, argument, ok := parseCommand(text)
		if got := fmt.Sprint(name, "|", argument, "|", ok); got != want {
			t.Errorf("%q gives %s", text, got)
		}
	}
}
