package relay

import (
	"reflect"

	"myai-relay/agentloop"
	"myai-relay/agentloop/event"
	"myai-relay/relay/protocol"
)

var outcomeNeverApproved = event.Outcome{
	Status: event.StatusCancelled,
	Output: "This call never ran: the host restarted while it waited for approval.",
}

// reportApproval shows what a call waits for. A call that has not begun is recorded as waiting,
// and that record is gone from the disk before the reply lets the call go on.
func (r callRequests) reportApproval(from *connection, params protocol.ApprovalReport) (receipt protocol.ApprovalReceipt, err error) {
	var c *conversation
	r.withSentCall(from, params.Call, func(t *turn, _ *call) { c = t.conversation })
	if c == nil {
		return receipt, nil
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	var changes bool
	r.withSentCall(from, params.Call, func(_ *turn, sent *call) { changes = !sent.order.ReadOnly })
	notBegun := params.Approval != nil && params.Approval.Reason.PrecedesWork()
	switch {
	case changes && notBegun:
		_ = r.store.SetWaitingCall(c.id, params.Call) // Without the record, a crash only leaves the outcome unknown.
	case changes:
		if err := r.store.SetWaitingCall(c.id, ""); err != nil {
			return receipt, err
		}
	}

	r.withSentCall(from, params.Call, func(t *turn, sent *call) {
		if receipt.Awaited = t.ctx.Err() == nil; receipt.Awaited {
			sent.notBegun = notBegun
		}
		if params.Approval != nil {
			r.options.Notifier.Waiting(params.Call)
		} else {
			r.options.Notifier.Settled(params.Call)
		}
		if !reflect.DeepEqual(sent.Approval, params.Approval) {
			sent.Approval, sent.decision = params.Approval, nil
			t.liveChangedLocked()
		}
	})
	return receipt, nil
}

// interrupted returns what closes a turn that the log has left open. The caller holds c.writing.
func (c *conversation) interrupted() []event.Payload {
	closing := agentloop.Interrupted(c.events)
	if len(closing) == 0 {
		return nil
	}
	waiting, _ := c.server.store.WaitingCall(c.id) // Without it, the outcome stays unknown.
	for _, payload := range closing {
		if wrapped, ok := payload.(*event.Subagent); ok {
			payload = wrapped.Event.Payload
		}
		if result, ok := payload.(*event.ToolResult); ok && result.Call == waiting && result.Status == event.StatusUnknown {
			result.Outcome = outcomeNeverApproved
		}
	}
	return closing
}

// decide passes an answer on. The workspace client judges it again, and has the last word.
func (r callRequests) decide(from *connection, decision protocol.Decision) error {
	if !from.isTrusted() && !r.options.GatewaysMayDecide {
		return protocol.ErrGatewayMayNotDecide
	}
	decision.Device = from.device.ID
	return r.withCall(from, decision.Conversation, decision.Call, func(t *turn, waiting *call) error {
		if waiting.Approval == nil {
			return nil
		}
		if waiting.Approval.Reason == protocol.AskOutside || waiting.Approval.Secret {
			return protocol.ErrDecideAtWorkspace
		}
		waiting.decision = &decision
		t.liveChangedLocked()
		if client := r.connectionOfLocked(waiting.sentTo); client != nil {
			client.sendLocked(protocol.Decided.Encode(decision))
		}
		return nil
	})
}

func (r callRequests) withdrawDecision(from *connection, params protocol.CallRef) error {
	return r.withCall(from, params.Conversation, params.Call, func(t *turn, waiting *call) error {
		waiting.decision = nil
		t.liveChangedLocked()
		return nil
	})
}
