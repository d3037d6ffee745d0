package prompt

import (
	"fmt"
	"strings"

	"myai-relay/agentloop/event"
)

// startTask puts the worker's workspace in the place of the first one. The system prompt stays, and so does the server's cache.
func (t *Transcript) startTask(seq int64, task *event.TaskStart) {
	start := *t.start
	start.Workspace, t.start = &task.Workspace, &start
	var notes []string
	if task.Moved {
		notes = append(notes, fmt.Sprintf("The project has moved to another machine, with its files as they were. System: %s. Shell: %s. "+
			"Commands that were running have ended. Go on with the work. Read a file again before you edit it.", task.Workspace.OS, task.Workspace.Shell))
	}
	if len(task.Missing) > 0 {
		notes = append(notes, "This is a fresh checkout, which lacks "+strings.Join(task.Missing, ", ")+". Install the dependencies if a command needs them.")
	}
	if len(notes) > 0 {
		t.addWaiting(seq, userEntry("["+strings.Join(notes, " ")+"]"))
	}
}
