package relay

import (
	"errors"
	"slices"

	"myai-relay/agentloop/event"
	"myai-relay/relay/protocol"
)

// turnRequests serves the requests that stop or begin a turn without a new message.
type turnRequests struct{ *Server }

func (r turnRequests) handlers() []handler {
	return []handler{
		command(protocol.Stop, r.stop).waitsForStop().forGateways(),
		command(protocol.Continue, r.continueTurn).waitsForStop().forGateways(),
		command(protocol.Retry, r.retry).waitsForStop().forGateways(),
		command(protocol.RetrySide, r.retrySide).waitsForStop(),
		command(protocol.Compact, r.compact).waitsForStop().forGateways(),
		command(protocol.SetModel, r.setModel).waitsForStop().forGateways(),
		command(protocol.Warm, r.warm).waitsForStop(),
	}
}

func (r turnRequests) stop(from *connection, params protocol.StopParams) error {
	return r.withConversation(from, params.ID, mayManage, func(c *conversation) error {
		over := params.After > 0 && slices.ContainsFunc(c.eventsAfter(params.After), event.Is[*event.TurnEnd])
		if c.turn != nil && !over {
			c.turn.stop()
		}
		return nil
	})
}

// eventsAfter returns the events that a client has not seen. Any number is safe.
func (c *conversation) eventsAfter(seq int64) []event.Event {
	return c.events[min(max(seq, 0), int64(len(c.events))):]
}

// movesOn is false for a change of mode, which may have waited for the link beside the request.
func movesOn(ev event.Event) bool { return !event.Is[*event.ModeChange](ev) }

// whenIdle runs work unless the log has moved on, which makes the request harmless to repeat.
func (r turnRequests) whenIdle(from *connection, params protocol.TurnParams, work func(*conversation) error) error {
	return r.withConversation(from, params.Conversation, mayAct, func(c *conversation) error {
		switch {
		case params.After > int64(len(c.events)), slices.ContainsFunc(c.eventsAfter(params.After), movesOn):
			return nil
		case c.turn != nil:
			return protocol.ErrBusy
		}
		return work(c)
	})
}

func (r turnRequests) continueTurn(from *connection, params protocol.TurnParams) error {
	err := r.whenIdle(from, params, func(c *conversation) error { return c.commitAndRun(from, change{}, r.loop.Run) })
	if errors.Is(err, protocol.ErrBusy) {
		return nil // It is going on already.
	}
	return err
}

func (r turnRequests) retry(from *connection, params protocol.TurnParams) error {
	return r.whenIdle(from, params, func(c *conversation) error {
		rewind := &event.Rewind{From: slices.Max(messageNumbers(c.events)) + 1}
		return c.commitAndRun(from, change{payloads: []event.Payload{rewind}}, r.loop.Run)
	})
}

func (r turnRequests) retrySide(from *connection, params protocol.RetrySideParams) error {
	return r.whenIdle(from, params.TurnParams, func(c *conversation) error {
		isDebate := slices.Contains(messageNumbers(c.events), params.Question) && c.events[params.Question-1].Payload.(*event.User).Debate
		if !isDebate || (params.Side != event.SideFor && params.Side != event.SideAgainst) {
			return protocol.ErrNoDebate
		}
		again := &event.Debating{Question: params.Question, Side: params.Side}
		return c.commitAndRun(from, change{payloads: []event.Payload{again}}, r.loop.Run)
	})
}

func (r turnRequests) compact(from *connection, params protocol.TurnParams) error {
	return r.whenIdle(from, params, func(c *conversation) error { return c.commitAndRun(from, change{}, r.loop.Compact) })
}

func (r turnRequests) setModel(from *connection, params protocol.SetModelParams) error {
	return r.withConversation(from, params.Conversation, mayAct, func(c *conversation) error {
		if event.CurrentModel(c.events) == params.Model {
			return nil
		}
		return c.commit(change{payloads: []event.Payload{&event.ModelChange{Model: params.Model}}})
	})
}

// warm answers at once. The model reads in the background, for as long as the client stays.
func (r turnRequests) warm(from *connection, params protocol.WarmParams) error {
	read := func(events []event.Event) {
		r.tasks.Go(func() { r.loop.Warm(from.ctx, params.Conversation, events) })
	}
	if params.Start != nil {
		start, _, err := from.startEvent(*params.Start)
		if err == nil {
			read([]event.Event{{Seq: 1, Payload: start}})
		}
		return err
	}
	return r.withConversation(from, params.Conversation, mayAct, func(c *conversation) error {
		if c.turn == nil {
			read(slices.Clip(c.events))
		}
		return nil
	})
}
