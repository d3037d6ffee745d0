package agentloop

import (
	"context"

	"myai-relay/agentloop/event"
	"myai-relay/agentloop/prompt"
)

const searchCodebase = "search_codebase"

type searchCodebaseArgs struct {
	Query string `json:"query"`
}

func init() { addHostTool(searchCodebase, "Search the attached code by topic", true, search) }

func search(ctx context.Context, t *turn, call event.ToolCall, args searchCodebaseArgs, budget int) (event.Outcome, error) {
	found, err := t.conversation.Search(ctx, Query{Text: prompt.Head(args.Query, maxQueryTokens), Reader: event.Reader{Turn: call.Turn, Typed: call.Typed}})
	if err != nil {
		return event.Outcome{}, err
	}
	if len(found) == 0 {
		return event.Outcome{Status: event.StatusOK, Output: "Nothing matches among the files that the user attached. Try grep or glob."}, nil
	}
	chunks := prompt.SearchResults(found, budget)
	return event.Outcome{Status: event.StatusOK, Output: prompt.ChunksText(chunks), Sources: sourcesOf(chunks)}, nil
}
