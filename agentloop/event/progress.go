package event

// A Lapse is why a message without calls did not end its turn.
type Lapse string

const (
	// LapseAnnounced marks a message that says what the model is about to do.
	LapseAnnounced Lapse = "announced"
	// LapseUnrun marks a message that holds a call as text.
	LapseUnrun Lapse = "unrun"
	// LapseDescribed marks a message that tells of a change that was asked for and not made.
	LapseDescribed Lapse = "described"
)

// A Check is the last run of the project's tests in a turn, whatever the model says of it.
type Check struct {
	Command string      `json:"command"`
	Result  CheckResult `json:"result"`
}

// CheckResult is what a [Check] says of the files as the turn left them.
type CheckResult string

const (
	CheckPassed CheckResult = "passed"
	CheckFailed CheckResult = "failed"
	// CheckNotRun means that it was refused or stopped, or that files changed after it.
	CheckNotRun CheckResult = "not_run"
)

// TodoTool is the tool with which the model keeps its to-do list. Each call replaces the list.
const TodoTool = "set_todos"

// Todos are the arguments of [TodoTool].
type Todos struct {
	Open []string `json:"open"`
	Done []string `json:"done,omitempty"`
}
