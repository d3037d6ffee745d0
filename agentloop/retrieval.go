package agentloop

import (
	"context"
	"log/slog"
	"slices"
	"strings"

	"myai-relay/agentloop/event"
	"myai-relay/agentloop/prompt"
)

const (
	// maxQueryTokens bounds a search, and maxRequestTokens what is read of a message for the names in it.
	maxQueryTokens, maxRequestTokens = 300, 2000
)

// A Query asks for the code that a text is about.
type Query struct {
	Text string
	event.Reader
	// NoIndex leaves out what clients uploaded.
	NoIndex bool
	// Attachments names the indexed ones that the text is about. The default is those that the model has not answered yet.
	Attachments []string
}

// Gathered is the code that a text is about.
type Gathered struct {
	Chunks []event.Chunk
	// Shown tells the workspace which lines the model is given, so that they count as read. It may be nil.
	Shown func([]event.Source)
}

// retrieve logs the code that the message is about, which the next step is about to read.
func (t *turn) retrieve(ctx context.Context) error {
	message, seq := t.log.Waiting()
	if message == nil || seq == t.searched || t.log.HasRetrieved() {
		return nil
	}
	t.searched = seq
	chunks := t.log.WithoutRepeats(t.gather(ctx, queryFor(message)), t.model.window)
	if len(chunks) == 0 || ctx.Err() != nil {
		return ctx.Err()
	}
	return t.append(&event.Retrieval{Chunks: chunks})
}

// gather returns the code that any text is about, within the budget. The caller must put
// all of it in the prompt, unless the prompt holds it already, since it now counts as read.
func (t *turn) gather(ctx context.Context, text string) []event.Chunk {
	text = strings.TrimSpace(text)
	if last := t.gathered; last.seq == t.searched && last.text == text && last.after == t.log.LastStep() {
		return slices.Clone(last.chunks)
	}
	budget := t.log.RetrievalBudget(t.model.window)
	found, err := t.conversation.Gather(ctx, Query{Text: prompt.Clip(text, maxRequestTokens, ""), Reader: t.log.Reader()}, budget)
	if ctx.Err() != nil {
		return nil
	}
	if err != nil {
		// The model can still answer, and find files with its tools.
		slog.Warn("Could not search the index", "error", err)
	}
	chunks := budget.Fit(found.Chunks)
	if found.Shown != nil {
		found.Shown(sourcesOf(chunks))
	}
	t.gathered = gathering{t.searched, text, t.log.LastStep(), slices.Clone(chunks)}
	return chunks
}

// A gathering holds for the message numbered seq until the next step, which may change files.
type gathering struct {
	seq    int64
	text   string
	after  *event.Assistant
	chunks []event.Chunk
}

func sourcesOf(chunks []event.Chunk) []event.Source {
	sources := make([]event.Source, len(chunks))
	for i, chunk := range chunks {
		sources[i] = chunk.Source
	}
	return sources
}

func queryFor(user *event.User) string {
	query := user.Text
	if strings.TrimSpace(query) == "" {
		for _, attachment := range user.Attachments {
			query += " " + attachment.Name
		}
	}
	return query
}
