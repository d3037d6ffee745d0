package relay

import (
	"crypto/sha256"
	"encoding/hex"
	"strconv"
	"strings"
	"sync"
	"testing"

	"myai-relay/agentloop/event"
	"myai-relay/relay/client"
	"myai-relay/relay/protocol"
	"myai-relay/relay/store"
)

func TestAMessageIsShownBeforeItsAnswerAndStoredOnce(t *testing.T) {
	h := newHost(t)
	p := h.pair(store.Ordinary).watch()
	do(p, protocol.Send, message("1"))
	do(p.again(), protocol.Send, message("1"))
	logged[*event.User](p, 1)

	h.model.Steps <- says("hello")
	logged[*event.TurnEnd](p, 1)
	do(p, protocol.Send, message("1"))
	p.until("one message and one answer", func() bool {
		return len(payloads[*event.User](p.events)) == 1 && p.live.Phase == event.PhaseIdle
	})
}

func TestATurnOutlivesItsSocketAndALateClientGetsTheRest(t *testing.T) {
	pieces := make(chan string)
	h := newHost(t, streams(pieces))
	first := h.pair(store.Ordinary).watch()
	do(first, protocol.Send, message("1"))
	pieces <- "one"
	first.untilStreamed("one")
	had := first.lastSeq()
	first.Close()
	pieces <- " two"

	second := first.again()
	do(second, protocol.Subscribe, protocol.SubscribeParams{Conversation: chat, After: had})
	second.untilStreamed("one two")
	pieces <- " three"
	second.untilStreamed("one two three")
	close(pieces)
	if answer := logged[*event.Assistant](second, 1); answer.Text != "one two three" {
		t.Errorf("got %q", answer.Text)
	}
	second.until("only new events", func() bool { return second.events[0].Seq == had+1 && len(second.live.Streams) == 0 })
}

func TestAClientThatReadsNothingHoldsNobodyUp(t *testing.T) {
	const turns = 8
	h := newHost(t)
	stuck, reader := h.pair(store.Ordinary).watch(), h.pair(store.Ordinary).watch()
	stuck.mu.Lock() // Its reading goroutine now blocks, and its socket fills.
	unstick := sync.OnceFunc(stuck.mu.Unlock)
	defer unstick()
	var words strings.Builder // A text that repeats itself would be cut off.
	for n := 0; words.Len() < 900_000; n++ {
		words.WriteString(hashOf([]byte(strconv.Itoa(n))) + " ")
	}
	long := words.String()
	for turn := 1; turn <= turns; turn++ {
		h.model.Steps <- says(long)
		do(reader, protocol.Send, message(strconv.Itoa(turn)))
		logged[*event.TurnEnd](reader, turn)
	}

	unstick()
	if answer := logged[*event.Assistant](stuck, turns); answer.Text != long {
		t.Errorf("the slow client got %d bytes", len(answer.Text))
	}
}

func TestAMessageRightAfterStopIsAnswered(t *testing.T) {
	pieces := make(chan string)
	h := newHost(t, streams(pieces), says("second answer"))
	p := h.pair(store.Ordinary).watch()
	do(p, protocol.Send, message("1"))
	pieces <- "partial"
	p.untilStreamed("partial")
	do(p, protocol.Stop, protocol.StopParams{ID: chat})
	do(p, protocol.Send, message("2"))

	if kept := logged[*event.Assistant](p, 1); kept.Text != "partial" || kept.Cut != event.CutStopped {
		t.Errorf("got %+v", kept)
	}
	if end := logged[*event.TurnEnd](p, 2); end.Reason != event.EndAnswered {
		t.Errorf("got %+v", end)
	}
}

func TestAMessageDuringTheLastStepIsAnswered(t *testing.T) {
	pieces := make(chan string)
	h := newHost(t, streams(pieces), says("about the second"))
	p := h.pair(store.Ordinary).watch()
	do(p, protocol.Send, message("1"))
	pieces <- "about the first"
	do(p, protocol.Send, message("2"))
	close(pieces)
	if answer := logged[*event.Assistant](p, 2); answer.Text != "about the second" {
		t.Errorf("got %q", answer.Text)
	}
	p.untilPhase(event.PhaseIdle)
}

func TestAnInterruptedTurnIsMarkedAndCanBeContinuedOnce(t *testing.T) {
	h := newHost(t)
	p := h.pair(store.Ordinary).watch()
	do(p, protocol.Send, message("1"))
	h.stop()
	h.start()

	p = p.again().watch()
	if end := logged[*event.TurnEnd](p, 1); end.Reason != event.EndInterrupted {
		t.Fatalf("got %+v", end)
	}
	h.model.Steps <- says("at last")
	request := protocol.TurnParams{Conversation: chat, After: p.lastSeq()}
	do(p, protocol.Continue, request)
	logged[*event.TurnEnd](p, 2)
	do(p, protocol.Continue, request)
	p.untilPhase(event.PhaseIdle)
}

func TestRetryAndEditWithdrawWhatFollowed(t *testing.T) {
	h := newHost(t, says("a"), says("b"), says("c"))
	p := h.pair(store.Ordinary).watch()
	do(p, protocol.Send, message("1"))
	logged[*event.TurnEnd](p, 1)
	do(p, protocol.Retry, protocol.TurnParams{Conversation: chat, After: p.lastSeq()})
	logged[*event.TurnEnd](p, 2)

	edited := message("2")
	edited.Replaces = 1
	refused(p, protocol.ErrNoMessage.Code, protocol.Send, edited)
	edited.Replaces = 2
	do(p, protocol.Send, edited)
	logged[*event.TurnEnd](p, 3)
	p.until("only the edited message and its answer are left", func() bool {
		visible := event.Visible(p.events)
		users, answers := payloads[*event.User](visible), payloads[*event.Assistant](visible)
		return len(users) == 1 && users[0].ID == "2" && len(answers) == 1 && answers[0].Text == "c"
	})
}

func TestListRenameAndDelete(t *testing.T) {
	h := newHost(t)
	p, other := h.pair(store.Ordinary), h.pair(store.Ordinary)
	do(other, protocol.ListConversations, protocol.None{})
	do(p, protocol.Send, message("1"))
	if listed := next(other, protocol.ConversationChanged); listed.Title != "message 1" || !listed.Running {
		t.Errorf("got %+v", listed)
	}
	do(p, protocol.RenameConversation, protocol.Rename{ID: chat, Name: " Été\n\x1b[2J 2027 "})
	if list := do(p, protocol.ListConversations, protocol.None{}); len(list) != 1 || list[0].Title != "Été [2J 2027" {
		t.Errorf("got %+v", list)
	}

	do(p, protocol.DeleteConversation, protocol.Ref{ID: chat})
	next(other, protocol.ConversationDeleted)
	refused(p, protocol.ErrNoConversation.Code, protocol.Subscribe, protocol.SubscribeParams{Conversation: chat, After: 2})
	next(other, protocol.ConversationChanged) // The new title.
	// This waits for the turn to end, which must not list the conversation again.
	refused(p, protocol.ErrNoConversation.Code, protocol.Stop, protocol.StopParams{ID: chat})
	never(other, protocol.ConversationChanged)
	h.stop()
	h.start()
	if list := do(p.again(), protocol.ListConversations, protocol.None{}); len(list) != 0 {
		t.Errorf("the running turn brought it back: %+v", list)
	}
}

func TestBadRequestsAreRefusedByName(t *testing.T) {
	p := newHost(t).pair(store.Ordinary)
	with := func(change func(*protocol.SendParams)) protocol.SendParams {
		params := message("1")
		change(&params)
		return params
	}
	refused(p, protocol.ErrMessageTooLarge.Code, protocol.Send, with(func(m *protocol.SendParams) { m.Text = strings.Repeat("\x01", protocol.MaxMessageBytes+1) }))
	refused(p, protocol.ErrMessageEmpty.Code, protocol.Send, with(func(m *protocol.SendParams) { m.Text = " \n" }))
	refused(p, protocol.ErrBadRequest.Code, protocol.Send, with(func(m *protocol.SendParams) { m.Conversation = "../../outside" }))
	refused(p, protocol.ErrNoConversation.Code, protocol.Send, with(func(m *protocol.SendParams) { m.Start = nil }))
	refused(p, protocol.ErrBadRequest.Code, protocol.Method[int, protocol.None]("send"), 7)
	refused(p, protocol.ErrUnknownMethod.Code, protocol.Method[int, protocol.None]("teleport"), 7)
	refused(p, protocol.ErrBadRequest.Code, protocol.Upload, protocol.UploadParams{Hash: "../host.key", Size: 1})
	refused(p, protocol.ErrBadRequest.Code, protocol.Upload, protocol.UploadParams{Hash: strings.Repeat("0", 64), Size: protocol.MaxAttachmentBytes + 1})

	if _, err := client.Call(t.Context(), p.Client, protocol.Upload, protocol.UploadParams{}, make([]byte, protocol.MaxRequestBytes)...); err == nil {
		t.Error("a request over the limit was read")
	}
}

func TestAnUploadGoesOnAfterARestart(t *testing.T) {
	h := newHost(t)
	p := h.pair(store.Ordinary)
	content := []byte("first half, second half")
	sum := sha256.Sum256(content)
	file := protocol.UploadParams{Hash: hex.EncodeToString(sum[:]), Size: int64(len(content))}
	do(p, protocol.Upload, file, content[:11]...)
	h.stop()
	h.start()

	p = p.again().watch()
	file.Offset = do(p, protocol.Upload, file).Received
	do(p, protocol.Upload, file, content[file.Offset:]...)
	params := message("1")
	params.Attachments = []protocol.Attached{{Name: "notes.txt", Upload: file.Hash}}
	do(p, protocol.Send, params)
	do(p, protocol.Send, params)
	if got := logged[*event.User](p, 1).Attachments[0].Text; file.Offset != 11 || got != string(content) {
		t.Errorf("went on from %d, and got %q", file.Offset, got)
	}
}

func TestACommandCannotSteerATurn(t *testing.T) {
	p := newHost(t).pair(store.Ordinary)
	do(p, protocol.Send, message("1"))
	command := message("2")
	command.Typed = "/review"
	refused(p, protocol.ErrBusy.Code, protocol.Send, command)
}
