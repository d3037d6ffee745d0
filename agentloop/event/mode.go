package event

import "slices"

// Mode says what a conversation's tools may do without asking.
type Mode string

const (
	ModeAsk Mode = "ask"
	// ModeAuto runs edits and confined commands unasked. The log only reports it: the workspace client decides.
	ModeAuto Mode = "auto"
	// ModePlan changes nothing.
	ModePlan Mode = "plan"
)

// ModeChange sets the mode at once, also in mid-turn. A [Rewind] does not withdraw it.
type ModeChange struct {
	Mode Mode `json:"mode"`
	// Device is the one that changed it.
	Device string `json:"device"`
	// Resumes marks the approval of a plan before which nobody had chosen [ModeAsk].
	// The workspace client then returns to the mode that it had before the plan.
	Resumes bool `json:"resumes,omitempty"`
}

func (*ModeChange) EventType() string { return "mode_change" }

// CurrentMode returns the mode that a whole log leaves its conversation in.
// In a log without a [ModeChange], the last message says whether it is planning.
func CurrentMode(events []Event) Mode {
	var last *User
	for _, event := range slices.Backward(events) {
		if change, ok := event.Payload.(*ModeChange); ok {
			return change.Mode
		}
		if last == nil {
			last, _ = event.Payload.(*User)
		}
	}
	if last != nil && last.Plan {
		return ModePlan
	}
	return ModeAsk
}
