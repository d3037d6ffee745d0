package relay

import (
	"encoding/json"
	"slices"

	"myai-relay/agentloop/event"
	"myai-relay/relay/protocol"
)

func (r subscriptionRequests) readEarlier(from *connection, params protocol.EarlierParams) (protocol.Update, error) {
	due, err := r.findEarlier(from, params)
	if err != nil {
		return protocol.Update{}, err
	}
	due.withhold()
	return *due.update, nil
}

func (r subscriptionRequests) findEarlier(from *connection, params protocol.EarlierParams) (dueMessages, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	subscription := from.subscriptions[params.Conversation]
	if subscription == nil || !from.maySeeLocked(subscription.conversation.summary) {
		return dueMessages{}, protocol.ErrNoConversation
	}
	c := subscription.conversation
	through := int(min(max(params.Through, 0), int64(len(c.events))))
	skipped, head := c.tailLocked(through, max(params.Turns, 1))
	update := &protocol.Update{Conversation: c.id, After: int64(skipped), Events: append([]json.RawMessage{}, c.encoded[skipped:through]...), Head: head}
	return dueMessages{update: update, log: c.events, isOwner: from.mayReadSecrets(c.summary)}, nil
}

// tailLocked says how many events come before the last so many turns up to an event, and returns the head that stands for them.
func (c *conversation) tailLocked(through, turns int) (skipped int, head []json.RawMessage) {
	var starts []int
	open := false
	for _, ev := range event.Visible(c.events) {
		switch ev.Payload.(type) {
		case *event.User:
			if !open && int(ev.Seq) <= through {
				starts = append(starts, int(ev.Seq)-1)
			}
			open = true
		case *event.Assistant:
			open = true
		case *event.TurnEnd:
			open = false
		}
	}
	if len(starts) <= turns {
		return 0, nil
	}
	skipped, head = starts[len(starts)-turns], []json.RawMessage{c.encoded[0]}
	if i := slices.IndexFunc(c.events[:skipped], event.Is[*event.TaskStart]); i >= 0 {
		head = append(head, c.encoded[i])
	}
	for i, ev := range slices.Backward(c.events[:skipped]) {
		if event.Is[*event.ModelChange](ev) {
			return skipped, append(head, c.encoded[i])
		}
	}
	return skipped, head
}
