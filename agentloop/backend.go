package agentloop

import (
	"context"
	"encoding/json"
	"errors"

	"myai-relay/agentloop/event"
	"myai-relay/agentloop/problem"
	"myai-relay/agentloop/prompt"
)

// A Backend is a model server. Its methods are safe for concurrent use, and its
// errors wrap a [problem.Problem].
type Backend interface {
	// Server is the server's address, without credentials.
	Server() string
	// Models lists the models that can chat, newest first.
	Models(ctx context.Context) ([]event.ModelInfo, error)
	// Describe returns a model's abilities and its window in tokens, without loading it.
	Describe(ctx context.Context, model string) (info event.ModelInfo, window int, err error)
	// Prepare settles a model's window, which may take loading it. Later calls cost nothing.
	Prepare(ctx context.Context, model string) error
	// Chat passes each piece of the model's text and thinking to emit as it arrives.
	Chat(ctx context.Context, request Request, emit func(event.StreamKind, string)) (Reply, error)
	// Unload frees a model's memory.
	Unload(ctx context.Context, model string) error
}

// An Embedder is a [Backend] that also turns texts into vectors.
type Embedder interface {
	// EmbeddingModel names an installed model that embeds, or returns "" if there is none.
	EmbeddingModel(ctx context.Context) (string, error)
	// Embed returns a unit vector for each text.
	Embed(ctx context.Context, model string, texts []string) ([][]float32, error)
}

// A Request asks a model for one message.
type Request struct {
	Model    string
	Window   int
	Messages []prompt.Message
	Tools    []event.ToolSpec
	// MaxTokens, unless zero, bounds the reply.
	MaxTokens int
	// NoThinking asks a model that thinks to answer at once.
	NoThinking bool
	// Format is a JSON Schema that the reply is to follow. A server that cannot enforce it ignores it.
	Format json.RawMessage
	// Prefill is how the reply is to begin, where the server allows that. It is never emitted.
	Prefill string
	// Stop lists texts that end the reply. They are not emitted.
	Stop []string
}

// A ThinkingLevel says how much a model that thinks is to do so. The empty level leaves that to the model.
type ThinkingLevel string

const (
	ThinkingOff    ThinkingLevel = "off"
	ThinkingLow    ThinkingLevel = "low"
	ThinkingMedium ThinkingLevel = "medium"
	ThinkingHigh   ThinkingLevel = "high"
)

// Sampling holds the user's choices for every request. The zero value leaves them to the server.
type Sampling struct {
	Temperature *float64
	Thinking    ThinkingLevel
}

// ThinkingFor returns the level that holds for a request.
func (s Sampling) ThinkingFor(request Request) ThinkingLevel {
	if request.NoThinking {
		return ThinkingOff
	}
	return s.Thinking
}

// MaxCallBytes bounds the calls of one reply. A back end ends the reply there, as out of tokens.
const MaxCallBytes = maxReplyBytes

// A Reply is what a request yields besides its text.
type Reply struct {
	// Calls have no ID yet, and their Args may be any text.
	Calls []event.Call
	Usage event.Usage
	// OutOfTokens means that the server ended the reply, not the model.
	OutOfTokens bool
}

// An Error is a problem for users, of a kind that the caller can act on.
type Error struct {
	Kind    error
	Problem *problem.Problem
}

func (e Error) Error() string   { return e.Problem.Message }
func (e Error) Unwrap() []error { return []error{e.Kind, e.Problem} }

// The kinds of [Error].
var (
	// ErrNoModel marks a model that is not installed, or the lack of any.
	ErrNoModel = errors.New("no such model")
	// ErrPassing marks a failure that may not happen again.
	ErrPassing = errors.New("passing failure")
	// ErrLoading marks a server that is up, and will answer once it has loaded its model.
	ErrLoading = errors.New("model loading")
	// ErrOverflow marks a prompt that does not fit the window.
	ErrOverflow = errors.New("prompt too long")
)

// ErrShutdown, as the cause of a cancelled context, ends a turn as interrupted and not as stopped.
var ErrShutdown = errors.New("the host is shutting down")
