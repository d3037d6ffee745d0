package event

// TaskStart makes the conversation a task: from here on a worker runs its tools. It follows
// [Start] at once or, in a conversation that moved to the worker, the end of a turn.
type TaskStart struct {
	// Worker is the name of the worker's device.
	Worker string `json:"worker"`
	// Workspace replaces that of [Start].
	Workspace Workspace `json:"workspace"`
	// Branch holds the task's work. A task in a folder without git has none, and works in place.
	Branch string `json:"branch,omitempty"`
	// Base is the commit at which the branch began.
	Base string `json:"base,omitempty"`
	// Sent says that the repository came from another device, so the worker has no checkout to merge into.
	Sent bool `json:"sent,omitempty"`
	// Moved says that the conversation began in another workspace.
	Moved bool `json:"moved,omitempty"`
	// Missing names the folders of dependencies, such as node_modules, that the worktree lacks and that no set-up command installs.
	Missing []string `json:"missing,omitempty"`
}

// TaskEnd closes a task, which then takes no more messages.
type TaskEnd struct {
	Outcome TaskOutcome `json:"outcome"`
	// Device is the one that asked.
	Device string `json:"device"`
	// Commit is the last of the task's branch.
	Commit string `json:"commit,omitempty"`
	// Into is the branch that took the work, if the worker merged it.
	Into string `json:"into,omitempty"`
}

// TaskOutcome says what became of a task's work.
type TaskOutcome string

const (
	OutcomeMerged    TaskOutcome = "merged"
	OutcomeDiscarded TaskOutcome = "discarded"
)

func (*TaskStart) EventType() string { return "task_start" }
func (*TaskEnd) EventType() string   { return "task_end" }

// survivesAlways holds for the events that no [Rewind] withdraws.
func survivesAlways(e Event) bool { return Is[*ModelChange](e) || Is[*TaskStart](e) || Is[*TaskEnd](e) }
