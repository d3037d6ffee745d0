package relay

import (
	"slices"
	"strings"
	"testing"

	"myai-relay/agentloop/event"
	"myai-relay/relay/protocol"
	"myai-relay/relay/store"
	"myai-relay/test/scripted"
)

func expectResult(p *peer, want event.Status) {
	p.host.t.Helper()
	if result := logged[*event.ToolResult](p, 1); result.Status != want {
		p.host.t.Errorf("got %+v, want %s", result, want)
	}
}

func TestACallWaitsForItsWorkspaceAndIsRepeatedToIt(t *testing.T) {
	h := newHost(t, runsCommand, says("done"))
	laptop, phone := h.beginInWorkspace(), h.pair(store.Ordinary).watch()
	order := next(laptop, protocol.RunCall)
	laptop.Close()
	phone.untilPhase(event.PhaseWorkspaceAway)

	laptop = laptop.again()
	if awaited := do(laptop, protocol.Offer, offer("first")).Calls; !slices.Equal(awaited, []string{order.ID}) {
		t.Errorf("awaited: %v", awaited)
	}
	laptop.succeed(next(laptop, protocol.RunCall).ID)
	laptop.succeed(order.ID)
	logged[*event.TurnEnd](phone, 1)
	expectResult(phone, event.StatusOK)
}

func TestAChangingCallIsNeverGivenToASecondInstance(t *testing.T) {
	h := newHost(t, runsCommand, says("done"))
	laptop := h.beginInWorkspace()
	next(laptop, protocol.RunCall)
	laptop.Close()

	restarted := laptop.again().watch()
	do(restarted, protocol.Offer, offer("second"))
	expectResult(restarted, event.StatusUnknown)
	never(restarted, protocol.RunCall)
}

func TestTheLeaseFallsBackOnlyToAClientThatIsHeardFrom(t *testing.T) {
	h := newHost(t, says("one"), calls("read_file", `{"path":"a"}`))
	silent := h.beginInWorkspace()
	logged[*event.TurnEnd](silent, 1)

	sender := silent.again().watch()
	do(sender, protocol.Offer, offer("second"))
	do(sender, protocol.Send, protocol.SendParams{Conversation: chat, ID: "second", Text: "Read"})
	next(sender, protocol.RunCall)
	sender.Close()
	silent.untilPhase(event.PhaseWorkspaceAway)

	do(silent, protocol.Ping, protocol.PingParams{NextMillis: 60_000})
	next(silent, protocol.RunCall)
}

func TestWhatHasNotBegunGoesToTheNextInstance(t *testing.T) {
	for name, first := range map[string]scripted.Step{"a read": calls("read_file", `{"path":"a"}`), "a call that awaited approval": runsCommand} {
		t.Run(name, func(t *testing.T) {
			laptop := newHost(t, first).beginInWorkspace()
			order := next(laptop, protocol.RunCall)
			if order.Name == "run_command" {
				laptop.askApproval(order.ID, protocol.AskCommand)
				do(laptop, protocol.Withdraw, protocol.None{})
			}
			laptop.Close()

			restarted := laptop.again()
			do(restarted, protocol.Offer, offer("second"))
			never(restarted, protocol.RunCall)
			restarted.watch().succeed(next(restarted, protocol.RunCall).ID)
			expectResult(restarted, event.StatusOK)
		})
	}
}

func TestStopCancelsTheRunningCall(t *testing.T) {
	laptop := newHost(t, runsCommand).beginInWorkspace()
	order := next(laptop, protocol.RunCall)
	do(laptop, protocol.Stop, protocol.StopParams{ID: chat})
	if cancelled := next(laptop, protocol.CancelCall); cancelled.ID != order.ID {
		t.Errorf("cancelled %s", cancelled.ID)
	}
	do(laptop, protocol.ReportResult, event.ToolResult{Call: order.ID, Outcome: event.Outcome{Status: event.StatusCancelled}})
	expectResult(laptop, event.StatusCancelled)
}

func TestStopDoesNotWaitForASilentWorkspace(t *testing.T) {
	h := newHost(t, runsCommand)
	h.shorten(&h.cancelTimeout)
	laptop := h.beginInWorkspace()
	next(laptop, protocol.RunCall)
	do(laptop, protocol.Stop, protocol.StopParams{ID: chat})
	expectResult(laptop, event.StatusUnknown)
}

func TestLiveOutputIsBounded(t *testing.T) {
	h := newHost(t, runsCommand)
	laptop := h.beginInWorkspace()
	order := next(laptop, protocol.RunCall)
	for range 20 {
		do(laptop, protocol.ReportOutput, protocol.OutputReport{Call: order.ID, Text: strings.Repeat("€", 10_000)})
	}
	late := h.pair(store.Ordinary).watch()
	late.until("the end of the output, in whole characters", func() bool {
		text := late.text[1]
		return text != "" && len(text) <= 2*maxLiveOutputBytes && strings.Trim(text, "€") == ""
	})
}

func TestQuestionsAreAnsweredByAChoiceOrByAMessage(t *testing.T) {
	asks := calls("ask_user", `{"questions":[{"question":"Which one?"}]}`)
	laptop := newHost(t, asks, asks, says("thanks")).beginInWorkspace()
	question := func() (id string) {
		laptop.until("a question", func() bool {
			if calls := laptop.live.Calls; len(calls) == 1 && len(calls[0].Questions) == 1 {
				id = calls[0].ID
			}
			return id != ""
		})
		return id
	}
	answer := protocol.AnswerParams{Conversation: chat, Call: question()}
	refused(laptop, protocol.ErrBadRequest.Code, protocol.Answer, answer)
	answer.Answers = []string{"the blue one"}
	do(laptop, protocol.Answer, answer)
	if result := logged[*event.ToolResult](laptop, 1); !strings.Contains(result.Output, "the blue one") {
		t.Errorf("got %q", result.Output)
	}

	question()
	do(laptop, protocol.Send, message("2"))
	logged[*event.TurnEnd](laptop, 1)
}
