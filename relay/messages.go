package relay

import (
	"cmp"
	"errors"
	"reflect"
	"slices"
	"strings"

	"myai-relay/agentloop"
	"myai-relay/agentloop/event"
	"myai-relay/relay/protocol"
)

const maxMessageIDBytes = 64

var errBusy = protocol.Fail(protocol.ErrBusy, "A turn is running in this conversation: wait for it or stop it, then try again.")

func (s *session) sendMessage(params protocol.SendParams) error {
	if err := checkMessage(params); err != nil {
		return err
	}
	c, err := s.server.acquire(params.Conversation)
	if err != nil {
		return err
	}
	defer c.release()
	s.prepareShared(c, params)

	// Reading attachments can take seconds, so it happens before the log is locked.
	message := &event.User{ID: params.ID, Device: s.device.ID, Text: params.Text, Typed: params.Typed, Plan: params.Plan, Debate: params.Debate}
	if len(params.Attachments) > 0 {
		events, repeat, err := s.previewMessage(c, params)
		if err != nil || repeat {
			return err
		}
		if message.Attachments, err = s.readAttachments(c, events, params.Attachments); err != nil {
			if _, repeat, _ = s.previewMessage(c, params); repeat {
				return nil // A dropped connection's copy was stored meanwhile, and took the uploads with it.
			}
			return err
		}
	}

	c.lockSettled()
	defer c.writing.Unlock()
	next, repeat, err := s.changeBefore(c, params)
	if err != nil || repeat {
		return err
	}
	next.payloads = append(next.payloads, message)
	if err := s.drive(c, next, s.server.loop.Run); err != nil {
		return err
	}
	s.server.uploads.discard(s.device.ID, params.Attachments)
	return nil
}

func checkMessage(params protocol.SendParams) error {
	size := len(params.Text)
	for _, attached := range params.Attachments {
		size += len(attached.Text)
	}
	switch {
	case params.ID == "" || len(params.ID) > maxMessageIDBytes:
		return protocol.Fail(protocol.ErrBadRequest, "A message needs an ID of 1 to %d bytes.", maxMessageIDBytes)
	case size > protocol.MaxMessageBytes:
		return protocol.Fail(protocol.ErrTooLarge,
			"The message is larger than the limit of %d MiB: attach the text as a file instead.", protocol.MaxMessageBytes>>20)
	case strings.TrimSpace(params.Text) == "" && len(params.Attachments) == 0:
		return protocol.Fail(protocol.ErrBadRequest, "The message is empty: type something first.")
	}
	return nil
}

// previewMessage checks that a message would be taken, and returns the log that it would follow.
func (s *session) previewMessage(c *conversation, params protocol.SendParams) (events []event.Event, repeat bool, err error) {
	c.lockSettled()
	defer c.writing.Unlock()
	before, repeat, err := s.changeBefore(c, params)
	if err == nil && len(c.events) == 0 {
		return []event.Event{{Seq: 1, Payload: before.payloads[0]}}, repeat, nil
	}
	return c.events, repeat, err
}

// changeBefore returns what has to be logged ahead of a message, or that the log has the message already.
func (s *session) changeBefore(c *conversation, params protocol.SendParams) (before change, repeat bool, err error) {
	switch {
	case c.deleted, len(c.events) == 0 && params.Start == nil:
		return before, false, errNoConversation
	case len(c.events) == 0:
		before, err = s.opening(params)
		return before, false, err
	case slices.ContainsFunc(c.events, func(ev event.Event) bool {
		user, ok := ev.Payload.(*event.User)
		return ok && user.ID == params.ID
	}):
		return before, true, nil
	}
	if err := s.check(mayAct, c); err != nil {
		return before, false, err
	}
	if c.turn != nil && (params.Replaces != 0 || params.Debate || params.Typed != "") {
		return before, false, errBusy // An edit, a debate and a project's command each need a turn of their own.
	}
	if params.Replaces == 0 {
		return before, false, nil
	}
	if !slices.Contains(messageNumbers(c.events), params.Replaces) {
		return before, false, protocol.Fail(protocol.ErrNotFound, "The message to edit is no longer in the conversation: send it as a new one.")
	}
	return change{payloads: []event.Payload{&event.Rewind{From: params.Replaces}}}, false, nil
}

// opening returns the change that starts a conversation.
func (s *session) opening(params protocol.SendParams) (change, error) {
	start, owner, err := s.startEvent(*params.Start)
	if err != nil {
		return change{}, err
	}
	summary := &protocol.Conversation{ID: params.Conversation, Title: oneLine(cmp.Or(params.Typed, params.Text), maxTitleBytes), Creator: s.device.ID, Owner: owner}
	if len(params.Attachments) > 0 {
		summary.Title = cmp.Or(summary.Title, oneLine(params.Attachments[0].Name, maxTitleBytes))
	}
	if start.Workspace != nil {
		summary.WorkspaceID, summary.WorkspaceName = start.Workspace.ID, start.Workspace.Name
	}
	return change{payloads: []event.Payload{start}, summary: summary}, nil
}

func (s *session) startEvent(params protocol.NewConversation) (start *event.Start, owner string, err error) {
	if params.Instance == "" {
		return agentloop.NewStart(params.Model, nil), "", nil
	}
	workspace, owner, err := s.workspaceNamed(params.Instance)
	if err != nil {
		return nil, "", err
	}
	return agentloop.NewStart(params.Model, &workspace), owner, nil
}

// messageNumbers returns the numbers of the user's messages that were not withdrawn.
func messageNumbers(events []event.Event) []int64 {
	var numbers []int64
	for _, ev := range event.Visible(events) {
		if _, ok := ev.Payload.(*event.User); ok {
			numbers = append(numbers, ev.Seq)
		}
	}
	return numbers
}

func (s *session) stop(params protocol.Ref) error {
	return s.alter(params.ID, mayTidy, func(c *conversation) error {
		if c.turn != nil {
			c.turn.stop()
		}
		return nil
	})
}

// whenIdle runs work unless the log has moved on, which makes the request harmless to repeat.
func (s *session) whenIdle(params protocol.TurnParams, work func(*conversation) error) error {
	return s.alter(params.Conversation, mayAct, func(c *conversation) error {
		switch {
		case params.After != int64(len(c.events)):
			return nil
		case c.turn != nil:
			return errBusy
		}
		return work(c)
	})
}

func (s *session) continueTurn(params protocol.TurnParams) error {
	err := s.whenIdle(params, func(c *conversation) error { return s.drive(c, change{}, s.server.loop.Run) })
	if errors.Is(err, errBusy) {
		return nil // It is going on already.
	}
	return err
}

func (s *session) retry(params protocol.TurnParams) error {
	return s.whenIdle(params, func(c *conversation) error {
		rewind := &event.Rewind{From: slices.Max(messageNumbers(c.events)) + 1}
		return s.drive(c, change{payloads: []event.Payload{rewind}}, s.server.loop.Run)
	})
}

func (s *session) retrySide(params protocol.RetrySideParams) error {
	return s.whenIdle(params.TurnParams, func(c *conversation) error {
		isDebate := slices.Contains(messageNumbers(c.events), params.Question) && c.events[params.Question-1].Payload.(*event.User).Debate
		if !isDebate || (params.Side != event.SideFor && params.Side != event.SideAgainst) {
			return protocol.Fail(protocol.ErrNotFound, "That debate is no longer in the conversation: ask the question again.")
		}
		again := &event.Debating{Question: params.Question, Side: params.Side}
		return s.drive(c, change{payloads: []event.Payload{again}}, s.server.loop.Run)
	})
}

func (s *session) compact(params protocol.TurnParams) error {
	return s.whenIdle(params, func(c *conversation) error { return s.drive(c, change{}, s.server.loop.Compact) })
}

func (s *session) setModel(params protocol.SetModelParams) error {
	return s.alter(params.Conversation, mayAct, func(c *conversation) error {
		if event.CurrentModel(c.events) == params.Model {
			return nil
		}
		return c.commit(change{payloads: []event.Payload{&event.ModelChange{Model: params.Model}}})
	})
}

// warm answers at once. The model reads in the background, for as long as the client stays.
func (s *session) warm(params protocol.WarmParams) error {
	read := func(events []event.Event) {
		s.server.tasks.Go(func() { s.server.loop.Warm(s.ctx, params.Conversation, events) })
	}
	if params.Start != nil {
		start, _, err := s.startEvent(*params.Start)
		if err == nil {
			read([]event.Event{{Seq: 1, Payload: start}})
		}
		return err
	}
	return s.alter(params.Conversation, mayAct, func(c *conversation) error {
		if c.turn == nil {
			read(slices.Clip(c.events))
		}
		return nil
	})
}

func (s *session) reportUndo(params protocol.UndoReport) error {
	return s.alter(params.Conversation, isWorkspace, func(c *conversation) error {
		params.Restored = append([]string{}, params.Restored...)
		if last, ok := c.events[len(c.events)-1].Payload.(*event.Undo); ok && reflect.DeepEqual(*last, params.Undo) {
			return nil // The reply to the first report was lost.
		}
		return c.commit(change{payloads: []event.Payload{&params.Undo}})
	})
}
