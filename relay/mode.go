package relay

import (
	"slices"

	"myai-relay/agentloop/event"
	"myai-relay/relay/protocol"
)

// modeRequests serves changes of a conversation's mode.
type modeRequests struct{ *Server }

func (r modeRequests) handlers() []handler {
	return []handler{command(protocol.SetMode, r.setMode).waitsForStop()}
}

func (r modeRequests) setMode(from *connection, params protocol.ConversationMode) error {
	if !slices.Contains([]event.Mode{event.ModeAsk, event.ModeAuto, event.ModePlan}, params.Mode) {
		return protocol.ErrBadRequest.With("a mode is ask, auto or plan")
	}
	return r.withConversation(from, params.Conversation, mayAct, func(c *conversation) error {
		if params.Mode == event.ModeAuto && from.check(isWorkspace, c) != nil {
			return protocol.ErrAutoElsewhere
		}
		return c.commit(change{payloads: c.changeMode(from, params.Mode, false), thenLocked: c.tellModeLocked})
	})
}

// changeMode returns what has to be logged for the conversation to be in a mode.
func (c *conversation) changeMode(from *connection, mode event.Mode, approves bool) []event.Payload {
	if mode == event.CurrentMode(c.events) {
		return nil
	}
	resumes := approves && mode == event.ModeAsk && !choseAsk(c.events)
	return []event.Payload{&event.ModeChange{Mode: mode, Device: from.device.ID, Resumes: resumes}}
}

// choseAsk says whether the last mode that was chosen, apart from plans, is ask. A task begins in its worker's mode.
func choseAsk(events []event.Event) bool {
	for _, ev := range slices.Backward(events) {
		if event.Is[*event.TaskStart](ev) {
			break
		}
		if change, ok := ev.Payload.(*event.ModeChange); ok && change.Mode != event.ModePlan {
			return change.Mode == event.ModeAsk && !change.Resumes
		}
	}
	return false
}

// modeOfMessage returns the mode in which a message is taken. Only an approval of the latest plan ends plan mode.
func (c *conversation) modeOfMessage(params protocol.SendParams) (event.Mode, error) {
	mode := event.CurrentMode(c.events)
	switch {
	case params.Plan:
		return event.ModePlan, nil
	case params.Approves == 0:
		return mode, nil
	case slices.ContainsFunc(c.eventsAfter(params.Approves), outdatesPlan):
		return mode, protocol.ErrPlanOutdated
	case mode == event.ModePlan:
		return event.ModeAsk, nil
	}
	return mode, nil
}

func outdatesPlan(ev event.Event) bool {
	return event.Is[*event.User](ev) || event.Is[*event.Rewind](ev)
}

// isPlanningLocked says whether a call is to change nothing. The loop knows whether the model was asked for
// a plan, but a mode that was chosen since the last message holds whatever the model was asked.
func (c *conversation) isPlanningLocked(call event.ToolCall) bool {
	for _, ev := range slices.Backward(c.events) {
		switch payload := ev.Payload.(type) {
		case *event.ModeChange:
			return payload.Mode == event.ModePlan
		case *event.User:
			return call.Plan || payload.Plan
		}
	}
	return call.Plan
}

func (c *conversation) tellModeLocked() {
	last := lastOf[*event.ModeChange](c.events)
	known := protocol.ConversationMode{Conversation: c.id, Mode: event.CurrentMode(c.events), Resumes: last != nil && last.Resumes}
	for _, i := range c.server.instances {
		if i.connection != nil && i.serves(c.summary) {
			i.connection.sendLocked(protocol.ModeKnown.Encode(known))
		}
	}
}
