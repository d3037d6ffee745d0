package relay

import (
	"slices"
	"testing"
	"time"

	"myai-relay/agentloop/event"
	"myai-relay/e2ee"
	"myai-relay/relay/protocol"
	"myai-relay/relay/store"
)

// invite pairs a new device by an invitation of p's.
func (p *peer) invite() *peer {
	invitation := must(p.host.store.Invite(p.id(), store.Ordinary, time.Now().Add(time.Hour)))
	return must(p.host.dial(e2ee.GenerateKey(), invitation.Secret[:]))
}

func expectDevices(t *testing.T, got []protocol.Device, want ...*peer) {
	t.Helper()
	if len(got) != len(want) || slices.ContainsFunc(want, func(p *peer) bool {
		return !slices.ContainsFunc(got, func(d protocol.Device) bool { return d.ID == p.id() })
	}) {
		t.Errorf("got %+v, want %d others", got, len(want))
	}
}

func TestRevokingADeviceCutsOffThoseThatItInvited(t *testing.T) {
	h := newHost(t)
	laptop := h.pair(store.Ordinary)
	phone := laptop.invite()
	tablet := phone.invite()
	expectDevices(t, do(h.admin(), protocol.RevokeDevice, protocol.Ref{ID: phone.id()}), phone, tablet)
	next(tablet, protocol.Revoked)
	expectDevices(t, do(laptop, protocol.ListDevices, protocol.None{}), laptop)
}

func TestADeviceLearnsOfEachPairingThatItMissed(t *testing.T) {
	h := newHost(t)
	laptop := h.pair(store.Ordinary)
	laptop.Close()
	phone, brief := h.pair(store.Ordinary), h.pair(store.Ordinary)
	do(h.admin(), protocol.RevokeDevice, protocol.Ref{ID: brief.id()})
	h.stop()
	h.start()

	laptop = laptop.again()
	expectDevices(t, do(laptop, protocol.ListUnseenPairings, protocol.None{}), phone, brief)
	do(laptop, protocol.MarkPairingSeen, protocol.Ref{ID: brief.id()})
	expectDevices(t, do(laptop, protocol.ListUnseenPairings, protocol.None{}), phone)
	expectDevices(t, do(phone.again(), protocol.ListUnseenPairings, protocol.None{}), brief)
}

func TestANewKeyTakesOverOnlyWithTheOwnersConsent(t *testing.T) {
	h := newHost(t, says("one"), says("two"))
	old := h.beginInWorkspace()
	logged[*event.TurnEnd](old, 1)
	phone, fresh, admin := old.invite(), old.invite().watch(), h.admin()
	do(fresh, protocol.Offer, offer("second"))
	transfer := protocol.Transfer{From: old.id(), To: fresh.id()}
	fresh.until("the way back is shown", func() bool { return fresh.live.Refusal != nil && fresh.live.Refusal.Args["old"] == old.id() })
	refused(fresh, protocol.ErrEarlierPairing.Code, protocol.Send, message("2"))
	refused(fresh, protocol.ErrAdminOnly.Code, protocol.TransferDevice, transfer)
	refused(admin, protocol.ErrNotSuccessor.Code, protocol.TransferDevice, protocol.Transfer{From: old.id(), To: h.pair(store.Guest).id()})
	refused(admin, protocol.ErrNoDevice.Code, protocol.TransferDevice, protocol.Transfer{From: "nobody", To: fresh.id()})

	if moved := do(admin, protocol.TransferDevice, transfer); moved.Conversations != 1 {
		t.Errorf("moved %+v", moved)
	}
	next(old, protocol.Revoked)
	fresh.until("it may act", func() bool { return fresh.live.MayAct })
	do(fresh, protocol.Send, message("2"))
	logged[*event.TurnEnd](fresh, 2)
	expectDevices(t, do(admin, protocol.ListFormerDevices, protocol.None{}))
	expectDevices(t, do(admin, protocol.RevokeDevice, protocol.Ref{ID: fresh.id()}), fresh, phone)
	expectDevices(t, do(admin, protocol.ListFormerDevices, protocol.None{}), fresh)
}

func TestAGuestSeesOnlyItsOwnAndInvitesNobody(t *testing.T) {
	h := newHost(t, says("for the owner"), says("for the guest"))
	laptop := h.beginInWorkspace()
	logged[*event.TurnEnd](laptop, 1)
	guest := h.pair(store.Guest)
	shared := offer("first")
	shared.SharedWith, shared.HandOvers = []string{guest.id()}, []protocol.HandOver{{Conversation: chat, Device: guest.id()}}
	do(laptop, protocol.Offer, shared)
	h.pair(store.Ordinary)

	never(guest, protocol.Paired)
	refused(guest, protocol.ErrRestricted.Code, protocol.Invite, protocol.InviteParams{Guest: true})
	refused(guest, protocol.ErrRestricted.Code, protocol.SetNotifications, protocol.NotificationParams{On: true})
	refused(guest, protocol.ErrAdminOnly.Code, protocol.ListIndexes, protocol.None{})
	refused(guest, protocol.ErrNoConversation.Code, protocol.Subscribe, protocol.SubscribeParams{Conversation: chat})
	refused(guest, protocol.ErrNoConversation.Code, protocol.Send, message("2"))
	refused(guest, protocol.ErrNoConversation.Code, protocol.DeleteConversation, protocol.Ref{ID: chat})
	refused(guest, protocol.ErrNotShared.Code, protocol.Browse, protocol.BrowseParams{Instance: "first", Path: "."})
	expectDevices(t, do(guest, protocol.ListDevices, protocol.None{}), guest)

	own := offer("guests")
	own.SharedWith = []string{laptop.id()}
	do(guest, protocol.Offer, own)
	first := message("1")
	first.Conversation, first.Start.Instance = "the-guests-own", protocol.OwnInstance
	do(guest, protocol.Send, first)
	do(guest, protocol.Subscribe, protocol.SubscribeParams{Conversation: first.Conversation})
	logged[*event.TurnEnd](guest, 1)
	if list := do(guest, protocol.ListConversations, protocol.None{}); len(list) != 1 || list[0].ID != first.Conversation {
		t.Errorf("the guest lists %+v", list)
	}
	if list := do(laptop, protocol.ListShared, protocol.None{}); len(list) != 0 {
		t.Errorf("the guest shared %+v", list)
	}

	ordinary := must(h.store.Invite("", store.Ordinary, time.Now().Add(time.Hour)))
	if promoted := must(h.dial(guest.key, ordinary.Secret[:])).Welcome.Device; promoted.Guest || promoted.ID != guest.id() {
		t.Errorf("an ordinary invitation gave %+v", promoted)
	}
}
