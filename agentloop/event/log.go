package event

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
		kept := slices.DeleteFunc(visible[from:], func(e Event) bool { return !survives(e, rewind) && !survivesAlways(e) })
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

// Is reports whether an event is of one kind.
func Is[T Payload](event Event) bool {
	_, ok := event.Payload.(T)
	return ok
}
