package relay

import (
	"myai-relay/agentloop/event"
	"myai-relay/relay/protocol"
)

// announceLocked tells the devices that list the conversation how it now is, if that has changed.
func (c *conversation) announceLocked() {
	listing := c.listingLocked()
	if listing == c.announced || len(c.events) == 0 || c.deleted {
		return
	}
	if c.announced = listing; !listing.Running {
		if end, ok := c.events[len(c.events)-1].Payload.(*event.TurnEnd); ok {
			listing.Ending = end.Reason
		}
	}
	c.server.broadcastLocked(protocol.ConversationChanged.Encode(listing), func(to *connection) bool {
		return to.wantsList && to.maySeeLocked(listing)
	})
}

func (c *conversation) listingLocked() protocol.Conversation {
	listing := c.summary
	if listing.Running = c.turn != nil; !listing.Running {
		return listing
	}
	listing.WaitsFor = c.turn.waitsForLocked()
	if isTask(listing) {
		listing.Task.State = protocol.TaskWorking
		if listing.WaitsFor != "" {
			listing.Task.State = protocol.TaskNeedsYou
		}
	}
	return listing
}

func (t *turn) waitsForLocked() protocol.Wait {
	for _, c := range t.calls {
		if len(c.Questions) > 0 {
			return protocol.WaitQuestion
		}
		if c.Approval != nil && c.decision == nil {
			return protocol.WaitApproval
		}
	}
	return ""
}
