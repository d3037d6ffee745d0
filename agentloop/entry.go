package agentloop

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

const (
	// messageTokens is what a template spends on framing one message or call.
	messageTokens = 8
	// imageTokens is typical of vision models, which range from 256 to a few thousand.
	imageTokens = 1000
	// shedTokens is how much of an old result outlives shedding.
	shedTokens = 30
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
	user   *User
	chunks []Chunk
	// debate is set for a message that asked for one. No step answers it.
	debate *debate
	// searched spares a message a second search when its request is retried.
	searched bool
	// text is such a message without its chunks.
	text string
	// seq is the event that a message in the user's role comes from.
	seq int64

	// step is set for a step. Its messages are the model's, then one for each call.
	step *Assistant
	// wasShed is set once the entry holds nothing more to shed.
	wasShed bool
}

func userEntry(text string) *entry {
	e := &entry{text: text, messages: []Message{{Role: RoleUser, Text: text}}}
	e.measure()
	return e
}

func stepEntry(step *Assistant) *entry {
	e := &entry{step: step}
	// Servers refuse a message that has neither text nor calls.
	if step.Text != "" || len(step.Calls) > 0 {
		e.messages = []Message{{Role: RoleAssistant, Text: step.Text, Thinking: step.Thinking, Calls: step.Calls}}
	}
	for _, call := range step.Calls {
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

// images returns the hashes of the entry's pictures.
func (e *entry) images() []string {
	if e.user == nil {
		return nil
	}
	var hashes []string
	for _, attachment := range e.user.Attachments {
		if attachment.Image != "" {
			hashes = append(hashes, attachment.Image)
		}
	}
	return hashes
}

// openCalls returns the calls of a step that have no result yet.
func (e *entry) openCalls() []Call {
	var open []Call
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
func (e *entry) retrieved(chunks []Chunk) {
	e.chunks = append(e.chunks, chunks...)
	e.messages[0].Text = "Search results that may help:\n\n" + chunksText(e.chunks) + "\n\n" + e.text
	e.measure()
}

// shed returns the entry without what the model can fetch again, or has no more use for.
func (e *entry) shed() *entry {
	if e.wasShed {
		return e
	}
	lean := *e
	lean.wasShed, lean.chunks, lean.messages = true, nil, slices.Clone(e.messages)
	for i := range lean.messages {
		switch message := &lean.messages[i]; message.Role {
		case RoleUser:
			message.Text = e.text
		case RoleAssistant:
			message.Thinking = ""
		case RoleTool:
			if EstimateTokens(message.Text) > 2*shedTokens {
				message.Text = strings.TrimSpace(head(message.Text, shedTokens)) + "\n[The rest of this old output was cut.]"
			}
		}
	}
	lean.measure()
	return &lean
}

func sumTokens(entries []*entry) int {
	total := 0
	for _, e := range entries {
		total += e.tokens
	}
	return total
}

// userText is a person's message as the model reads it. A change of mode is told
// here and not in the system prompt, so that the start of the prompt stays cached.
func userText(user *User, wasPlanning bool) string {
	var parts []string
	for _, attachment := range user.Attachments {
		parts = append(parts, attachmentText(attachment))
	}
	if user.Text != "" {
		parts = append(parts, user.Text)
	}
	if user.Plan {
		parts = append(parts, planReminder)
	} else if wasPlanning {
		parts = append(parts, "[Plan mode is over: you may now make changes.]")
	}
	return strings.Join(parts, "\n\n")
}

const planReminder = "[Plan mode: change nothing yet. Read what you need, then answer with a numbered plan for the user to approve.]"

func attachmentText(attachment Attachment) string {
	switch {
	case attachment.Image != "":
		return fmt.Sprintf("[Attached picture: %s]", attachment.Name)
	case attachment.Indexed:
		return fmt.Sprintf("[Attached: %s. It is too long to quote, so you see only the parts that a search finds.]", attachment.Name)
	default:
		return fmt.Sprintf("Attached: %s\n%s", attachment.Name, fenced(attachment.Language, attachment.Text))
	}
}

func chunksText(chunks []Chunk) string {
	parts := make([]string, len(chunks))
	for i, chunk := range chunks {
		parts[i] = fmt.Sprintf("%s:%d-%d\n%s", chunk.Path, chunk.Start, chunk.End, fenced("", chunk.Text))
	}
	return strings.Join(parts, "\n\n")
}

// fenced quotes text in a Markdown fence that nothing in it can close.
func fenced(language, text string) string {
	longest, run := 2, 0
	for i := range len(text) {
		if run++; text[i] != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + language + "\n" + strings.TrimSuffix(plainText(text), "\n") + "\n" + fence
}

// plainText makes a file read the same however it was saved.
func plainText(text string) string {
	return strings.ReplaceAll(strings.TrimPrefix(text, "\uFEFF"), "\r\n", "\n")
}

func undoText(undo *Undo) string {
	text := "[The user undid earlier changes. Back as they were: " + cmp.Or(strings.Join(undo.Restored, ", "), "no files") + "."
	if len(undo.Kept) > 0 {
		text += " Not restored: " + strings.Join(undo.Kept, ", ") + "."
	}
	return text + " Read a file again before you edit it.]"
}

// nudgeText is what the model reads when it must go on after a message without calls.
func nudgeText(last *Assistant) string {
	switch {
	case last.Text != "" || last.Cut == CutStopped || last.Cut == CutError:
		return "[Continue from where you stopped, without repeating yourself.]"
	case last.Cut == CutLength:
		return "[Your reply ran out of room. Think less, and work in smaller pieces.]"
	default:
		return "[Your reply was empty, or its tool call was malformed. Call a tool with valid JSON arguments, or answer in words.]"
	}
}
