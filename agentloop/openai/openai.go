// Package openai is the back end for servers with an OpenAI-style API: llama.cpp, vLLM and LM Studio.
package openai

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"myai-relay/agentloop"
	"myai-relay/agentloop/internal/endpoint"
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
}

// A Backend is an [agentloop.Backend].
type Backend struct {
	config Config
	server *endpoint.Endpoint

	mu    sync.Mutex
	known map[string]facts
}

type facts struct {
	agentloop.ModelInfo
	// window is zero if the server does not tell.
	window int
}

// New does no I/O.
func New(config Config) (*Backend, error) {
	server, err := endpoint.New(config.URL, "8080", "the model server", "start it on the host, or correct the address given with --openai")
	if err != nil {
		return nil, err
	}
	server.URL.Path = cmp.Or(strings.TrimSuffix(server.URL.Path, "/chat/completions"), "/v1")
	server.Key = config.Key
	return &Backend{config: config, server: server, known: map[string]facts{}}, nil
}

func (b *Backend) Server() string { return b.server.String() }

func (b *Backend) Prepare(context.Context, string) error { return nil }

func (b *Backend) Unload(context.Context, string) error {
	return errors.New("this kind of model server cannot be told to unload a model: do it in the server itself")
}

func (b *Backend) Models(ctx context.Context) ([]agentloop.ModelInfo, error) {
	listed, err := b.list(ctx)
	models := make([]agentloop.ModelInfo, len(listed))
	for i, m := range listed {
		models[i] = m.ModelInfo
	}
	return models, err
}

func (b *Backend) Describe(ctx context.Context, name string) (agentloop.ModelInfo, int, error) {
	b.mu.Lock()
	m, ok := b.known[name]
	b.mu.Unlock()
	if !ok {
		listed, err := b.list(ctx)
		if err != nil && !errors.Is(err, endpoint.ErrNoRoute) {
			return agentloop.ModelInfo{}, 0, err
		}
		// llama.cpp answers to any name, so a name that is not listed is for the server to refuse.
		m.Tools = true
		if i := slices.IndexFunc(listed, func(m facts) bool { return m.Name == name }); i >= 0 || len(listed) == 1 {
			m = listed[max(i, 0)]
		}
		m.Name = name
		b.mu.Lock()
		b.known[name] = m
		b.mu.Unlock()
	}
	window := cmp.Or(m.window, b.config.Window, assumedWindow)
	return m.ModelInfo, min(window, cmp.Or(b.config.Window, window)), nil
}

// list describes the models that can chat. Each kind of server has its own place for the details.
func (b *Backend) list(ctx context.Context) ([]facts, error) {
	var list struct {
		Data []struct {
			ID     string `json:"id"`
			Window int    `json:"max_model_len"` // vLLM
			Meta   struct {
				Size int64 `json:"size"` // llama.cpp
			} `json:"meta"`
		} `json:"data"`
	}
	if err := b.get(ctx, "models", &list); err != nil {
		return nil, err
	}
	var models []facts
	for _, m := range list.Data {
		if !strings.Contains(strings.ToLower(m.ID), "embed") {
			models = append(models, facts{agentloop.ModelInfo{Name: m.ID, Size: m.Meta.Size, Tools: true, Vision: true}, m.Window})
		}
	}
	if len(models) == 1 {
		if found, err := b.addLlamaCpp(ctx, &models[0]); found || err != nil {
			return models, err
		}
	}
	b.addLMStudio(ctx, models)
	return models, nil
}

// addLlamaCpp reports whether the server is llama.cpp, and if so fills in the details of its one model.
// It fails only while that model is loading, when its window is not known yet.
func (b *Backend) addLlamaCpp(ctx context.Context, m *facts) (bool, error) {
	var props struct {
		Settings struct {
			Window int `json:"n_ctx"`
		} `json:"default_generation_settings"`
		Modalities map[string]bool `json:"modalities"`
		Template   map[string]any  `json:"chat_template_caps"`
	}
	err := b.get(ctx, "../props", &props)
	if errors.Is(err, agentloop.ErrLoading) {
		return false, err
	}
	if err != nil || props.Settings.Window == 0 {
		return false, nil
	}
	m.window, m.Loaded, m.Vision = props.Settings.Window, true, props.Modalities["vision"]
	m.Tools = props.Template["supports_tools"] != false && props.Template["supports_tool_calls"] != false
	return true, nil
}

func (b *Backend) addLMStudio(ctx context.Context, models []facts) {
	var list struct {
		Models []struct {
			Key       string `json:"key"`
			Instances []struct {
				Config struct {
					Window int `json:"context_length"`
				} `json:"config"`
			} `json:"loaded_instances"`
		} `json:"models"`
	}
	if b.get(ctx, "../api/v1/models", &list) != nil {
		return
	}
	for _, listed := range list.Models {
		if i := slices.IndexFunc(models, func(m facts) bool { return m.Name == listed.Key }); i >= 0 && len(listed.Instances) > 0 {
			models[i].window, models[i].Loaded = listed.Instances[0].Config.Window, true
		}
	}
}

func (b *Backend) get(ctx context.Context, path string, into any) error {
	body, err := b.server.Get(ctx, path)
	if err != nil {
		return b.explain(err, "")
	}
	if json.Unmarshal(body, into) != nil {
		return fmt.Errorf("%s does not answer like an OpenAI-style server: correct the address given with --openai", b.server)
	}
	return nil
}
