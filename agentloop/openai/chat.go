package openai

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	sdk "github.com/sashabaranov/go-openai"

	"myai-relay/agentloop"
	"myai-relay/agentloop/event"
	"myai-relay/agentloop/internal/endpoint"
	"myai-relay/agentloop/problem"
	"myai-relay/agentloop/prompt"
)

const (
	// callIDLength is the only length that Mistral's templates accept.
	callIDLength = 9
	// imageTokens is about what a picture takes of the window.
	imageTokens = 1000
)

// A chunk is one event of a reply. The client's own type lacks vLLM's reasoning and llama.cpp's timings.
type chunk struct {
	Choices []struct {
		Delta struct {
			Content          string         `json:"content"`
			ReasoningContent string         `json:"reasoning_content"`
			Reasoning        string         `json:"reasoning"`
			ToolCalls        []callFragment `json:"tool_calls"`
		} `json:"delta"`
		FinishReason string `json:"finish_reason"`
	} `json:"choices"`
	Usage   *sdk.Usage `json:"usage"`
	Timings struct {
		Millis float64 `json:"predicted_ms"`
	} `json:"timings"`
	Error any `json:"error"`
}

type callFragment struct {
	Index    *int   `json:"index"`
	ID       string `json:"id"`
	Function struct {
		Name string `json:"name"`
		// Arguments should be a string that holds a piece of JSON. Some servers send the object itself.
		Arguments json.RawMessage `json:"arguments"`
	} `json:"function"`
}

func (f callFragment) arguments() []byte {
	var piece string
	if json.Unmarshal(f.Function.Arguments, &piece) != nil {
		return f.Function.Arguments
	}
	return []byte(piece)
}

// Chat reads the stream itself, because the client cannot tell one that ends from one that breaks off.
func (b *Backend) Chat(ctx context.Context, request agentloop.Request, emit func(event.StreamKind, string)) (agentloop.Reply, error) {
	b.noteChat(request)
	var r reader
	err := b.steering.Chat(request, b.config.ThinkingFor(request), emit, func(controls endpoint.Controls, emit func(event.StreamKind, string)) error {
		r = reader{emit: emit, open: map[int]int{}}
		return b.server.Stream(ctx, "chat/completions", b.encode(request, controls), r.read)
	})
	unfinished := errors.Is(err, endpoint.ErrUnfinished)
	switch {
	case r.chunks == 0 && r.foreign != "" && (err == nil || unfinished):
		return agentloop.Reply{}, b.server.Refused(http.StatusOK, "its answer is not a stream of events: "+r.foreign)
	case r.chunks == 0 && (err == nil || unfinished):
		b.forget(request.Model)
		if nearsWindow(request) { // This is how LM Studio reports some overflows.
			return agentloop.Reply{}, endpoint.Overflow()
		}
		return agentloop.Reply{}, b.server.Broken(errors.New("the reply was empty"))
	case err == nil || (unfinished && r.finished):
		return r.result(), nil
	}
	return agentloop.Reply{}, b.explain(err, request.Model)
}

// nearsWindow reports whether a prompt may have overflowed, given how rough an estimate of its size is.
func nearsWindow(request agentloop.Request) bool {
	tokens := 0
	for _, tool := range request.Tools {
		tokens += prompt.EstimateTokens(tool.Description + string(tool.Parameters))
	}
	for _, message := range request.Messages {
		tokens += prompt.EstimateTokens(message.Text) + prompt.EstimateTokens(message.Thinking) + len(message.Images)*imageTokens
		for _, call := range message.Calls {
			tokens += prompt.EstimateTokens(string(call.Args))
		}
	}
	return request.Window > 0 && tokens >= request.Window*2/3
}

// A reader puts a reply together.
type reader struct {
	emit      func(event.StreamKind, string)
	reply     agentloop.Reply
	calls     []event.Call
	callBytes int
	chunks    int
	finished  bool
	// failing is set once the server has announced that its next data is an error.
	failing bool
	// foreign is the first line that is neither data nor a comment.
	foreign string
	// open is the call that each of the server's indexes stands for now.
	open map[int]int
}

// read takes one line of server-sent events.
func (r *reader) read(line []byte) (done bool, err error) {
	field, data, _ := bytes.Cut(line, []byte(":"))
	data = bytes.TrimSpace(data)
	switch field := string(field); {
	case field == "error" || field == "data" && r.failing:
		return false, &endpoint.Refusal{Status: http.StatusOK, Body: bytes.Clone(data)}
	case field != "data":
		r.failing = r.failing || field == "event" && string(data) == "error"
		if r.foreign == "" && field != "" {
			r.foreign = string(line)
		}
		return false, nil
	case string(data) == "[DONE]":
		return true, nil
	}
	var next chunk
	if err := json.Unmarshal(data, &next); err != nil {
		return false, err
	}
	if next.Error != nil {
		return false, &endpoint.Refusal{Status: http.StatusOK, Body: bytes.Clone(data)}
	}
	r.chunks++
	if next.Usage != nil {
		r.reply.Usage = event.Usage{PromptTokens: next.Usage.PromptTokens, OutputTokens: next.Usage.CompletionTokens, OutputMillis: int64(next.Timings.Millis)}
	}
	for _, choice := range next.Choices {
		r.emit(event.StreamThinking, cmp.Or(choice.Delta.ReasoningContent, choice.Delta.Reasoning))
		r.emit(event.StreamText, choice.Delta.Content)
		for _, fragment := range choice.Delta.ToolCalls {
			r.addFragment(fragment)
		}
		if r.callBytes > agentloop.MaxCallBytes {
			r.reply.OutOfTokens = true
			return true, nil
		}
		if choice.FinishReason == "error" || choice.FinishReason == "abort" {
			return false, errors.New("the server gave up during the reply")
		}
		if choice.FinishReason != "" {
			r.finished, r.reply.OutOfTokens = true, choice.FinishReason == "length"
		}
	}
	return false, nil
}

// addFragment goes by the index. Some servers give none, or the same to every call, so a
// new ID also starts the next call, and so does a name that comes with neither.
func (r *reader) addFragment(fragment callFragment) {
	index := -1
	if fragment.Index != nil {
		index = *fragment.Index
	}
	at, known := r.open[index]
	name := fragment.Function.Name
	if !known || name != "" && (fragment.ID != "" && fragment.ID != r.calls[at].ID || fragment.ID == "" && index < 0) {
		at, r.open[index] = len(r.calls), len(r.calls)
		r.calls = append(r.calls, event.Call{ID: fragment.ID})
		r.callBytes += endpoint.CallOverhead
	}
	call := &r.calls[at]
	if name != call.Name { // Some repeat the name in every fragment.
		call.Name += name
		r.callBytes += len(name)
	}
	arguments := fragment.arguments()
	call.Args = append(call.Args, arguments...)
	r.callBytes += len(arguments)
}

func (r *reader) result() agentloop.Reply {
	for _, call := range r.calls {
		r.reply.Calls = append(r.reply.Calls, event.Call{Name: call.Name, Args: call.Args})
	}
	return r.reply
}

// A body is a request with messages of our own type. The client's type marshals itself,
// which has every step scan the whole conversation twice more.
type body struct {
	sdk.ChatCompletionRequest
	Messages []wireMessage `json:"messages"`
	// Temperature hides the client's field, which leaves out a zero.
	Temperature *float64 `json:"temperature,omitempty"`
	// vLLM needs both of these to continue the last message.
	ContinueFinalMessage bool  `json:"continue_final_message,omitempty"`
	AddGenerationPrompt  *bool `json:"add_generation_prompt,omitempty"`
}

type wireMessage struct {
	Role string `json:"role"`
	// Content is a string, or a list of parts.
	Content any `json:"content"`
	// llama.cpp reads only the first of these, and vLLM only the second.
	ReasoningContent string         `json:"reasoning_content,omitempty"`
	Reasoning        string         `json:"reasoning,omitempty"`
	ToolCalls        []sdk.ToolCall `json:"tool_calls,omitempty"`
	ToolCallID       string         `json:"tool_call_id,omitempty"`
}

func (b *Backend) encode(request agentloop.Request, controls endpoint.Controls) body {
	out := body{Temperature: b.config.Temperature}
	out.ChatCompletionRequest = sdk.ChatCompletionRequest{Model: request.Model, MaxTokens: request.MaxTokens, Stop: request.Stop, Stream: true, StreamOptions: &sdk.StreamOptions{IncludeUsage: true}}
	out.setThinking(b.config.ThinkingFor(request), controls)
	if controls.Has(endpoint.Format) {
		out.ResponseFormat = &sdk.ChatCompletionResponseFormat{
			Type:       sdk.ChatCompletionResponseFormatTypeJSONSchema,
			JSONSchema: &sdk.ChatCompletionResponseFormatJSONSchema{Name: "reply", Schema: request.Format},
		}
	}
	for _, spec := range request.Tools {
		out.Tools = append(out.Tools, sdk.Tool{Type: sdk.ToolTypeFunction, Function: &sdk.FunctionDefinition{Name: spec.Name, Description: spec.Description, Parameters: spec.Parameters}})
	}
	for _, message := range endpoint.Messages(request, controls) {
		out.Messages = append(out.Messages, encodeMessage(message))
	}
	if controls.Has(endpoint.Prefill) {
		out.ContinueFinalMessage, out.AddGenerationPrompt = true, new(false)
	}
	return out
}

// setThinking says the level in two ways: LM Studio reads only the effort, and llama.cpp only the template's arguments.
func (b *body) setThinking(level agentloop.ThinkingLevel, controls endpoint.Controls) {
	effort := string(level)
	if level == agentloop.ThinkingOff {
		effort = "low" // The least that gpt-oss knows.
	}
	if controls.Has(endpoint.TemplateArguments) {
		b.ChatTemplateKwargs = map[string]any{"enable_thinking": level != agentloop.ThinkingOff}
	}
	if !controls.Has(endpoint.Effort) {
		return
	}
	if b.ChatTemplateKwargs != nil {
		b.ChatTemplateKwargs["reasoning_effort"] = effort
	}
	if b.ReasoningEffort = effort; level == agentloop.ThinkingOff && !strings.Contains(strings.ToLower(b.Model), "gpt-oss") {
		b.ReasoningEffort = "none"
	}
}

func encodeMessage(message prompt.Message) wireMessage {
	shortID := func(id string) string { return id[max(0, len(id)-callIDLength):] }
	out := wireMessage{
		Role: string(message.Role), Content: message.Text, ToolCallID: shortID(message.Answers.ID),
		ReasoningContent: message.Thinking, Reasoning: message.Thinking,
	}
	for _, call := range message.Calls {
		out.ToolCalls = append(out.ToolCalls, sdk.ToolCall{ID: shortID(call.ID), Type: sdk.ToolTypeFunction, Function: sdk.FunctionCall{Name: call.Name, Arguments: string(call.Args)}})
	}
	var parts []sdk.ChatMessagePart
	for _, image := range message.Images {
		address := "data:" + http.DetectContentType(image) + ";base64," + base64.StdEncoding.EncodeToString(image)
		parts = append(parts, sdk.ChatMessagePart{Type: sdk.ChatMessagePartTypeImageURL, ImageURL: &sdk.ChatMessageImageURL{URL: address}})
	}
	if len(parts) > 0 {
		parts = append(parts, sdk.ChatMessagePart{Type: sdk.ChatMessagePartTypeText, Text: message.Text})
		out.Content = parts
	}
	return out
}

// explain words an error of the client for users.
func (b *Backend) explain(err error, name string) error {
	refusal, ok := errors.AsType[*endpoint.Refusal](err)
	if !ok {
		if !errors.Is(err, context.Canceled) {
			b.forget(name)
		}
		return b.server.Broken(err)
	}
	status, message := refusal.Status, string(refusal.Body)
	type details struct{ Message, Type string }
	var reported struct {
		details
		Error details
	}
	if json.Unmarshal(refusal.Body, &reported) == nil {
		found := cmp.Or(reported.Error, reported.details)
		if message = cmp.Or(found.Message, message); found.Type == "exceed_context_size_error" {
			message = found.Type
		}
	}
	if strings.Contains(message, "--enable-auto-tool-choice") || strings.Contains(message, "--jinja") || strings.Contains(message, "does not support tools") {
		b.mu.Lock()
		defer b.mu.Unlock()
		m := b.known[name]
		m.Tools = false
		b.known[name] = m
		return endpoint.Passing(problem.ServerWithoutTools)
	}
	b.forget(name)
	if status == http.StatusNotFound && name != "" && strings.Contains(strings.ToLower(message), "model") {
		return problem.ModelNotListed.With(name)
	}
	return b.server.Refused(status, message)
}

// forget drops what is known of a model after a failure: the server may have restarted with another window.
func (b *Backend) forget(name string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.known, name)
}
