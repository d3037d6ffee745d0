// Package agentloop runs one turn of a conversation: it derives the prompt from
// the log, asks the model, has the tools run and keeps within the window.
// It knows nothing of sockets or storage; a [Conversation] stands for those.
package agentloop

import (
	"context"

	"myai-relay/agentloop/event"
	"myai-relay/agentloop/problem"
	"myai-relay/agentloop/prompt"
)

// A Conversation is the world of one turn. Its methods are safe for concurrent use.
type Conversation interface {
	// ID tells conversations apart.
	ID() string
	// Events returns the log so far, which the caller must not change. Other
	// parties append to it during a turn.
	Events() []event.Event
	// Append commits payloads durably, all or none. An [Assistant] or a
	// [TurnEnd] also ends the streams of text and thinking.
	Append(payloads ...event.Payload) error

	// Stream shows the next piece of the message being written. It never blocks.
	Stream(kind event.StreamKind, text string)
	// SetPhase shows what the turn is doing. PhaseRetrying drops what was streamed.
	SetPhase(phase event.Phase, cause *problem.Problem)

	// Offer returns what the workspace client says of itself now, which the caller
	// must not change. It is nil while no client is there to run the tools.
	Offer() *event.Workspace
	// RunTool has the workspace client run a call, waiting for as long as it is
	// away. It returns promptly once ctx ends.
	RunTool(ctx context.Context, call event.ToolCall) event.Outcome
	// Ask shows questions and waits for one answer to each. If the user sends a
	// message instead, it returns no answers and no error.
	Ask(ctx context.Context, call string, questions []event.Question) ([]string, error)
	// Search returns the best chunks of what clients uploaded: none if nothing is attached.
	Search(ctx context.Context, query Query) ([]event.Chunk, error)
	// Gather returns the code that a text is about, from the workspace and from what clients
	// uploaded, the most important first. It does not wait for a workspace that is away.
	Gather(ctx context.Context, query Query, budget prompt.RetrievalBudget) (Gathered, error)
	// Image returns the bytes of an attached picture.
	Image(hash string) ([]byte, error)
}
