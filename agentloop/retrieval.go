package agentloop

import (
	"context"
	"encoding/json"
	"log/slog"
	"slices"
	"strings"
)

const (
	// searchLimit is how many chunks a search asks for. The budget decides how many are used.
	searchLimit = 8
	// maxRetrievalTokens bounds what one message brings in: even in a large window, reading takes time.
	maxRetrievalTokens = 3000
	maxQueryTokens     = 300
	// minChunkTokens is the least that is worth showing of a chunk.
	minChunkTokens = 100
)

// retrieve logs the best chunks for the message that the next step is about to read.
func (t *turn) retrieve(ctx context.Context) error {
	message := t.log.waitingMessage()
	if message == nil || message.searched || len(message.chunks) > 0 {
		return nil
	}
	message.searched = true
	found, err := t.conversation.Search(ctx, queryFor(message.user), searchLimit)
	if err != nil {
		// The model can still answer, and find files with its tools.
		slog.Warn("Could not search the index", "error", err)
		return ctx.Err()
	}
	room := t.log.room(t.model.window)
	budget := min(room*retrievalPercent/100, maxRetrievalTokens, room*(100-summaryPercent)/100-message.tokens)
	// Repeats use up the budget too. Otherwise asking again would bring in ever worse matches.
	chunks := withinBudget(found, budget)
	// If a compaction is due, it will shed the earlier copies.
	if t.log.body+budget <= room {
		chunks = slices.DeleteFunc(chunks, t.log.holds)
	}
	if len(chunks) == 0 {
		return nil
	}
	return t.append(&Retrieval{chunks})
}

func queryFor(user *User) string {
	query := user.Text
	if strings.TrimSpace(query) == "" {
		for _, attachment := range user.Attachments {
			query += " " + attachment.Name
		}
	}
	return head(query, maxQueryTokens)
}

// holds reports whether the prompt already quotes a chunk.
func (t *transcript) holds(chunk Chunk) bool {
	quotes := func(path, text string) bool { return path == chunk.Path && strings.Contains(text, chunk.Text) }
	for _, e := range t.entries {
		if e.user == nil {
			continue
		}
		if slices.ContainsFunc(e.chunks, func(c Chunk) bool { return quotes(c.Path, c.Text) }) ||
			slices.ContainsFunc(e.user.Attachments, func(a Attachment) bool { return quotes(a.Name, a.Text) }) {
			return true
		}
	}
	return false
}

// withinBudget returns the best chunks that fit in so many tokens. The last may be only the first lines of one.
func withinBudget(found []Chunk, tokens int) []Chunk {
	var chunks []Chunk
	for _, chunk := range found {
		tokens -= EstimateTokens(chunksText([]Chunk{{Source: chunk.Source}})) + messageTokens
		if size := EstimateTokens(chunk.Text); size <= tokens {
			chunks = append(chunks, chunk)
			tokens -= size
			continue
		}
		if tokens >= minChunkTokens {
			chunk.Text = head(chunk.Text, tokens)
			chunk.End = chunk.Start + strings.Count(strings.TrimSuffix(chunk.Text, "\n"), "\n")
			chunks = append(chunks, chunk)
		}
		break
	}
	return chunks
}

// search serves search_codebase.
func search(ctx context.Context, conversation Conversation, call Call, budget int) (Outcome, error) {
	var args SearchCodebaseArgs
	if err := json.Unmarshal(call.Args, &args); err != nil {
		return Outcome{}, err
	}
	found, err := conversation.Search(ctx, head(args.Query, maxQueryTokens), searchLimit)
	if err != nil {
		return Outcome{}, err
	}
	if len(found) == 0 {
		return Outcome{Status: StatusOK, Output: "Nothing matches among the files that the user attached. Try grep or glob."}, nil
	}
	chunks := withinBudget(found, min(max(budget, 2*minChunkTokens), maxRetrievalTokens))
	outcome := Outcome{Status: StatusOK, Output: chunksText(chunks)}
	for _, chunk := range chunks {
		outcome.Sources = append(outcome.Sources, chunk.Source)
	}
	return outcome, nil
}
