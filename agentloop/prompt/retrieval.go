package prompt

import (
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"myai-relay/agentloop/event"
)

const (
	// maxRetrievalTokens bounds what one message brings in: even in a large window, reading takes time.
	maxRetrievalTokens = 3000
	// maxNamedTokens is the bound while those are files that the message names.
	maxNamedTokens = 6000
	// minChunkTokens is the least that is worth showing of a chunk.
	minChunkTokens = 100
)

// HasRetrieved reports whether chunks were brought in for the waiting message.
func (t *Transcript) HasRetrieved() bool {
	message := t.waitingMessage()
	return message != nil && len(message.chunks) > 0
}

// Reader says whose limits bind what is brought in for the next step.
func (t *Transcript) Reader() event.Reader { return event.Reader{Turn: t.turn, Typed: t.typed} }

// A RetrievalBudget is how many tokens the chunks for one message may take.
type RetrievalBudget struct {
	// Named holds while the chunks are of files that the message names, and Other once they are not.
	Named, Other int
}

// RetrievalBudget gives a named file as much room as an attached one.
func (t *Transcript) RetrievalBudget(window int) RetrievalBudget {
	room := t.safeRoom(window)
	free := room * (100 - summaryPercent) / 100
	if message := t.waitingMessage(); message != nil {
		free -= message.tokens
	}
	return RetrievalBudget{
		Named: min(room*quotedPercent/100, maxNamedTokens, free),
		Other: min(room*retrievalPercent/100, maxRetrievalTokens, free),
	}
}

// Fit returns the first chunks that fit. The last may be only the first lines of one.
func (b RetrievalBudget) Fit(found []event.Chunk) []event.Chunk {
	var chunks []event.Chunk
	spent := 0
	for _, chunk := range found {
		spent += EstimateTokens(ChunksText([]event.Chunk{{Source: chunk.Source}})) + messageTokens
		left := b.Other - spent
		if chunk.Reason == event.ChunkNamed {
			left = b.Named - spent
		}
		if size := EstimateTokens(chunk.Text); size <= left {
			chunks = append(chunks, chunk)
			spent += size
			continue
		}
		if left >= minChunkTokens {
			chunk.Text, chunk.Whole = Head(chunk.Text, left), false
			chunk.End = chunk.Start + strings.Count(strings.TrimSuffix(chunk.Text, "\n"), "\n")
			chunks = append(chunks, chunk)
		}
		break
	}
	return chunks
}

// SearchResults returns those of found that a search's result of so many tokens shows.
func SearchResults(found []event.Chunk, budget int) []event.Chunk {
	budget = min(max(budget, 2*minChunkTokens), maxRetrievalTokens)
	return RetrievalBudget{budget, budget}.Fit(found)
}

// WithoutRepeats drops the chunks that the prompt holds already. It comes after the
// budget, since asking again would otherwise bring in ever worse matches.
func (t *Transcript) WithoutRepeats(chunks []event.Chunk, window int) []event.Chunk {
	// If a compaction is due, it will shed the earlier copies.
	if t.body+EstimateTokens(retrievedText(chunks)) > t.room(window) {
		return chunks
	}
	return slices.DeleteFunc(chunks, t.holds)
}

// holds reports whether the last that the prompt says of a chunk's file is that chunk.
// An older copy will not do: the file may have been changed, and changed back.
func (t *Transcript) holds(chunk event.Chunk) bool {
	for _, e := range slices.Backward(t.entries) {
		if copies, speaks := e.copiesOf(chunk.Path); speaks {
			return slices.ContainsFunc(copies, func(held event.Chunk) bool { return covers(held, chunk) })
		}
	}
	return false
}

// copiesOf reports whether the entry may show or change a file, and returns the copies of it that it ends with.
func (e *entry) copiesOf(file string) (copies []event.Chunk, speaks bool) {
	whole := func(text string) []event.Chunk {
		return []event.Chunk{{Source: event.Source{Start: 1}, Text: PlainText(text), Whole: true}}
	}
	if e.user != nil {
		for _, attachment := range e.user.Attachments {
			if attachment.Name == file && attachment.Text != "" {
				return whole(attachment.Text), true
			}
			speaks = speaks || strings.HasPrefix(attachment.Name, file+":")
		}
		copies = slices.DeleteFunc(slices.Clone(e.chunks), func(c event.Chunk) bool { return c.Path != file })
		return copies, speaks || len(copies) > 0
	}
	name := path.Base(file)
	for _, message := range slices.Backward(e.messages) {
		call := message.Answers
		var args struct{ Path string }
		switch {
		case call.Name == "read_file" && json.Unmarshal(call.Args, &args) == nil && path.Clean(args.Path) == file:
			return whole(message.Text), true // A part of the file ends with a note, and so equals no chunk of all of it.
		case strings.Contains(string(call.Args), name), message.Role != RoleAssistant && strings.Contains(message.Text, file+":"):
			return nil, true
		}
	}
	return nil, false
}

func covers(held, chunk event.Chunk) bool {
	trimmed := func(text string) string { return strings.TrimRight(text, "\n") }
	if chunk.Whole {
		return held.Whole && trimmed(held.Text) == trimmed(chunk.Text)
	}
	lines := strings.Split(held.Text, "\n")
	from := chunk.Start - held.Start
	return from >= 0 && from < len(lines) && strings.HasPrefix(strings.Join(lines[from:], "\n")+"\n", trimmed(chunk.Text)+"\n")
}

// retrievedText is what goes ahead of a message.
func retrievedText(chunks []event.Chunk) string {
	// The chunks of older conversations have no reason, and keep their heading.
	if !slices.ContainsFunc(chunks, func(c event.Chunk) bool { return c.Reason != "" }) {
		return "Search results that may help:\n\n" + ChunksText(chunks)
	}
	return "[Already read for you, as it is now:]\n\n" + ChunksText(chunks) + "\n\n[The request:]"
}

// ChunksText quotes chunks, each under its place.
func ChunksText(chunks []event.Chunk) string {
	parts := make([]string, len(chunks))
	for i, chunk := range chunks {
		place := fmt.Sprintf("%s:%d-%d", chunk.Path, chunk.Start, chunk.End)
		if chunk.Whole {
			place = chunk.Path + " (whole file)"
		}
		parts[i] = place + "\n" + Fenced("", chunk.Text)
	}
	return strings.Join(parts, "\n\n")
}
