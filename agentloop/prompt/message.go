// Package prompt derives what the model reads from a conversation's log, and keeps it within the window.
// It does no I/O.
package prompt

import "myai-relay/agentloop/event"

// Role says who wrote a message of the prompt.
type Role string

const (
	RoleSystem    Role = "system"
	RoleUser      Role = "user"
	RoleAssistant Role = "assistant"
	RoleTool      Role = "tool"
)

// A Message is one part of a prompt.
type Message struct {
	Role     Role
	Text     string
	Thinking string
	Images   [][]byte
	// Calls are those that an assistant's message makes.
	Calls []event.Call
	// Answers is the call whose result a tool's message holds.
	Answers event.Call
}
