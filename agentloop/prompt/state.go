package prompt

import "myai-relay/agentloop/event"

// LastSeq is the number of the last event that was read.
func (t *Transcript) LastSeq() int64 { return t.lastSeq }

// Model names the model of the next step. It is empty while that is the host's default.
func (t *Transcript) Model() string { return t.model }

// Workspace is as it was when the conversation began, or became a task. It is nil for a plain chat and for an agent.
func (t *Transcript) Workspace() *event.Workspace { return t.start.Workspace }

// IsStuck reports whether the model has made one call too often, with one result.
func (t *Transcript) IsStuck() bool { return t.guard.stuck }

// LastStep returns the model's last message, or nil.
func (t *Transcript) LastStep() *event.Assistant {
	if t.lastStep == nil {
		return nil
	}
	return t.lastStep.step
}

// OpenCalls returns the calls of the last step that have no result yet.
func (t *Transcript) OpenCalls() []event.Call {
	if t.lastStep == nil {
		return nil
	}
	return t.lastStep.openCalls()
}

// Order adds to a call of the last step what the workspace must know of its turn.
func (t *Transcript) Order(call event.Call) event.ToolCall {
	// A message that the model has yet to read can begin plan mode, but not end it.
	return event.ToolCall{Call: call, Turn: t.turn, Message: t.message, Typed: t.typed, Plan: t.stepPlanning || t.planning}
}

// Waiting returns the newest message from a person that no step has seen, with the number of its event. Without one it returns nil.
func (t *Transcript) Waiting() (message *event.User, seq int64) {
	if e := t.waitingMessage(); e != nil {
		return e.user, e.seq
	}
	return nil, 0
}

// HasWaiting reports whether [Transcript.Waiting] has a message.
func (t *Transcript) HasWaiting() bool { return t.waitingMessage() != nil }

// Images returns the hashes of the prompt's pictures.
func (t *Transcript) Images() []string {
	var hashes []string
	for _, e := range t.entries {
		hashes = append(hashes, e.images()...)
	}
	return hashes
}
