package prompt

import (
	"slices"

	"myai-relay/agentloop/event"
)

// earlierMessages is how many of the user's messages before a question may hold the file that it is about.
const earlierMessages = 3

// Files returns what a debate may be about, beside the texts that its question quotes: the names of
// attachments that have to be searched, and the files of the latest earlier message that has any.
func (d *Debate) Files(events []event.Event) (indexed []string, earlier []event.Chunk) {
	indexed = indexedNames(d.Question)
	if len(d.Question.Attachments) > 0 {
		return indexed, nil
	}
	messages := 0
	for _, ev := range slices.Backward(events) {
		if ev.Seq >= d.Seq {
			continue
		}
		switch payload := ev.Payload.(type) {
		case *event.Retrieval:
			for _, chunk := range payload.Chunks {
				if chunk.Reason == event.ChunkNamed && chunk.Whole {
					earlier = append(earlier, chunk)
				}
			}
		case *event.User:
			for _, a := range payload.Attachments {
				if a.Text != "" {
					earlier = append(earlier, event.Chunk{Source: event.Source{Path: a.Name, Start: 1}, Text: a.Text, Whole: true})
				}
			}
			indexed = indexedNames(payload)
			if messages++; len(indexed)+len(earlier) > 0 || messages == earlierMessages {
				return indexed, earlier
			}
		}
	}
	return nil, nil
}

func indexedNames(message *event.User) []string {
	var names []string
	for _, a := range message.Attachments {
		if a.Indexed {
			names = append(names, a.Name)
		}
	}
	return names
}

// ExcerptBudget is how much of a side's window the excerpts of files may take.
func ExcerptBudget(window int) RetrievalBudget {
	tokens := min(Limit(window)/3, maxRetrievalTokens)
	return RetrievalBudget{tokens, tokens}
}
