package ollama

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/ollama/ollama/api"

	"myai-relay/agentloop"
	"myai-relay/agentloop/internal/endpoint"
	"myai-relay/agentloop/problem"
)

// fillWindow holds any gap, and leaves the GPU's memory to the model that chats.
const fillWindow = 8192

func (b *Backend) Forward(ctx context.Context, method, path string, header http.Header, body []byte) (*http.Response, error) {
	return b.server.Forward(ctx, method, path, header, body)
}

// Inspect lists the models anew, because a name may have been given to a cloud model since it was last shown.
func (b *Backend) Inspect(ctx context.Context, name string) (agentloop.Serving, error) {
	if endpoint.HasCloudTag(name) {
		return agentloop.Serving{Cloud: true}, nil // To show it, Ollama would call its cloud.
	}
	ctx, cancel := context.WithTimeout(ctx, endpoint.QueryTimeout)
	defer cancel()
	list, err := b.client.List(ctx)
	if err = b.explain(err, ""); errors.Is(err, endpoint.ErrNoRoute) {
		list = &api.ListResponse{}
	} else if err != nil {
		return agentloop.Serving{}, err
	}
	b.mu.Lock()
	serving := agentloop.Serving{Window: b.chatWindows[fullName(name)], Displaces: b.lastChat != "" && b.lastChat != fullName(name)}
	b.mu.Unlock()
	for _, listed := range list.Models {
		serving.Cloud = serving.Cloud || listed.RemoteHost != "" && fullName(listed.Name) == fullName(name)
	}
	// Ollama may know a model by a spelling that the list does not have.
	if m, err := b.show(ctx, name, ""); err == nil && m.Cloud {
		serving.Cloud = true
	}
	if b.keepAlive != nil {
		serving.KeepAlive, _ = json.Marshal(b.keepAlive) // A duration always encodes.
	}
	return serving, nil
}

func (b *Backend) Fills(ctx context.Context, name string) bool {
	m, err := b.show(ctx, name, "")
	return err == nil && m.fills && !m.Cloud
}

func (b *Backend) Fill(ctx context.Context, gap agentloop.Gap, emit func(string)) error {
	m, err := b.show(ctx, gap.Model, "")
	if err != nil {
		return err
	}
	if !m.fills || m.Cloud {
		return problem.ModelCannotFill.With(gap.Model)
	}
	// The window and shift are those of Chat, so that a model which does both is loaded once.
	b.mu.Lock()
	window := cmp.Or(b.chatWindows[fullName(gap.Model)], min(cmp.Or(m.trained, fillWindow), fillWindow))
	b.mu.Unlock()
	request := &api.GenerateRequest{
		// Without a suffix, Ollama would take the prefix for a chat message.
		Model: gap.Model, Prompt: gap.Prefix, Suffix: cmp.Or(gap.Suffix, "\n"), KeepAlive: b.keepAlive, Shift: new(false),
		Options: map[string]any{"num_ctx": window, "num_predict": gap.MaxTokens, "temperature": 0},
	}
	err = b.server.Stream(ctx, "api/generate", request, func(line []byte) (bool, error) {
		var next struct {
			Response, Error string
			Done            bool
		}
		if err := json.Unmarshal(line, &next); err != nil {
			return false, err
		}
		if next.Error != "" {
			return false, &endpoint.Refusal{Status: http.StatusOK, Body: bytes.Clone(line)}
		}
		emit(next.Response)
		return next.Done, nil
	})
	if refusal, ok := errors.AsType[*endpoint.Refusal](err); ok {
		return b.refused(ctx, gap.Model, refusal)
	}
	return b.explain(err, gap.Model)
}

func (b *Backend) noteChat(request agentloop.Request) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.lastChat = fullName(request.Model)
	b.chatWindows[b.lastChat] = request.Window
}
