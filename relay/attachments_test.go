package relay

import (
	"strconv"
	"strings"
	"testing"

	"myai-relay/agentloop/event"
	"myai-relay/relay/protocol"
	"myai-relay/relay/store"
	"myai-relay/test/sampletools"
)

func TestLongInstructionsLeaveLessRoomForQuoting(t *testing.T) {
	for instructions, indexed := range map[string]bool{"": false, strings.Repeat("Keep it short.\n", 1000): true} {
		h := newHost(t, says("Read."), says("Read again."))
		h.model.Window.Store(smallestWindow)
		laptop := h.pair(store.Ordinary).watch()
		offered := offer("first")
		offered.Workspace.Instructions = instructions
		offered.Workspace = sampletools.Offer(offered.Workspace)
		do(laptop, protocol.Offer, offered)

		for n := 1; n <= 2; n++ {
			params := message(strconv.Itoa(n))
			params.Start.Instance = protocol.OwnInstance
			params.Attachments = []protocol.Attached{{Name: "notes.txt", Text: strings.Repeat("some note ", 360)}}
			do(laptop, protocol.Send, params)
			end, taken := logged[*event.TurnEnd](laptop, n), logged[*event.User](laptop, n).Attachments[0]
			if end.Reason != event.EndAnswered || taken.Indexed != indexed {
				t.Fatalf("message %d: ended with %+v, indexed = %t, want %t", n, end, taken.Indexed, indexed)
			}
		}
	}
}
