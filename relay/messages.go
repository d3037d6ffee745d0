package relay

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"myai-relay/agentloop"
	"myai-relay/agentloop/event"
	"myai-relay/relay/protocol"
)

const (
	maxMessageIDBytes = 64
)

// messageRequests takes users' messages into the log.
type messageRequests struct{ *Server }

func (r messageRequests) handlers() []handler {
	return []handler{
		command(protocol.Send, r.sendMessage).waitsForStop().inBackgroundIf(maySendSlowly).forGateways(),
	}
}

// maySendSlowly holds for a message that has uploads to read, or may have a shared workspace to wait for.
func maySendSlowly(request protocol.Envelope) bool {
	var params struct {
		Start       *protocol.NewConversation
		Attachments []struct{ Upload string }
	}
	_ = json.Unmarshal(request.Data, &params) // The handler reports a malformed request.
	return namesSharedWorkspace(params.Start) ||
		slices.ContainsFunc(params.Attachments, func(a struct{ Upload string }) bool { return a.Upload != "" })
}

func (r messageRequests) sendMessage(from *connection, params protocol.SendParams) (err error) {
	if err := checkMessage(params); err != nil {
		return err
	}
	c, err := r.acquire(params.Conversation)
	if err != nil {
		return err
	}
	defer c.release()
	task, err := r.prepareShared(from, c, params)
	if err != nil {
		return err
	}

	// Reading attachments can take seconds, so it happens before the log is locked.
	message := messageOf(params)
	message.Device = from.device.ID
	if len(params.Attachments) > 0 {
		c.attaching.Lock()
		defer c.attaching.Unlock()
		events, repeat, refusal := r.previewMessage(from, c, params, task)
		if refusal != nil || repeat {
			return refusal
		}
		reader := r.newAttachmentReader(from, c, events)
		defer func() {
			if err != nil {
				reader.takeBack()
			}
		}()
		if message.Attachments, err = reader.read(params.Attachments); err != nil {
			return err
		}
	}

	c.lockSettled()
	defer c.writing.Unlock()
	next, repeat, err := r.changeBefore(from, c, params, task)
	if err != nil || repeat {
		return err
	}
	mode, err := c.modeOfMessage(params)
	if err != nil {
		return err
	}
	message.Plan = mode == event.ModePlan
	if task != nil || isTask(c.summary) {
		message.Check = params.Check
	}
	next.payloads = slices.Concat(next.payloads, c.changeMode(from, mode, params.Approves != 0), []event.Payload{message})
	if err := c.commitAndRun(from, next, r.loop.Run); err != nil {
		return err
	}
	r.uploads.discard(from.device.ID, params.Attachments)
	return nil
}

// prepareShared prepares the shared workspace in which a message starts a conversation. Only a worker's gives a task.
func (r messageRequests) prepareShared(from *connection, c *conversation, params protocol.SendParams) (*preparedTask, error) {
	r.mu.Lock()
	begun := len(c.events) > 0
	r.mu.Unlock()
	if begun || !namesSharedWorkspace(params.Start) {
		return nil, nil
	}
	return from.prepare(params.Start.Instance, protocol.PrepareOrder{Conversation: c.id, Title: titleOf(messageOf(params)), Sent: params.Start.Sent})
}

// messageOf has only the names of the attachments, until they are read.
func messageOf(params protocol.SendParams) *event.User {
	message := &event.User{ID: params.ID, Text: params.Text, Typed: params.Typed, Debate: params.Debate}
	for _, attached := range params.Attachments {
		message.Attachments = append(message.Attachments, event.Attachment{Name: attached.Name})
	}
	return message
}

// titleOf returns the title that a first message gives its conversation.
func titleOf(message *event.User) string {
	title := asTitle(cmp.Or(message.Typed, message.Text))
	if title == "" && len(message.Attachments) > 0 {
		return asTitle(message.Attachments[0].Name)
	}
	return title
}

func checkMessage(params protocol.SendParams) error {
	size := len(params.Text) + len(params.Check)
	for _, attached := range params.Attachments {
		size += len(attached.Text)
	}
	switch {
	case params.ID == "" || len(params.ID) > maxMessageIDBytes:
		return protocol.ErrBadRequest.With(fmt.Sprintf("a message needs an ID of 1 to %d bytes", maxMessageIDBytes))
	case size > protocol.MaxMessageBytes:
		return protocol.ErrMessageTooLarge.With(protocol.MaxMessageBytes >> 20)
	case strings.TrimSpace(params.Text) == "" && len(params.Attachments) == 0:
		return protocol.ErrMessageEmpty
	}
	return nil
}

// previewMessage checks that a message would be taken, and returns the log that it would follow.
func (r messageRequests) previewMessage(from *connection, c *conversation, params protocol.SendParams, task *preparedTask) (events []event.Event, repeat bool, err error) {
	c.lockSettled()
	defer c.writing.Unlock()
	before, repeat, err := r.changeBefore(from, c, params, task)
	if err == nil && len(c.events) == 0 {
		return []event.Event{{Seq: 1, Payload: before.payloads[0]}}, repeat, nil
	}
	return c.events, repeat, err
}

// changeBefore returns what has to be logged ahead of a message, or that the log has the message already.
func (r messageRequests) changeBefore(from *connection, c *conversation, params protocol.SendParams, task *preparedTask) (before change, repeat bool, err error) {
	switch {
	case c.deleted, len(c.events) == 0 && params.Start == nil:
		return before, false, protocol.ErrNoConversation
	case len(c.events) == 0:
		before, err = r.startChange(from, params, task)
		return before, false, err
	case slices.ContainsFunc(c.events, func(ev event.Event) bool {
		user, ok := ev.Payload.(*event.User)
		return ok && user.ID == params.ID
	}):
		return before, true, nil
	}
	if err := from.check(mayAct, c); err != nil {
		return before, false, err
	}
	if c.turn != nil && (params.Replaces != 0 || params.Debate || params.Typed != "") {
		return before, false, protocol.ErrBusy // An edit, a debate and a project's command each need a turn of their own.
	}
	if params.Replaces != 0 {
		if before, err = c.withdrawal(params.Replaces); err != nil {
			return before, false, err
		}
	}
	if summary := *cmp.Or(before.summary, &c.summary); summary.Title == "" {
		summary.Title = titleOf(messageOf(params))
		before.summary = &summary
	}
	return before, false, nil
}

// withdrawal returns the change that takes back a message, all that follows it, and a title that came from it.
func (c *conversation) withdrawal(message int64) (change, error) {
	numbers := messageNumbers(c.events)
	if !slices.Contains(numbers, message) {
		return change{}, protocol.ErrNoMessage
	}
	withdrawn := change{payloads: []event.Payload{&event.Rewind{From: message}}}
	if message == numbers[0] && c.summary.Title == titleOf(c.events[message-1].Payload.(*event.User)) {
		untitled := c.summary
		untitled.Title = ""
		withdrawn.summary = &untitled
	}
	return withdrawn, nil
}

// startChange returns the change that starts a conversation.
func (r messageRequests) startChange(from *connection, params protocol.SendParams, task *preparedTask) (change, error) {
	summary := &protocol.Conversation{ID: params.Conversation, Title: titleOf(messageOf(params)), Creator: from.device.ID}
	if task != nil {
		first := task.begin(*summary)
		first.payloads = slices.Insert(first.payloads, 0, event.Payload(agentloop.NewStart(params.Start.Model, &task.start.Workspace)))
		return first, nil
	}
	start, owner, err := from.startEvent(*params.Start)
	if err != nil {
		return change{}, err
	}
	if start.Workspace != nil {
		summary.Owner, summary.WorkspaceID, summary.WorkspaceName = owner, start.Workspace.ID, start.Workspace.Name
	}
	return change{payloads: []event.Payload{start}, summary: summary}, nil
}

func (from *caller) startEvent(params protocol.NewConversation) (start *event.Start, owner string, err error) {
	if params.Instance == "" {
		return agentloop.NewStart(params.Model, nil), "", nil
	}
	workspace, owner, err := from.workspaceNamed(params.Instance)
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
