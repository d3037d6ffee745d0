package agentloop

import (
	"slices"

	"myai-relay/agentloop/event"
)

// Interrupted returns what closes a turn during which the host died: a result
// for each open call or an end to the open argument, then a [TurnEnd]. It returns
// nothing if no turn was under way.
func Interrupted(events []event.Event) []event.Payload {
	var open []event.Call
	var arguing *event.Debating
	underWay := false
	for _, ev := range event.Visible(events) {
		switch payload := ev.Payload.(type) {
		case *event.Assistant:
			open, underWay = slices.Clone(payload.Calls), true
		case *event.ToolResult:
			open = slices.DeleteFunc(open, func(call event.Call) bool { return call.ID == payload.Call })
		case *event.Debating:
			arguing, underWay = payload, true
		case *event.Argument:
			arguing = nil
		case *event.User, *event.Compaction:
			underWay = true
		case *event.TurnEnd:
			underWay = false
		}
	}
	if !underWay {
		return nil
	}
	closing := abandoned(events, open)
	if arguing != nil {
		closing = append(closing, &event.Argument{Debating: *arguing, Cut: event.CutStopped})
	}
	return append(closing, &event.TurnEnd{Reason: event.EndInterrupted})
}

// abandoned returns results for calls whose turn is gone. A changing call starts
// only once every earlier result is in the log, so only the first can have begun.
// A result that a [Rewind] withdrew is given again: the call did run.
func abandoned(events []event.Event, open []event.Call) []event.Payload {
	var results []event.Payload
	if len(open) > 0 && open[0].Name == task {
		results = interruptedAgent(events, open[0].ID)
	}
	for i, call := range open {
		outcome := notRun
		if i == 0 && !isHostTool(call.Name) && !isReadOnly(event.CurrentTools(event.Visible(events)), call) {
			outcome = event.Outcome{Status: event.StatusUnknown, Output: "Interrupted: this call may or may not have taken effect. Check before you repeat it."}
		}
		for _, ev := range events {
			if withdrawn, ok := ev.Payload.(*event.ToolResult); ok && withdrawn.Call == call.ID {
				outcome = event.Outcome{Status: withdrawn.Status, Output: withdrawn.Output, Secret: withdrawn.Secret}
			}
		}
		results = append(results, &event.ToolResult{Call: call.ID, Outcome: outcome})
	}
	return results
}
