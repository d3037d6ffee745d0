package agentloop

import (
	"context"
	"fmt"
	"strings"

	"myai-relay/agentloop/event"
)

const askUser = "ask_user"

type askUserArgs struct {
	Questions []event.Question `json:"questions"`
}

func init() { addHostTool(askUser, "Ask the user to decide", false, ask) }

func ask(ctx context.Context, t *turn, call event.ToolCall, args askUserArgs, _ int) (event.Outcome, error) {
	answers, err := t.conversation.Ask(ctx, call.ID, args.Questions)
	if err != nil {
		return event.Outcome{}, err
	}
	if len(answers) != len(args.Questions) {
		return notAnswered, nil
	}
	lines := make([]string, len(answers))
	for i, answer := range answers {
		lines[i] = fmt.Sprintf("%s\nAnswer: %s", args.Questions[i].Question, answer)
	}
	return event.Outcome{Status: event.StatusOK, Output: strings.Join(lines, "\n\n")}, nil
}
