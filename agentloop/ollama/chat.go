package ollama

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"github.com/ollama/ollama/api"

	"myai-relay/agentloop"
	"myai-relay/agentloop/event"
	"myai-relay/agentloop/internal/endpoint"
	"myai-relay/agentloop/problem"
)

// A chatRequest is an [api.ChatRequest] whose schemas go out as they are, without a round trip through Ollama's types.
type chatRequest struct {
	api.ChatRequest
	Tools []tool `json:"tools,omitempty"`
}

type tool struct {
	Type     string         `json:"type"`
	Function event.ToolSpec `json:"function"`
}

// A chunk is one line of a reply.
type chunk struct {
	api.ChatResponse
	Error string `json:"error"`
}

func (b *Backend) Chat(ctx context.Context, request agentloop.Request, emit func(event.StreamKind, string)) (agentloop.Reply, error) {
	b.noteChat(request)
	var reply agentloop.Reply
	err := b.steering.Chat(request, b.config.ThinkingFor(request), emit, func(controls endpoint.Controls, emit func(event.StreamKind, string)) error {
		encoded, err := b.encode(ctx, request, controls)
		if err != nil {
			return err
		}
		return b.stream(ctx, encoded, &reply, emit)
	})
	if refusal, ok := errors.AsType[*endpoint.Refusal](err); ok {
		return reply, b.refused(ctx, request.Model, refusal)
	}
	return reply, b.explain(err, request.Model)
}

// stream reads the reply itself, because [api.Client] allocates 8 MB for each request.
func (b *Backend) stream(ctx context.Context, request *chatRequest, reply *agentloop.Reply, emit func(event.StreamKind, string)) error {
	callBytes := 0
	return b.server.Stream(ctx, "api/chat", request, func(line []byte) (bool, error) {
		var next chunk
		if err := json.Unmarshal(line, &next); err != nil {
			return false, err
		}
		if next.Error != "" {
			return false, &endpoint.Refusal{Status: http.StatusOK, Body: bytes.Clone(line)}
		}
		emit(event.StreamThinking, next.Message.Thinking)
		emit(event.StreamText, next.Message.Content)
		for _, call := range next.Message.ToolCalls {
			args := []byte(call.Function.Arguments.String())
			reply.Calls = append(reply.Calls, event.Call{Name: call.Function.Name, Args: args})
			callBytes += endpoint.CallOverhead + len(call.Function.Name) + len(args)
		}
		if callBytes > agentloop.MaxCallBytes && !next.Done {
			reply.OutOfTokens = true
			return true, nil
		}
		reply.OutOfTokens = next.DoneReason == "length"
		reply.Usage = event.Usage{PromptTokens: next.PromptEvalCount, OutputTokens: next.EvalCount, OutputMillis: next.EvalDuration.Milliseconds()}
		return next.Done, nil
	})
}

func (b *Backend) encode(ctx context.Context, request agentloop.Request, controls endpoint.Controls) (*chatRequest, error) {
	messages := endpoint.Messages(request, controls)
	// Without truncate and shift set to false, Ollama drops the oldest messages and says nothing.
	out := chatRequest{ChatRequest: api.ChatRequest{
		Model: request.Model, KeepAlive: b.keepAlive, Stream: new(true), Truncate: new(false), Shift: new(false),
		Options:  map[string]any{"num_ctx": request.Window},
		Messages: make([]api.Message, len(messages)),
	}}
	if request.MaxTokens > 0 {
		out.Options["num_predict"] = request.MaxTokens
	}
	if len(request.Stop) > 0 {
		out.Options["stop"] = request.Stop
	}
	if b.config.Temperature != nil {
		out.Options["temperature"] = *b.config.Temperature
	}
	if controls.Has(endpoint.Effort) {
		m, _ := b.show(ctx, request.Model, "") // The chat request will tell what is wrong.
		out.Think = m.think(b.config.ThinkingFor(request))
	}
	if controls.Has(endpoint.Format) {
		out.Format = request.Format
	}
	for _, spec := range request.Tools {
		out.Tools = append(out.Tools, tool{"function", spec})
	}
	for i, message := range messages {
		converted := &out.Messages[i]
		*converted = api.Message{
			Role: string(message.Role), Content: message.Text, Thinking: message.Thinking,
			ToolName: message.Answers.Name, ToolCallID: message.Answers.ID,
		}
		for _, image := range message.Images {
			converted.Images = append(converted.Images, image)
		}
		for index, call := range message.Calls {
			function := api.ToolCallFunction{Index: index, Name: call.Name}
			if err := json.Unmarshal(call.Args, &function.Arguments); err != nil {
				return nil, err
			}
			converted.ToolCalls = append(converted.ToolCalls, api.ToolCall{ID: call.ID, Function: function})
		}
	}
	return &out, nil
}

// think returns the nearest to a level that the model has.
func (m facts) think(level agentloop.ThinkingLevel) *api.ThinkValue {
	switch {
	case level == agentloop.ThinkingOff && !m.thinking.Supports(false) && m.thinking.Supports("low"):
		return &api.ThinkValue{Value: "low"}
	case level == agentloop.ThinkingOff:
		return &api.ThinkValue{Value: false}
	case m.thinking.Supports(string(level)):
		return &api.ThinkValue{Value: string(level)}
	case m.thinking.Supports(true):
		return &api.ThinkValue{Value: true}
	}
	return nil
}

func (b *Backend) refused(ctx context.Context, name string, refusal *endpoint.Refusal) error {
	status := api.StatusError{StatusCode: refusal.Status}
	if json.Unmarshal(refusal.Body, &status) != nil {
		status.ErrorMessage = string(refusal.Body)
	}
	if status.StatusCode == http.StatusUnauthorized && bytes.Contains(refusal.Body, []byte("signin_url")) {
		return b.explain(api.AuthorizationError{}, name)
	}
	if strings.Contains(status.ErrorMessage, "does not support tools") {
		if m, err := b.show(ctx, name, ""); err == nil {
			m.Tools = false
			b.remember(m)
			return endpoint.Passing(problem.ModelWithoutTools.With(name))
		}
	}
	return b.explain(status, name)
}
