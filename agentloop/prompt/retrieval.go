package prompt

import (
	"slices"
	"strings"

	"myai-relay/agentloop/event"
)

const (
	// maxRetrievalTokens bounds what one message brings in: even in a large window, reading takes time.
	maxRetrievalTokens = 3000
	// minChunkTokens is the least that is worth showing of a chunk.
	minChunkTokens = 100
)

// HasRetrieved reports whether chunks were brought in for the waiting message.
func (t *Transcript) HasRetrieved() bool {
	message := t.waitingMessage()
	return message != nil && len(message.chunks) > 0
}

// ChooseChunks returns those of found, best first, that are to go ahead of the waiting message.
func (t *Transcript) ChooseChunks(found []event.Chunk, window int) []event.Chunk {
	message := t.waitingMessage()
	room := t.room(window)
	budget := min(room*retrievalPercent/100, maxRetrievalTokens, room*(100-summaryPercent)/100-message.tokens)
	// Repeats use up the budget too. Otherwise asking again would bring in ever worse matches.
	chunks := withinBudget(found, budget)
	// If a compaction is due, it will shed the earlier copies.
	if t.body+budget <= room {
		chunks = slices.DeleteFunc(chunks, t.holds)
	}
	return chunks
}

// SearchResults returns those of found that a search's result of so many tokens shows.
func SearchResults(found []event.Chunk, budget int) []event.Chunk {
	return withinBudget(found, min(max(budget, 2*minChunkTokens), maxRetrievalTokens))
}

// holds reports whether the prompt already quotes a chunk.
func (t *Transcript) holds(chunk event.Chunk) bool {
	quotes := func(path, text string) bool { return path == chunk.Path && strings.Contains(text, chunk.Text) }
	for _, e := range t.entries {
		if e.user == nil {
			continue
		}
		if slices.ContainsFunc(e.chunks, func(c event.Chunk) bool { return quotes(c.Path, c.Text) }) ||
			slices.ContainsFunc(e.user.Attachments, func(a event.Attachment) bool { return quotes(a.Name, a.Text) }) {
			return true
		}
	}
	return false
}

// withinBudget returns the best chunks that fit in so many tokens. The last may be only the first lines of one.
func withinBudget(found []event.Chunk, tokens int) []event.Chunk {
	var chunks []event.Chunk
	for _, chunk := range found {
		tokens -= EstimateTokens(ChunksText([]event.Chunk{{Source: chunk.Source}})) + messageTokens
		if size := EstimateTokens(chunk.Text); size <= tokens {
			chunks = append(chunks, chunk)
			tokens -= size
			continue
		}
		if tokens >= minChunkTokens {
			chunk.Text = Head(chunk.Text, tokens)
			chunk.End = chunk.Start + strings.Count(strings.TrimSuffix(chunk.Text, "\n"), "\n")
			chunks = append(chunks, chunk)
		}
		break
	}
	return chunks
}
