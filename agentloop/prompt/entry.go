package prompt

import (
	"slices"
	"strings"

	"myai-relay/agentloop/event"
)

const (
	// messageTokens is what a template spends on framing one message or call.
	messageTokens = 8
	// imageTokens is typical of vision models, which range from 256 to a few thousand.
	imageTokens = 1000
	// shedTokens is how much of an old result outlives shedding, and shedFailureTokens how much of a failed command's.
	shedTokens, shedFailureTokens = 30, 120
)

// An entry is a piece of the prompt that compaction keeps or drops whole: a
// message in the user's role, or a step with the results of its calls.
type entry struct {
	// place never decreases along the prompt. A [Compaction] affects the entries placed up to its Through.
	place int64
	// tokens estimates the size of messages.
	tokens   int
	messages []Message

	// user is set for a person's message, and chunks is what was retrieved for it.
	user   *event.User
	chunks []event.Chunk
	// debate is set for a message that asked for one. No step answers it.
	debate *Debate
	// text is such a message without its chunks.
	text string
	// seq is the event that a message in the user's role comes from.
	seq int64

	// step is set for a step. Its messages are the model's, then one for each call.
	step *event.Assistant
	// failed holds the IDs of its calls that ended in an error.
	failed []string
	// pictures holds those of its results, in the order in which they came.
	pictures []resultPicture
	// instructions holds those that its results brought from subfolders.
	instructions []string
	// wasShed is set once the entry holds nothing more to shed.
	wasShed bool
}

type resultPicture struct{ hash, caption string }

func userEntry(text string) *entry {
	e := &entry{text: text, messages: []Message{{Role: RoleUser, Text: text}}}
	e.measure()
	return e
}

func stepEntry(step *event.Assistant) *entry {
	e := &entry{step: step}
	// Servers refuse a message that has neither text nor calls.
	if step.Text != "" || len(step.Calls) > 0 {
		e.messages = []Message{{Role: RoleAssistant, Text: step.Text, Thinking: step.Thinking}}
	}
	for _, call := range step.Calls {
		e.messages[0].Calls = append(e.messages[0].Calls, call.Wrapped())
		e.messages = append(e.messages, Message{Role: RoleTool, Answers: call})
	}
	e.measure()
	return e
}

func (e *entry) measure() {
	e.tokens = len(e.images()) * imageTokens
	for _, message := range e.messages {
		e.tokens += messageTokens + EstimateTokens(message.Text) + EstimateTokens(message.Thinking)
		for _, call := range message.Calls {
			e.tokens += 2*messageTokens + EstimateTokens(call.Name) + EstimateTokens(string(call.Args))
		}
	}
}

func (e *entry) images() []string {
	hashes := ImagesOf(e.user)
	for _, picture := range e.pictures {
		hashes = append(hashes, picture.hash)
	}
	return hashes
}

// withImages returns the entry's messages with those of its pictures that are given.
// Most servers take a picture only in the user's role, so a result's picture follows the results.
func (e *entry) withImages(images map[string][]byte) []Message {
	if len(e.images()) == 0 {
		return e.messages
	}
	messages := slices.Clone(e.messages)
	for _, hash := range ImagesOf(e.user) {
		if image := images[hash]; image != nil {
			messages[0].Images = append(messages[0].Images, image)
		}
	}
	for _, picture := range e.pictures {
		if image := images[picture.hash]; image != nil {
			messages = append(messages, Message{Role: RoleUser, Text: "[From your call: " + picture.caption + "]", Images: [][]byte{image}})
		}
	}
	return messages
}

// ImagesOf returns the hashes of a message's pictures. A nil message has none.
func ImagesOf(message *event.User) []string {
	if message == nil {
		return nil
	}
	var hashes []string
	for _, attachment := range message.Attachments {
		if attachment.Image != "" {
			hashes = append(hashes, attachment.Image)
		}
	}
	return hashes
}

// openCalls returns the calls of a step that have no result yet.
func (e *entry) openCalls() []event.Call {
	var open []event.Call
	for _, message := range e.messages {
		if message.Role == RoleTool && message.Text == "" {
			open = append(open, message.Answers)
		}
	}
	return open
}

// retell changes the text of a message in the user's role.
func (e *entry) retell(text string) {
	e.text, e.messages[0].Text = text, text
	e.measure()
}

// retrieved puts chunks ahead of the message, so that the question comes last.
func (e *entry) retrieved(chunks []event.Chunk) {
	e.chunks = append(e.chunks, chunks...)
	e.messages[0].Text = retrievedText(e.chunks) + "\n\n" + e.text
	e.measure()
}

// shed returns the entry without what the model can fetch again, or has no more use for.
func (e *entry) shed() *entry {
	if e.wasShed {
		return e
	}
	lean := *e
	lean.wasShed, lean.chunks, lean.pictures, lean.instructions, lean.messages = true, nil, nil, nil, slices.Clone(e.messages)
	for i := range lean.messages {
		switch message := &lean.messages[i]; message.Role {
		case RoleUser:
			message.Text = e.text
		case RoleAssistant:
			message.Thinking = ""
		case RoleTool:
			message.Text = e.shedResult(*message)
		}
	}
	lean.measure()
	return &lean
}

// shedResult keeps how a command ended, and the start of any other result.
func (e *entry) shedResult(result Message) string {
	switch {
	case EstimateTokens(result.Text) <= 2*shedTokens:
		return result.Text
	case result.Answers.Name != commandTool:
		return strings.TrimSpace(Head(result.Text, shedTokens)) + "\n[The rest of this old output was cut.]"
	case slices.Contains(e.failed, result.Answers.ID):
		return ClipOutput(result.Text, shedFailureTokens)
	}
	return ClipOutput(result.Text, shedTokens)
}

func sumTokens(entries []*entry) int {
	total := 0
	for _, e := range entries {
		total += e.tokens
	}
	return total
}
