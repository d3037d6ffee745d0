package relay

import (
	"context"
	"errors"
	"iter"
	"slices"
	"time"

	"myai-relay/agentloop"
	"myai-relay/agentloop/event"
	"myai-relay/relay/protocol"
)

// defaultCancelTimeout is how long a workspace client has to report on a call that was stopped.
const defaultCancelTimeout = 800 * time.Millisecond

// A call is shown from when it begins until its result is in the log. It is guarded by the server's lock.
type call struct {
	protocol.LiveCall
	// order is nil for a question to the user.
	order *protocol.CallOrder
	// sentTo is the workspace client that may have begun the call.
	sentTo instanceKey
	// decision is another device's answer to the approval, kept until the workspace has acted on it.
	decision *protocol.Decision
	// notBegun says that the call has asked for approval, and cannot begin until the host agrees.
	notBegun bool

	outcome event.Outcome
	answers []string
	// settled is closed once outcome or answers are set.
	settled chan struct{}
}

var (
	outcomeUnknown = event.Outcome{
		Status: event.StatusUnknown,
		Output: "The workspace client did not report on this call, so it may or may not have taken effect. Check before repeating it.",
	}
	outcomeNotRun = event.Outcome{Status: event.StatusCancelled, Output: "Stopped before it ran."}
)

// isHarmless reports whether a call is known to have changed nothing so far.
func (c *call) isHarmless() bool {
	return c.sentTo == instanceKey{} || c.order.ReadOnly || c.notBegun
}

func (c *call) isSettled() bool { return isClosed(c.settled) }

func (c *call) settleLocked(outcome event.Outcome) {
	if !c.isSettled() {
		c.outcome, c.Approval, c.Questions = outcome, nil, nil
		close(c.settled)
	}
}

func (t *turn) RunTool(ctx context.Context, toolCall event.ToolCall) event.Outcome {
	running := &call{
		LiveCall: protocol.LiveCall{ID: toolCall.ID},
		order:    &protocol.CallOrder{Conversation: t.id, ToolCall: toolCall},
		settled:  make(chan struct{}),
	}
	t.server.mu.Lock()
	if ctx.Err() == nil {
		running.order.Plan = t.isPlanningLocked(toolCall)
		t.calls = append(t.calls, running)
		t.routeCallsLocked()
	}
	t.server.mu.Unlock()

	select {
	case <-running.settled:
	case <-ctx.Done():
		t.settleStopped(ctx, running)
	}
	t.server.mu.Lock()
	if toolCall.Report != nil { // No result in the log will end it.
		t.dropCallLocked(toolCall.ID)
	}
	device := running.sentTo.device
	t.server.mu.Unlock()
	return t.withPictureKept(device, running.outcome)
}

// settleStopped settles a call of a stopped turn. A workspace client that is away cancels it on its return.
func (t *turn) settleStopped(ctx context.Context, running *call) {
	t.server.mu.Lock()
	client := t.server.connectionOfLocked(running.sentTo)
	if client != nil {
		client.sendLocked(protocol.CancelCall.Encode(protocol.Ref{ID: running.ID}))
	}
	harmless, timeout := running.isHarmless(), t.server.cancelTimeout
	t.server.mu.Unlock()

	outcome := outcomeUnknown
	if harmless {
		outcome = outcomeNotRun
	} else if client != nil && !errors.Is(context.Cause(ctx), agentloop.ErrShutdown) {
		// Only the client knows how far the call got, and which files it changed.
		select {
		case <-running.settled:
		case <-time.After(timeout):
		}
	}
	t.server.mu.Lock()
	defer t.server.mu.Unlock()
	running.settleLocked(outcome)
}

// routeCallsLocked gives the lease's holder each call that no connected client has.
func (t *turn) routeCallsLocked() {
	holder := t.holderLocked()
	for _, waiting := range t.calls {
		switch {
		case holder == nil, t.ctx.Err() != nil, !t.lacksClientLocked(waiting):
		case waiting.isHarmless():
			waiting.sentTo, waiting.Approval, waiting.decision = holder.key, nil, nil
			waiting.order.Confirm = waiting.notBegun
			holder.connection.sendLocked(protocol.RunCall.Encode(*waiting.order))
		default:
			// Another instance has no memory of the call, and must not run it a second time.
			waiting.settleLocked(outcomeUnknown)
		}
	}
	t.setBusyLocked(!t.waitsForWorkspaceLocked())
	t.liveChangedLocked()
}

func (t *turn) lacksClientLocked(c *call) bool {
	return c.order != nil && !c.isSettled() && t.server.connectionOfLocked(c.sentTo) == nil
}

func (t *turn) waitsForWorkspaceLocked() bool {
	return slices.ContainsFunc(t.calls, t.lacksClientLocked)
}

func (t *turn) dropCallLocked(id string) {
	t.calls = slices.DeleteFunc(t.calls, func(c *call) bool { return c.ID == id })
	t.dropStreamsLocked(id)
	t.server.options.Notifier.Settled(id)
}

// callsOfLocked yields the unsettled calls that were sent to a workspace client.
func (s *Server) callsOfLocked(key instanceKey) iter.Seq2[*turn, *call] {
	return func(yield func(*turn, *call) bool) {
		for _, c := range s.conversations {
			if c.turn == nil || c.summary.Owner != key.device {
				continue
			}
			for _, sent := range c.turn.calls {
				if sent.sentTo == key && !sent.isSettled() && !yield(c.turn, sent) {
					return
				}
			}
		}
	}
}

// callRequests takes reports on tool calls, and users' answers to them.
type callRequests struct{ *Server }

func (r callRequests) handlers() []handler {
	return []handler{
		command(protocol.Answer, r.answer).waitsForStop().forGateways(),
		query(protocol.ReportApproval, r.reportApproval),
		command(protocol.ReportOutput, r.reportOutput),
		command(protocol.ReportResult, r.reportResult),
		command(protocol.WithdrawDecision, r.withdrawDecision).waitsForStop(),
		command(protocol.Decide, r.decide).waitsForStop().forGateways(),
	}
}

// withSentCall runs work on a call that is awaited from a workspace client. Any
// other call is ignored, which makes the client's reports harmless to repeat.
func (s *Server) withSentCall(from *connection, id string, workLocked func(*turn, *call)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if from.instance == nil {
		return
	}
	for t, sent := range s.callsOfLocked(from.instance.key) {
		if sent.ID == id {
			workLocked(t, sent)
		}
	}
}

func (r callRequests) reportOutput(from *connection, params protocol.OutputReport) error {
	r.withSentCall(from, params.Call, func(t *turn, _ *call) { t.streamLocked(event.StreamOutput, params.Call, params.Text) })
	return nil
}

func (r callRequests) reportResult(from *connection, params event.ToolResult) error {
	r.withSentCall(from, params.Call, func(_ *turn, reported *call) { reported.settleLocked(params.Outcome) })
	return nil
}

// withCall runs work on an unsettled call of a conversation that the device may act on.
func (r callRequests) withCall(from *connection, conversationID, callID string, workLocked func(*turn, *call) error) error {
	return r.withConversation(from, conversationID, mayAct, func(c *conversation) error {
		r.mu.Lock()
		defer r.mu.Unlock()
		if c.turn == nil {
			return nil
		}
		for _, found := range c.turn.calls {
			if found.ID == callID && !found.isSettled() {
				return workLocked(c.turn, found)
			}
		}
		return nil // It was settled elsewhere, or this is a repeat.
	})
}
