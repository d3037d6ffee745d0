package prompt

import (
	"fmt"
	"strings"

	"myai-relay/agentloop/event"
)

// userText is a person's message as the model reads it. A change of mode is told
// here and not in the system prompt, so that the start of the prompt stays cached.
func userText(user *event.User, wasPlanning bool) string {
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

const checkFailedNote = "\n[This is the project's check, and it fails. Fix the cause; do not weaken the tests. If the failure has nothing to do with the request, say so.]"

const planReminder = "[Plan mode: change nothing yet. Read what you need, then answer with a numbered plan for the user to approve.]"

func attachmentText(attachment event.Attachment) string {
	switch {
	case attachment.Image != "":
		return fmt.Sprintf("[Attached picture: %s]", attachment.Name)
	case attachment.Indexed:
		return fmt.Sprintf("[Attached: %s. It is too long to quote, so you see only the parts that a search finds.]", attachment.Name)
	default:
		return fmt.Sprintf("Attached: %s\n%s", attachment.Name, Fenced(attachment.Language, attachment.Text))
	}
}

// PlainText makes a file read the same however it was saved.
func PlainText(text string) string {
	return strings.ReplaceAll(strings.TrimPrefix(text, "\uFEFF"), "\r\n", "\n")
}

// nudgeText is what the model reads when it must go on after a message without calls.
func nudgeText(last *event.Assistant) string {
	switch {
	case last.Lapse == event.LapseAnnounced:
		return "[You said what you would do, and stopped. Do it now, with a tool call.]"
	case last.Lapse == event.LapseUnrun:
		return "[That call was written as text, so it did not run. Make it as a tool call.]"
	case last.Lapse == event.LapseDescribed:
		return "[Text changes no file, so the work is not done. Make the change now, with edit_file or write_file. If none is needed, say so.]"
	case last.Text != "" || last.Cut == event.CutStopped || last.Cut == event.CutError:
		return "[Continue from where you stopped, without repeating yourself.]"
	case last.Cut == event.CutLength:
		return "[Your reply ran out of room. Think less, and work in smaller pieces.]"
	default:
		return "[Your reply was empty, or its tool call was malformed. Call a tool with valid JSON arguments, or answer in words.]"
	}
}

// Fenced quotes text in a Markdown fence that nothing in it can close.
func Fenced(language, text string) string {
	fence := FenceFor(text)
	return fence + language + "\n" + strings.TrimSuffix(PlainText(text), "\n") + "\n" + fence
}

// FenceFor returns more backticks than text has in a row.
func FenceFor(text string) string {
	longest, run := 2, 0
	for i := range len(text) {
		if run++; text[i] != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	return strings.Repeat("`", longest+1)
}
