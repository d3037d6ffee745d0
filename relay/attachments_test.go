package relay

import (
	"os"
	"path/filepath"
	"slices"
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

func TestARefusedMessageKeepsNothing(t *testing.T) {
	h := newHost(t, says("Read."))
	h.model.Window.Store(smallestWindow)
	phone := h.pair(store.Ordinary).watch()
	picture := []byte("\x89PNG\r\n\x1a\n")
	long := func(name string) protocol.Attached {
		return protocol.Attached{Name: name, Text: strings.Repeat("xyzzy ", 20_000)}
	}
	refuse := func(params protocol.SendParams, texts ...protocol.Attached) {
		do(phone, protocol.Upload, protocol.UploadParams{Hash: hashOf(picture), Size: int64(len(picture))}, picture...)
		params.Attachments = append(slices.Clone(texts), protocol.Attached{Name: "a.png", Upload: hashOf(picture)})
		refused(phone, protocol.ErrAttachmentPicture.Code, protocol.Send, params)
	}
	refuse(message("1"), long("kept.txt"))
	if left, _ := os.ReadDir(filepath.Join(h.dir, "attachments")); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}

	first := message("1")
	first.Attachments = []protocol.Attached{long("kept.txt")}
	do(phone, protocol.Send, first)
	logged[*event.TurnEnd](phone, 1)
	refuse(message("2"), long("kept.txt"), long("refused.txt"))
	c := must(h.acquire(chat))
	defer c.release()
	if index := h.indexes.ofConversation(c); must(index.Hash("kept.txt")) == "" || must(index.Hash("refused.txt")) != "" {
		t.Error("exactly the refused message's own text must go")
	}
}
