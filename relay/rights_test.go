package relay

import (
	"errors"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"myai-relay/agentloop/event"
	"myai-relay/agentloop/problem"
	"myai-relay/e2ee"
	"myai-relay/relay/protocol"
	"myai-relay/relay/store"
)

func TestWithoutAHandOverADeviceCanOnlyWatch(t *testing.T) {
	h := newHost(t, runsCommand)
	laptop := h.beginInWorkspace()
	order := next(laptop, protocol.RunCall)
	laptop.askApproval(order.ID, protocol.AskCommand)
	laptop.handOverTo(h.pair(store.Ordinary))

	for _, other := range []*peer{h.pair(store.Ordinary), h.pair(store.Console)} {
		// It claims to be the very same workspace client, and hands the conversation to itself.
		other.watch().handOverTo(other)
		other.until("it sees the approval", func() bool { return len(other.live.Calls) == 1 && !other.live.MayAct })
		turn := protocol.TurnParams{Conversation: chat, After: other.lastSeq()}
		refused(other, protocol.ErrEarlierPairing.Code, protocol.Send, message("2"))
		refused(other, protocol.ErrEarlierPairing.Code, protocol.Decide, protocol.Decision{Conversation: chat, Call: order.ID, Allow: true})
		refused(other, protocol.ErrEarlierPairing.Code, protocol.Answer, protocol.AnswerParams{Conversation: chat, Call: order.ID})
		refused(other, protocol.ErrEarlierPairing.Code, protocol.Continue, turn)
		refused(other, protocol.ErrEarlierPairing.Code, protocol.Retry, turn)
		refused(other, protocol.ErrEarlierPairing.Code, protocol.SetModel, protocol.SetModelParams{Conversation: chat, Model: "other"})
		refused(other, protocol.ErrEarlierPairing.Code, protocol.ReportUndo, protocol.UndoReport{Conversation: chat})
		refused(other, protocol.ErrEarlierPairing.Code, protocol.Rewind, protocol.RewindParams{TurnParams: turn, From: 2})
		refused(other, protocol.ErrEarlierPairing.Code, protocol.AskChanges, protocol.ChangesParams{Conversation: chat, Action: protocol.ActionUndo})
		refused(other, protocol.ErrNotShared.Code, protocol.Browse, protocol.BrowseParams{Instance: "first", Path: "."})
		refused(other, protocol.ErrNotShared.Code, protocol.Send, protocol.SendParams{
			Conversation: "conversation-2", ID: "1", Text: "hi", Start: &protocol.NewConversation{Instance: "first"},
		})
		other.succeed(order.ID)
		never(other, protocol.RunCall)
	}
	never(laptop, protocol.Decided)
	do(laptop, protocol.ReportResult, event.ToolResult{Call: order.ID, Outcome: event.Outcome{Status: event.StatusRefused}})
	expectResult(laptop, event.StatusRefused)
}

func TestAHandOverLetsOneDeviceActUntilItIsTakenBack(t *testing.T) {
	h := newHost(t, runsCommand)
	laptop := h.beginInWorkspace()
	order := next(laptop, protocol.RunCall)
	laptop.askApproval(order.ID, protocol.AskOutside)
	phone := h.pair(store.Ordinary).watch()
	laptop.handOverTo(phone)
	phone.until("it may act", func() bool { return phone.live.MayAct })
	decision := protocol.Decision{Conversation: chat, Call: order.ID, Hash: "shown", Allow: true, Device: "someone else"}
	refused(phone, protocol.ErrDecideAtWorkspace.Code, protocol.Decide, decision)

	laptop.askApproval(order.ID, protocol.AskCommand)
	laptop.Close()
	phone.untilPhase(event.PhaseWorkspaceAway)
	do(phone, protocol.Decide, decision)
	laptop = laptop.again()
	laptop.handOverTo(phone)
	if passed := next(laptop, protocol.Decided); passed.Device != phone.id() || passed.Hash != "shown" {
		t.Errorf("got %+v", passed)
	}
	if !next(laptop, protocol.Working).Working {
		t.Error("the laptop was not told to stay awake")
	}

	do(laptop, protocol.Offer, offer("first"))
	refused(phone, protocol.ErrNotHandedOver.Code, protocol.Send, message("2"))
}

func TestAHandOverEndsWithItsWorkspaceClient(t *testing.T) {
	h := newHost(t, says("hello"), runsCommand)
	laptop, phone := h.beginInWorkspace(), h.pair(store.Ordinary).watch()
	logged[*event.TurnEnd](phone, 1)
	laptop.handOverTo(phone)
	laptop.Close()
	phone.until("the workspace is offline", func() bool { return !phone.live.WorkspaceOnline })
	do(phone, protocol.Send, message("2"))
	phone.untilPhase(event.PhaseWorkspaceAway)

	restarted := laptop.again().watch()
	do(restarted, protocol.Offer, offer("second"))
	if end := logged[*event.TurnEnd](phone, 2); end.Reason != event.EndStopped {
		t.Errorf("got %+v", end)
	}
	never(restarted, protocol.RunCall)
	refused(phone, protocol.ErrNotHandedOver.Code, protocol.Send, message("3"))
}

func TestAGatewaySeesOnlyWhatIsItsOwnOrHandedToIt(t *testing.T) {
	h := newHost(t, runsCommand)
	gateway := h.pair(store.Restricted).watch()
	list := func() int { return len(do(gateway, protocol.ListConversations, protocol.None{})) }
	list()
	laptop := h.beginInWorkspace()
	order := next(laptop, protocol.RunCall)
	next(gateway, protocol.ConversationDeleted)
	gateway.until("it has no events", func() bool { return len(gateway.events) == 0 })
	never(gateway, protocol.ConversationChanged)
	never(gateway, protocol.Paired)
	refused(gateway, protocol.ErrNoConversation.Code, protocol.Subscribe, protocol.SubscribeParams{Conversation: chat})
	refused(gateway, protocol.ErrNoConversation.Code, protocol.Stop, protocol.StopParams{ID: chat})
	refused(gateway, protocol.ErrRestricted.Code, protocol.Invite, protocol.InviteParams{})
	refused(gateway, protocol.ErrRestricted.Code, protocol.ListDevices, protocol.None{})
	before := list()

	laptop.handOverTo(gateway)
	logged[*event.User](gateway.watch(), 1)
	refused(gateway, protocol.ErrGatewayMayNotDecide.Code, protocol.Decide, protocol.Decision{Conversation: chat, Call: order.ID, Allow: true})
	during := list()
	do(laptop, protocol.Offer, offer("first"))
	next(gateway, protocol.ConversationDeleted)
	if after := list(); before != 0 || during != 1 || after != 0 {
		t.Errorf("it listed %d, %d and %d conversations", before, during, after)
	}
}

func TestLoopbackMakesNobodyAnAdmin(t *testing.T) {
	h := newHost(t)
	device, other := h.pair(store.Ordinary), h.pair(store.Ordinary)
	refused(device, protocol.ErrAdminOnly.Code, protocol.GetStatus, protocol.None{})
	refused(device, protocol.ErrAdminOnly.Code, protocol.Invite, protocol.InviteParams{Console: true})
	refused(device, protocol.ErrAdminOnly.Code, protocol.RevokeDevice, protocol.Ref{ID: other.id()})
	if _, err := h.dial(e2ee.GenerateKey(), nil); err == nil {
		t.Error("a stranger was welcomed")
	}
}

func TestPairingIsAnnouncedAndRevocationCutsOff(t *testing.T) {
	h := newHost(t)
	laptop := h.beginInWorkspace()
	invitation := do(laptop, protocol.Invite, protocol.InviteParams{})
	secret := must(e2ee.ParseInvite(invitation.Link)).Secret
	phone := must(h.dial(e2ee.GenerateKey(), secret[:]))
	if pairing := next(laptop, protocol.Paired); pairing.Invitation != invitation.ID || pairing.Device.InvitedBy != "tester" {
		t.Errorf("got %+v", pairing)
	}
	laptop.handOverTo(phone)
	do(phone, protocol.Send, message("2"))

	do(h.admin(), protocol.RevokeDevice, protocol.Ref{ID: phone.id()})
	next(phone, protocol.Revoked)
	<-phone.Closed()
	if voided := next(laptop, protocol.HandOversVoid); voided.ID != phone.id() {
		t.Errorf("got %+v", voided)
	}
	if end := logged[*event.TurnEnd](laptop, 1); end.Reason != event.EndStopped {
		t.Errorf("got %+v", end)
	}
	_, err := h.dial(phone.key, secret[:])
	if failure, ok := errors.AsType[*problem.Problem](err); !ok || failure.Code != protocol.ErrRevoked.Code {
		t.Errorf("got %v", err)
	}
}

func TestStrangersCrowdOutOnlyEachOther(t *testing.T) {
	h := newHost(t)
	paired := h.pair(store.Ordinary)
	var oldest net.Conn
	for i := range maxUnpaired + 50 {
		conn := must(net.Dial("tcp", strings.TrimPrefix(h.address, "http://")))
		defer conn.Close()
		if i == 0 {
			oldest = conn
		}
	}
	h.pair(store.Ordinary)
	next(paired, protocol.Paired)
	_ = oldest.SetReadDeadline(time.Now().Add(e2ee.HandshakeTimeout / 2))
	if _, err := oldest.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
		t.Errorf("the oldest stranger was not evicted: %v", err)
	}
}

func TestARevealingNameIsALastResort(t *testing.T) {
	direct, revealing := protocol.Route{URL: "http://d", Kind: protocol.RouteDirect}, protocol.Route{URL: "https://r", Kind: protocol.RouteRevealing}
	if got := linkAddresses([]protocol.Route{direct, revealing}); len(got) != 2 {
		t.Errorf("alone: %v", got)
	}
	if got := linkAddresses([]protocol.Route{direct, revealing, {URL: "https://t", Kind: protocol.RouteTunnel}}); len(got) != 2 || got[1].URL != "https://t" {
		t.Errorf("beside another tunnel: %v", got)
	}
}
