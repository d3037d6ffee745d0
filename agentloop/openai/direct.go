package openai

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"myai-relay/agentloop"
	"myai-relay/agentloop/internal/endpoint"
	"myai-relay/agentloop/problem"
)

// Forward takes the configured address for the server's /v1, whatever that address is called.
func (b *Backend) Forward(ctx context.Context, method, path string, header http.Header, body []byte) (*http.Response, error) {
	relative, ok := strings.CutPrefix(path, "/v1/")
	if !ok {
		relative = ".." + path
	}
	return b.server.Forward(ctx, method, relative, header, body)
}

// Inspect knows a cloud model by its name alone. The server may be Ollama, behind its OpenAI-style API.
func (b *Backend) Inspect(ctx context.Context, name string) (agentloop.Serving, error) {
	if endpoint.HasCloudTag(name) {
		return agentloop.Serving{Cloud: true}, nil
	}
	// A server with one model answers to any name, and lookUp then gives that model's own.
	m, _ := b.lookUp(ctx, name) // The request itself will tell what is wrong.
	b.mu.Lock()
	defer b.mu.Unlock()
	last := cmp.Or(b.known[b.lastChat].Name, b.lastChat)
	return agentloop.Serving{Displaces: last != "" && last != cmp.Or(m.Name, name)}, nil
}

func (b *Backend) noteChat(request agentloop.Request) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.lastChat = request.Model
}

// Fills holds for any model of llama.cpp, which tells only when it is asked to fill.
func (b *Backend) Fills(ctx context.Context, name string) bool {
	m, err := b.lookUp(ctx, name)
	return err == nil && m.llamaCpp
}

func (b *Backend) Fill(ctx context.Context, gap agentloop.Gap, emit func(string)) error {
	request := map[string]any{
		"model": gap.Model, "input_prefix": gap.Prefix, "input_suffix": gap.Suffix,
		"n_predict": gap.MaxTokens, "temperature": 0, "stream": true,
	}
	err := b.server.Stream(ctx, "../infill", request, func(line []byte) (bool, error) {
		data, isData := bytes.CutPrefix(line, []byte("data:"))
		if !isData {
			return false, nil
		}
		var next struct {
			Content string
			Stop    bool
			Error   any
		}
		if err := json.Unmarshal(data, &next); err != nil {
			return false, err
		}
		if next.Error != nil {
			return false, &endpoint.Refusal{Status: http.StatusOK, Body: bytes.Clone(data)}
		}
		emit(next.Content)
		return next.Stop, nil
	})
	if err == nil {
		return nil
	}
	refusal, refused := errors.AsType[*endpoint.Refusal](err)
	if refused && (refusal.Status == http.StatusNotImplemented || refusal.Status == http.StatusNotFound) {
		return problem.ModelCannotFill.With(gap.Model)
	}
	return b.explain(err, gap.Model)
}
