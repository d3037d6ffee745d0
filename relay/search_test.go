package relay

import (
	"strings"
	"testing"

	"myai-relay/agentloop/event"
	"myai-relay/relay/protocol"
	"myai-relay/relay/store"
)

// finds returns the excerpts of a search.
func (p *peer) finds(query string) (excerpts string) {
	for _, hit := range do(p, protocol.SearchConversations, protocol.SearchParams{Query: query}).Hits {
		excerpts += hit.Excerpt
	}
	return excerpts
}

func TestSearchFindsOnlyWhatADeviceMayRead(t *testing.T) {
	h := newHost(t, says("Zürich is\n\x1blovely."), says("Bern, then."), says("Bern is mine."))
	phone, gateway, guest := h.pair(store.Ordinary).watch(), h.pair(store.Restricted), h.pair(store.Guest)
	expect := func(p *peer, query, want string) {
		t.Helper()
		if got := p.finds(query); got != want {
			t.Errorf("%q found %q, want %q", query, got, want)
		}
	}
	do(phone, protocol.Send, message("1"))
	logged[*event.TurnEnd](phone, 1)
	expect(h.pair(store.Ordinary), "zurich", "Zürich is lovely.")
	expect(gateway, "zurich", "")
	expect(guest, "zurich", "")

	edited := message("2")
	edited.Replaces = 2
	do(phone, protocol.Send, edited)
	logged[*event.TurnEnd](phone, 2)
	expect(phone, "zurich", "")
	expect(phone, "bern", "Bern, then.")

	own := message("3")
	own.Conversation, own.Text = "the-guests-own", "Where is Basel?"
	do(guest, protocol.Send, own)
	expect(guest, "basel", "Where is Basel?")
	expect(gateway, "basel", "")

	do(phone, protocol.DeleteConversation, protocol.Ref{ID: chat})
	expect(phone, "bern then", "")
	refused(phone, "search_too_long", protocol.SearchConversations, protocol.SearchParams{Query: strings.Repeat("é", protocol.MaxSearchChars+1)})
}
