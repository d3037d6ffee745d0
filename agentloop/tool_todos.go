package agentloop

import (
	"context"
	"fmt"

	"myai-relay/agentloop/event"
)

// maxTodos keeps the list short enough to go whole into every summary.
const maxTodos = 20

func init() {
	addHostTool(event.TodoTool, "Keep a to-do list, in a long task", true, setTodos)
}

// setTodos only confirms. The list is the call's arguments, from where screens and summaries take it.
func setTodos(_ context.Context, _ *turn, _ event.ToolCall, todos event.Todos, _ int) (event.Outcome, error) {
	if len(todos.Open)+len(todos.Done) > maxTodos {
		return event.Outcome{Status: event.StatusError, Output: fmt.Sprintf("Keep the list to %d items: join small ones.", maxTodos)}, nil
	}
	if len(todos.Open) == 0 {
		return event.Outcome{Status: event.StatusOK, Output: "Nothing is left to do."}, nil
	}
	return event.Outcome{Status: event.StatusOK, Output: "Next: " + todos.Open[0]}, nil
}
