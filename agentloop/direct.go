package agentloop

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"net/http"

	"myai-relay/agentloop/event"
	"myai-relay/agentloop/internal/textcall"
	"myai-relay/agentloop/problem"
	"myai-relay/agentloop/prompt"
)

// A Direct is a [Backend] that also serves requests which belong to no conversation.
type Direct interface {
	// Forward sends another program's request to the server, with the host's own credentials.
	// The path starts at the server's root. Any answer is a response, and a redirect is not followed.
	Forward(ctx context.Context, method, path string, header http.Header, body []byte) (*http.Response, error)
	// Inspect says, without loading it, how a model is served now. A model that the server lacks is no error.
	Inspect(ctx context.Context, model string) (Serving, error)
	// Fills reports whether a model on the host may be able to fill in the middle of a text.
	Fills(ctx context.Context, model string) bool
	// Fill passes the text that belongs in a gap to emit, piece by piece.
	Fill(ctx context.Context, gap Gap, emit func(string)) error
}

// Serving is what another program's request must respect to leave a model as the host has it.
type Serving struct {
	// Cloud marks a model that does not run on the host.
	Cloud bool
	// Displaces marks another model than that of the host's last request, whose memory this one may take.
	Displaces bool
	// Window, unless zero, is the window of the host's own requests. Another window reloads the model.
	Window int
	// KeepAlive, if set, is the keep_alive of the host's own requests.
	KeepAlive json.RawMessage
}

// A Gap is a place in a text for a model to fill.
type Gap struct {
	Model, Prefix, Suffix string
	MaxTokens             int
}

// Direct returns nil if the back end is no [Direct].
func (l *Loop) Direct() Direct {
	direct, _ := l.backend.(Direct)
	return direct
}

// Ask gets one message for a program that keeps its own history and runs its own tools. The model gets
// the window of a turn, so it is not reloaded, and its calls are found and repaired as in a turn.
func (l *Loop) Ask(ctx context.Context, name string, messages []prompt.Message, tools []event.ToolSpec, emit func(event.StreamKind, string)) ([]event.Call, error) {
	model, err := l.ready(ctx, name)
	if err != nil {
		return nil, err
	}
	// A model that is only prompted with its tools reads them in the system's message.
	if !model.Tools && len(tools) > 0 && (len(messages) == 0 || messages[0].Role != prompt.RoleSystem) {
		messages = append([]prompt.Message{{Role: prompt.RoleSystem}}, messages...)
	}
	toolbox := newToolbox(tools)
	scanner := textcall.NewScanner(toolbox,
		func(piece string) { emit(event.StreamText, piece) },
		func(piece string) { emit(event.StreamThinking, piece) })
	reply, err := l.backend.Chat(ctx, model.request(messages, tools), func(kind event.StreamKind, piece string) {
		if kind == event.StreamThinking {
			emit(kind, piece)
		} else {
			scanner.Write(piece)
		}
	})
	written := scanner.Close(err != nil || reply.OutOfTokens)
	switch {
	case err != nil:
		return nil, err
	case reply.OutOfTokens:
		return nil, problem.ReplyOutOfRoom
	}

	calls := reply.Calls
	for _, call := range written {
		// The program cannot be told that a call was only guessed, and might run it unasked.
		if len(reply.Calls) == 0 && !call.Guessed {
			calls = append(calls, event.Call{Name: call.Name, Args: call.Args})
		} else if call.Guessed {
			emit(event.StreamText, call.Markup)
		}
	}
	for i, call := range calls {
		// A call that is still wrong is for the program to refuse, in its own words.
		name, args, _ := toolbox.Repair(call.Name, call.Args)
		calls[i] = event.Call{ID: "call_" + rand.Text(), Name: name, Args: args}
	}
	return calls, nil
}
