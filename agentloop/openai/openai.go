// Package openai is the back end for servers with an OpenAI-style API: llama.cpp, vLLM and LM Studio.
package openai

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"slices"
	"strings"
	"sync"

	"myai-relay/agentloop"
	"myai-relay/agentloop/event"
	"myai-relay/agentloop/internal/endpoint"
	"myai-relay/agentloop/problem"
	"myai-relay/agentloop/prompt"
)

// assumedWindow serves where a server does not tell. If it is too large, overflow errors compact the prompt.
const assumedWindow = 32768

// Config holds the user's choices.
type Config struct {
	// URL is the server's address, with or without /v1.
	URL string
	// Key is sent as a bearer token, if set.
	Key string
	// Window, unless zero, is used where the server tells of none, or of a larger one.
	Window int
	agentloop.Sampling
}

// A Backend is an [agentloop.Backend].
type Backend struct {
	config   Config
	server   *endpoint.Endpoint
	steering endpoint.Steering

	mu    sync.Mutex
	known map[string]facts
	// lastChat is the model of the last Chat.
	lastChat string
}

type facts struct {
	event.ModelInfo
	// window is zero if the server does not tell.
	window int
	// awaitsLoading is set if the server will tell once a request has loaded the model.
	awaitsLoading bool
	llamaCpp      bool
}

// New does no I/O.
func New(config Config) (*Backend, error) {
	server, err := endpoint.New(config.URL, "8080", "The model server", problem.ServerUnreachable)
	if err != nil {
		return nil, err
	}
	server.URL.Path = cmp.Or(strings.TrimSuffix(server.URL.Path, "/chat/completions"), "/v1")
	server.Key = config.Key
	return &Backend{config: config, server: server, known: map[string]facts{}}, nil
}

func (b *Backend) Server() string { return b.server.String() }

func (b *Backend) Unload(context.Context, string) error {
	return problem.ServerCannotUnload
}

func (b *Backend) Models(ctx context.Context) ([]event.ModelInfo, error) {
	listed, err := b.list(ctx)
	models := make([]event.ModelInfo, len(listed))
	for i, m := range listed {
		models[i] = m.ModelInfo
	}
	return models, err
}

func (b *Backend) Describe(ctx context.Context, name string) (event.ModelInfo, int, error) {
	m, err := b.lookUp(ctx, name)
	if err != nil {
		return event.ModelInfo{}, 0, err
	}
	m.Name = name
	window := cmp.Or(m.window, b.config.Window, assumedWindow)
	return m.ModelInfo, min(window, cmp.Or(b.config.Window, window)), nil
}

// Prepare has a server that loads on demand do so. Only then does it tell the window, which may be very small.
func (b *Backend) Prepare(ctx context.Context, name string) error {
	m, err := b.lookUp(ctx, name)
	if err != nil || !m.awaitsLoading {
		return err
	}
	greeting := agentloop.Request{Model: name, MaxTokens: 1, Messages: []prompt.Message{{Role: prompt.RoleUser, Text: "Hi"}}}
	if _, err := b.Chat(ctx, greeting, func(event.StreamKind, string) {}); err != nil {
		return err
	}
	if m, err = b.fetch(ctx, name); err != nil {
		return err
	}
	m.awaitsLoading = false // Whatever the server says, once is enough.
	b.remember(name, m)
	return nil
}

func (b *Backend) lookUp(ctx context.Context, name string) (facts, error) {
	b.mu.Lock()
	m, ok := b.known[name]
	b.mu.Unlock()
	if ok {
		return m, nil
	}
	m, err := b.fetch(ctx, name)
	if err == nil {
		b.remember(name, m)
	}
	return m, err
}

func (b *Backend) remember(name string, m facts) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.known[name] = m
}

func (b *Backend) fetch(ctx context.Context, name string) (facts, error) {
	listed, err := b.list(ctx)
	if err != nil && !errors.Is(err, endpoint.ErrNoRoute) {
		return facts{}, err
	}
	// llama.cpp answers to any name, so a name that is not listed is for the server to refuse.
	if i := slices.IndexFunc(listed, func(m facts) bool { return m.Name == name }); i >= 0 || len(listed) == 1 {
		return listed[max(i, 0)], nil
	}
	return facts{ModelInfo: event.ModelInfo{Tools: true}}, nil
}

// list describes the models that can chat. Each kind of server has its own place for the details.
func (b *Backend) list(ctx context.Context) ([]facts, error) {
	var list struct {
		Data []struct {
			ID     string `json:"id"`
			Window int    `json:"max_model_len"` // vLLM
			Meta   struct {
				Size       int64 `json:"size"` // llama.cpp
				Parameters int64 `json:"n_params"`
			} `json:"meta"`
			Status any `json:"status"` // llama.cpp's router makes it an object.
		} `json:"data"`
	}
	if err := b.get(ctx, "models", &list); err != nil {
		return nil, err
	}
	var models []facts
	routed := false
	for _, listed := range list.Data {
		if strings.Contains(strings.ToLower(listed.ID), "embed") {
			continue
		}
		m := facts{ModelInfo: event.ModelInfo{Name: listed.ID, Size: listed.Meta.Size, Parameters: listed.Meta.Parameters, Tools: true, Vision: true}, window: listed.Window}
		if status, ok := listed.Status.(map[string]any); ok {
			routed = true
			b.addRouted(ctx, &m, status["value"])
		}
		models = append(models, m)
	}
	if routed {
		return models, nil
	}
	if len(models) == 1 {
		if found, err := b.addLlamaCpp(ctx, &models[0], "../props"); found || err != nil {
			return models, err
		}
	}
	b.addLMStudio(ctx, models)
	return models, nil
}

// addRouted fills in the details of one of the models behind llama.cpp's router, without loading it.
func (b *Backend) addRouted(ctx context.Context, m *facts, status any) {
	if status == "loaded" || status == "sleeping" {
		_, _ = b.addLlamaCpp(ctx, m, "../props?autoload=false&model="+url.QueryEscape(m.Name)) // Prepare asks again.
	}
	m.awaitsLoading, m.llamaCpp = !m.Loaded, true
}

// addLlamaCpp reports whether the server is llama.cpp, and if so fills in the details of the model.
// It fails only while that model is loading, when its window is not known yet.
func (b *Backend) addLlamaCpp(ctx context.Context, m *facts, propsPath string) (bool, error) {
	var props struct {
		Settings struct {
			Window int `json:"n_ctx"`
		} `json:"default_generation_settings"`
		Modalities map[string]bool `json:"modalities"`
		Template   map[string]any  `json:"chat_template_caps"`
	}
	err := b.get(ctx, propsPath, &props)
	if errors.Is(err, agentloop.ErrLoading) {
		return false, err
	}
	if err != nil || props.Settings.Window == 0 {
		return false, nil
	}
	m.llamaCpp = true
	m.window, m.Loaded, m.Vision = props.Settings.Window, true, props.Modalities["vision"]
	m.Tools = props.Template["supports_tools"] != false && props.Template["supports_tool_calls"] != false
	return true, nil
}

func (b *Backend) addLMStudio(ctx context.Context, models []facts) {
	var list struct {
		Models []struct {
			Key       string `json:"key"`
			Instances []struct {
				// ID is the key, unless the user chose another or loaded the model twice.
				ID     string `json:"id"`
				Config struct {
					Window int `json:"context_length"`
				} `json:"config"`
			} `json:"loaded_instances"`
		} `json:"models"`
	}
	if b.get(ctx, "../api/v1/models", &list) != nil {
		return
	}
	// A window of zero is that of a model that is not loaded.
	windows := map[string]int{}
	for _, listed := range list.Models {
		windows[listed.Key] = 0
		for _, instance := range slices.Backward(listed.Instances) {
			windows[listed.Key], windows[instance.ID] = instance.Config.Window, instance.Config.Window
		}
	}
	for i := range models {
		if window, listed := windows[models[i].Name]; listed {
			models[i].window, models[i].Loaded, models[i].awaitsLoading = window, window > 0, window == 0
		}
	}
}

func (b *Backend) get(ctx context.Context, path string, into any) error {
	body, err := b.server.Get(ctx, path)
	if err != nil {
		return b.explain(err, "")
	}
	if json.Unmarshal(body, into) != nil {
		return problem.ServerNotOpenAI.With(b.server)
	}
	return nil
}
