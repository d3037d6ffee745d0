package agentloop

import (
	"context"
	"encoding/json"
	"log/slog"
	"strings"

	"myai-relay/agentloop/event"
	"myai-relay/agentloop/prompt"
)

const (
	// searchLimit is how many chunks a search asks for. The budget decides how many are used.
	searchLimit    = 8
	maxQueryTokens = 300
)

// retrieve logs the best chunks for the message that the next step is about to read.
func (t *turn) retrieve(ctx context.Context) error {
	message, seq := t.log.Waiting()
	if message == nil || seq == t.searched || t.log.HasRetrieved() {
		return nil
	}
	t.searched = seq
	found, err := t.conversation.Search(ctx, queryFor(message), searchLimit)
	if err != nil {
		// The model can still answer, and find files with its tools.
		slog.Warn("Could not search the index", "error", err)
		return ctx.Err()
	}
	chunks := t.log.ChooseChunks(found, t.model.window)
	if len(chunks) == 0 {
		return nil
	}
	return t.append(&event.Retrieval{Chunks: chunks})
}

func queryFor(user *event.User) string {
	query := user.Text
	if strings.TrimSpace(query) == "" {
		for _, attachment := range user.Attachments {
			query += " " + attachment.Name
		}
	}
	return prompt.Head(query, maxQueryTokens)
}

// search serves search_codebase.
func search(ctx context.Context, conversation Conversation, call event.Call, budget int) (event.Outcome, error) {
	var args SearchCodebaseArgs
	if err := json.Unmarshal(call.Args, &args); err != nil {
		return event.Outcome{}, err
	}
	found, err := conversation.Search(ctx, prompt.Head(args.Query, maxQueryTokens), searchLimit)
	if err != nil {
		return event.Outcome{}, err
	}
	if len(found) == 0 {
		return event.Outcome{Status: event.StatusOK, Output: "Nothing matches among the files that the user attached. Try grep or glob."}, nil
	}
	chunks := prompt.SearchResults(found, budget)
	outcome := event.Outcome{Status: event.StatusOK, Output: prompt.ChunksText(chunks)}
	for _, chunk := range chunks {
		outcome.Sources = append(outcome.Sources, chunk.Source)
	}
	return outcome, nil
}
