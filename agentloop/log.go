package agentloop

import "slices"

// Visible returns events without each [Rewind] and what it withdraws.
func Visible(events []Event) []Event {
	visible := make([]Event, 0, len(events))
	for _, event := range events {
		rewind, ok := event.Payload.(*Rewind)
		if !ok {
			visible = append(visible, event)
			continue
		}
		from := len(visible)
		for from > 1 && visible[from-1].Seq >= rewind.From {
			from--
		}
		kept := slices.DeleteFunc(visible[from:], func(e Event) bool { return !is[*ModelChange](e) })
		visible = visible[:from+len(kept)]
	}
	return visible
}

// CurrentModel names the model of the next step. It is empty while that is the host's default.
func CurrentModel(events []Event) string {
	for _, event := range slices.Backward(events) {
		switch payload := event.Payload.(type) {
		case *ModelChange:
			return payload.Model
		case *Start:
			return payload.Model
		}
	}
	return ""
}

// Unanswered reports whether a message awaits a turn: no step saw it, and no
// turn has been stopped or has failed since it came.
func Unanswered(events []Event) bool {
	var lastMessage, covered int64
	for _, event := range Visible(events) {
		switch payload := event.Payload.(type) {
		case *User:
			lastMessage = event.Seq
		case *Assistant:
			covered = max(covered, payload.Saw)
		case *Argument:
			covered = max(covered, payload.Question)
		case *TurnEnd:
			if payload.Reason == EndStopped || payload.Reason == EndFailed || payload.Reason == EndInterrupted {
				covered = event.Seq
			}
		}
	}
	return lastMessage > covered
}

// Interrupted returns what closes a turn during which the host died: a result
// for each open call or an end to the open argument, then a [TurnEnd]. It returns
// nothing if no turn was under way.
func Interrupted(events []Event) []Payload {
	var open []Call
	var arguing *Debating
	underWay := false
	for _, event := range Visible(events) {
		switch payload := event.Payload.(type) {
		case *Assistant:
			open, underWay = slices.Clone(payload.Calls), true
		case *ToolResult:
			open = slices.DeleteFunc(open, func(call Call) bool { return call.ID == payload.Call })
		case *Debating:
			arguing, underWay = payload, true
		case *Argument:
			arguing = nil
		case *User, *Compaction:
			underWay = true
		case *TurnEnd:
			underWay = false
		}
	}
	if !underWay {
		return nil
	}
	closing := abandoned(events, open)
	if arguing != nil {
		closing = append(closing, &Argument{Debating: *arguing, Cut: CutStopped})
	}
	return append(closing, &TurnEnd{Reason: EndInterrupted})
}

// abandoned returns results for calls whose turn is gone. A changing call starts
// only once every earlier result is in the log, so only the first can have begun.
// A result that a [Rewind] withdrew is given again: the call did run.
func abandoned(events []Event, open []Call) []Payload {
	var results []Payload
	if len(open) > 0 && open[0].Name == task {
		results = interruptedAgent(events, open[0].ID)
	}
	for i, call := range open {
		outcome := notRun
		if i == 0 && !isReadOnly(call) && call.Name != askUser {
			outcome = Outcome{Status: StatusUnknown, Output: "Interrupted: this call may or may not have taken effect. Check before you repeat it."}
		}
		for _, event := range events {
			if withdrawn, ok := event.Payload.(*ToolResult); ok && withdrawn.Call == call.ID {
				outcome = Outcome{Status: withdrawn.Status, Output: withdrawn.Output}
			}
		}
		results = append(results, &ToolResult{call.ID, outcome})
	}
	return results
}

func is[T Payload](event Event) bool {
	_, ok := event.Payload.(T)
	return ok
}
