package relay

import (
	"slices"
	"testing"

	"myai-relay/agentloop/event"
	"myai-relay/relay/protocol"
	"myai-relay/relay/store"
)

func beginWithContext(h *testHost, text string) (*peer, protocol.ContextOrder) {
	laptop := h.pair(store.Ordinary).watch()
	offered, first := offer("first"), message("1")
	offered.FindsContext, first.Start.Instance, first.Text = true, protocol.OwnInstance, text
	do(laptop, protocol.Offer, offered)
	do(laptop, protocol.Send, first)
	return laptop, next(laptop, protocol.ContextAsked)
}

func TestTheWorkspaceIsToldWhichOfItsFilesWereShown(t *testing.T) {
	laptop, order := beginWithContext(newHost(t, says("done")), "Explain a.go")
	do(laptop, protocol.ReportContext, protocol.ContextReport{ID: order.ID, Files: []protocol.ContextFile{
		{Path: "b.go", Text: "other\n"}, {Path: "a.go", Text: "one\ntwo\n", Named: true},
	}})
	source := event.Source{Path: "a.go", Start: 1, End: 2}
	if shown := next(laptop, protocol.ContextShown).Sources; !slices.Equal(shown, []event.Source{source}) {
		t.Errorf("shown: %v", shown)
	}
	want := []event.Chunk{{Source: source, Text: "one\ntwo\n", Whole: true, Reason: event.ChunkNamed}}
	if got := logged[*event.Retrieval](laptop, 1).Chunks; !slices.Equal(got, want) {
		t.Errorf("logged: %v", got)
	}
}

func TestATurnGoesOnWithoutAWorkspaceThatIsSilentOrGone(t *testing.T) {
	for name, drops := range map[string]bool{"silent": false, "gone": true} {
		t.Run(name, func(t *testing.T) {
			h := newHost(t, says("done"))
			if !drops {
				h.shorten(&h.contextTimeout)
			}
			laptop, _ := beginWithContext(h, "Explain a.go")
			if drops {
				laptop.Close()
			}
			if end := logged[*event.TurnEnd](h.pair(store.Ordinary).watch(), 1); end.Reason != event.EndAnswered {
				t.Errorf("the turn ended with %+v", end)
			}
		})
	}
}
