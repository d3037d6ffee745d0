package relay

import (
	"encoding/json"
	"path"
	"slices"

	"myai-relay/agentloop/event"
)

// withholding says which text of a log one subscriber is not sent. The log itself keeps all of it.
//
// Nobody gets what an edit withdrew, since a message is often edited to take something back.
// Only the conversation's owner, whose workspace read it, gets the text of a secret.
type withholding struct {
	// edits are the ranges of events that an edit withdrew, both ends included.
	edits [][2]int64
	// firstSecret is the first result that holds a secret, or 0. secretPaths are the paths that such calls named.
	firstSecret int64
	secretPaths []string
}

func withholdingOf(events []event.Event, isOwner bool) (w withholding) {
	var calls []event.Call
	for _, ev := range events {
		payload := ev.Payload
		if wrapped, ok := payload.(*event.Subagent); ok {
			payload = wrapped.Event.Payload
		}
		switch payload := payload.(type) {
		case *event.Rewind:
			// An edit withdraws from a message on, and a retry from just after one.
			if event.Is[*event.User](events[payload.From-1]) {
				w.edits = append(w.edits, [2]int64{payload.From, ev.Seq})
			}
		case *event.Assistant:
			calls = payload.Calls
		case *event.ToolResult:
			if !payload.Secret || isOwner {
				continue
			}
			if w.firstSecret == 0 {
				w.firstSecret = ev.Seq
			}
			for _, call := range calls {
				if named := pathOf(call); call.ID == payload.Call && named != "" {
					w.secretPaths = append(w.secretPaths, named)
				}
			}
		}
	}
	return w
}

// pathOf returns the path among a call's arguments, if there is one.
func pathOf(call event.Call) string {
	var args struct{ Path string }
	if json.Unmarshal(call.Args, &args) != nil || args.Path == "" {
		return ""
	}
	return path.Clean(args.Path)
}

// apply returns an event as the subscriber may have it. Withheld is set on the result if anything was left out.
func (w withholding) apply(ev event.Event) event.Event {
	withdrawn := slices.ContainsFunc(w.edits, func(edit [2]int64) bool { return edit[0] <= ev.Seq && ev.Seq <= edit[1] })
	afterSecret := w.firstSecret != 0 && ev.Seq >= w.firstSecret
	return w.withhold(ev, withdrawn, afterSecret)
}

func (w withholding) withhold(ev event.Event, withdrawn, afterSecret bool) event.Event {
	var left event.Payload
	if wrapped, ok := ev.Payload.(*event.Subagent); ok {
		if inner := w.withhold(wrapped.Event, withdrawn, afterSecret); inner.Withheld {
			left = &event.Subagent{Task: wrapped.Task, Event: inner}
		}
	} else if withdrawn {
		left = withoutText(ev.Payload)
	} else if afterSecret {
		left = w.withoutSecrets(ev.Payload)
	}
	if left != nil {
		ev.Payload, ev.Withheld = left, true
	}
	return ev
}

// withoutSecrets returns nil for an event that may be sent as it is.
func (w withholding) withoutSecrets(payload event.Payload) event.Payload {
	switch payload := payload.(type) {
	case *event.ToolResult:
		if payload.Secret {
			return withoutText(payload)
		}
	case *event.Compaction:
		if payload.Summary != "" { // It is made from all that the model has read.
			return withoutText(payload)
		}
	case *event.Assistant:
		// To edit a secret, the model has to quote it.
		quotes := func(call event.Call) bool { return slices.Contains(w.secretPaths, pathOf(call)) }
		if slices.ContainsFunc(payload.Calls, quotes) {
			step := *payload
			step.Calls = slices.Clone(step.Calls)
			for i, call := range step.Calls {
				if quotes(call) {
					step.Calls[i].Args, _ = json.Marshal(map[string]string{"path": pathOf(call)}) // Strings always encode.
				}
			}
			return &step
		}
	}
	return nil
}

// emptied keeps the names of a call's arguments, by which a screen knows that a turn ran a command.
func emptied(args json.RawMessage) json.RawMessage {
	var named map[string]any
	_ = json.Unmarshal(args, &named) // Arguments that are no object have no names.
	empty := map[string]string{}
	for name := range named {
		empty[name] = ""
	}
	encoded, _ := json.Marshal(empty) // Strings always encode.
	return encoded
}

// withoutText keeps only what a screen needs to follow the log. It returns nil for an event that has no free text.
func withoutText(payload event.Payload) event.Payload {
	switch payload := payload.(type) {
	case *event.User:
		return &event.User{ID: payload.ID, Device: payload.Device, Debate: payload.Debate}
	case *event.Assistant:
		step := &event.Assistant{Model: payload.Model, Saw: payload.Saw, Usage: payload.Usage}
		for _, call := range payload.Calls {
			step.Calls = append(step.Calls, event.Call{ID: call.ID, Name: call.Name, Args: emptied(call.Args)})
		}
		return step
	case *event.ToolResult:
		result := &event.ToolResult{Call: payload.Call, Outcome: event.Outcome{Status: payload.Status, Secret: payload.Secret}}
		if payload.Sandbox != nil { // What was blocked may quote the output.
			result.Sandbox = &event.SandboxReport{Confined: payload.Sandbox.Confined}
		}
		for _, change := range payload.Changes {
			change.Diff = ""
			result.Changes = append(result.Changes, change)
		}
		return result
	case *event.Compaction:
		return &event.Compaction{Through: payload.Through, TokensBefore: payload.TokensBefore, TokensAfter: payload.TokensAfter}
	case *event.Retrieval:
		return &event.Retrieval{Chunks: []event.Chunk{}}
	case *event.Argument:
		return &event.Argument{Debating: payload.Debating}
	case *event.TurnEnd:
		return &event.TurnEnd{Reason: payload.Reason}
	}
	return nil
}
