// Package ollama is the back end for an Ollama server.
package ollama

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ollama/ollama/api"
	"github.com/ollama/ollama/envconfig"
	"github.com/ollama/ollama/types/model"

	"myai-relay/agentloop"
	"myai-relay/agentloop/event"
	"myai-relay/agentloop/internal/endpoint"
	"myai-relay/agentloop/problem"
)

// defaultKeepAlive outlasts a pause for thought, which Ollama's own five minutes do not.
const defaultKeepAlive = 30 * time.Minute

// Config holds the user's choices. The zero value is a good default.
type Config struct {
	// URL defaults to OLLAMA_HOST, and then to Ollama's own default.
	URL string
	// Window is num_ctx, up to the model's maximum. Zero finds the largest that stays on the GPU.
	Window int
	// WindowFile, if set, remembers the windows that were found, as finding one takes several loads.
	WindowFile string
	// KeepAlive is how long a model stays loaded after a request. Negative means for ever.
	// Zero means 30 minutes, or the server's own setting if OLLAMA_KEEP_ALIVE is set.
	KeepAlive time.Duration
	// GraphicsMemory, if set, returns the bytes that the GPU of the server at an address may use, or zero if that is unknown.
	GraphicsMemory func(ctx context.Context, server string) uint64
	agentloop.Sampling
}

// A Backend is an [agentloop.Backend].
type Backend struct {
	config    Config
	server    *endpoint.Endpoint
	client    *api.Client
	keepAlive *api.Duration
	steering  endpoint.Steering
	// fitting holds a token while a window is being found.
	fitting chan struct{}

	mu sync.Mutex
	// known caches /api/show, which reads the model's file each time.
	known   map[string]facts
	windows map[string]int
	// chatWindows holds the window of the last Chat with each model, and lastChat the latest of those models.
	chatWindows map[string]int
	lastChat    string
}

// facts is what never changes about a model, until it is pulled again.
type facts struct {
	event.ModelInfo
	digest               string
	chats, embeds, fills bool
	// trained is the largest window that the model allows, or zero if unknown.
	trained            int
	cacheBytesPerToken int64
	// thinking is nil for a model that does not think.
	thinking *model.Thinking
}

// New does no I/O.
func New(config Config) (*Backend, error) {
	if config.URL == "" {
		config.URL = envconfig.Host().String()
	}
	server, err := endpoint.New(config.URL, "11434", "Ollama", problem.OllamaUnreachable)
	if err != nil {
		return nil, err
	}
	b := &Backend{
		config: config, server: server, client: api.NewClient(server.URL, server.Client),
		fitting: make(chan struct{}, 1), known: map[string]facts{}, windows: map[string]int{}, chatWindows: map[string]int{},
	}
	if config.KeepAlive != 0 {
		b.keepAlive = &api.Duration{Duration: config.KeepAlive}
	} else if envconfig.Var("OLLAMA_KEEP_ALIVE") == "" {
		b.keepAlive = &api.Duration{Duration: defaultKeepAlive}
	}
	return b, nil
}

func (b *Backend) Server() string { return b.server.String() }

func (b *Backend) Models(ctx context.Context) ([]event.ModelInfo, error) {
	installed, err := b.installed(ctx)
	if err != nil {
		return nil, err
	}
	running := b.running(ctx)
	models := []event.ModelInfo{}
	for _, m := range installed {
		if m.chats {
			_, m.Loaded = running[fullName(m.Name)]
			models = append(models, m.ModelInfo)
		}
	}
	return models, nil
}

func (b *Backend) Describe(ctx context.Context, name string) (event.ModelInfo, int, error) {
	m, err := b.show(ctx, name, "")
	if err != nil {
		return event.ModelInfo{}, 0, err
	}
	if !m.chats {
		return event.ModelInfo{}, 0, problem.ModelCannotChat.With(name)
	}
	window, _ := b.window(m)
	return m.ModelInfo, window, nil
}

func (b *Backend) Unload(ctx context.Context, name string) error {
	request := &api.GenerateRequest{Model: name, KeepAlive: &api.Duration{}}
	return b.explain(b.client.Generate(ctx, request, func(api.GenerateResponse) error { return nil }), name)
}

// Pull downloads a model, and reports how many bytes of each part it has.
func (b *Backend) Pull(ctx context.Context, name string, progress func(done, total int64)) error {
	err := b.client.Pull(ctx, &api.PullRequest{Model: name}, func(p api.ProgressResponse) error {
		if p.Total > 0 {
			progress(p.Completed, p.Total)
		}
		return nil
	})
	if err != nil && ctx.Err() == nil {
		return problem.ModelNotDownloaded.With(name, err)
	}
	return err
}

// EmbeddingModel names an installed model that embeds, or returns "" if there is none.
// Its choice does not depend on the order of installation.
func (b *Backend) EmbeddingModel(ctx context.Context) (string, error) {
	installed, err := b.installed(ctx)
	best := ""
	for _, m := range installed {
		if m.embeds && !m.chats && !m.Cloud && (best == "" || m.Name < best) {
			best = m.Name
		}
	}
	return best, err
}

// Embed returns a unit vector for each text. A text too long for the model is cut.
func (b *Backend) Embed(ctx context.Context, name string, texts []string) ([][]float32, error) {
	// The chat model's window is sized to fill the GPU. A second model there could evict it, and its cache.
	response, err := b.client.Embed(ctx, &api.EmbedRequest{Model: name, Input: texts, Options: map[string]any{"num_gpu": 0}})
	if err != nil {
		return nil, b.explain(err, name)
	}
	if len(response.Embeddings) != len(texts) {
		return nil, b.server.Broken(fmt.Errorf("%d vectors for %d texts", len(response.Embeddings), len(texts)))
	}
	return response.Embeddings, nil
}

// installed describes every model, newest first. It leaves out those that Ollama cannot read.
func (b *Backend) installed(ctx context.Context) ([]facts, error) {
	listCtx, cancel := context.WithTimeout(ctx, endpoint.QueryTimeout)
	defer cancel()
	list, err := b.client.List(listCtx)
	if err != nil {
		return nil, b.explain(err, "")
	}
	var installed []facts
	for _, listed := range list.Models {
		if m, err := b.show(ctx, listed.Name, listed.Digest); err == nil {
			m.Size, m.Cloud = listed.Size, m.Cloud || listed.RemoteHost != ""
			installed = append(installed, m)
		}
	}
	return installed, ctx.Err()
}

// running returns the loaded models by full name. Not knowing them does no harm.
func (b *Backend) running(ctx context.Context) map[string]api.ProcessModelResponse {
	ctx, cancel := context.WithTimeout(ctx, endpoint.QueryTimeout)
	defer cancel()
	running := map[string]api.ProcessModelResponse{}
	if list, err := b.client.ListRunning(ctx); err == nil {
		for _, m := range list.Models {
			running[fullName(m.Name)] = m
		}
	}
	return running
}

// show describes a model. A digest, if given, must match for the cache to serve.
func (b *Backend) show(ctx context.Context, name, digest string) (facts, error) {
	b.mu.Lock()
	m, ok := b.known[fullName(name)]
	b.mu.Unlock()
	if ok && (digest == "" || digest == m.digest) {
		m.Name = name
		return m, nil
	}
	ctx, cancel := context.WithTimeout(ctx, endpoint.QueryTimeout)
	defer cancel()
	shown, err := b.client.Show(ctx, &api.ShowRequest{Model: name})
	if err = b.explain(err, name); errors.Is(err, endpoint.ErrNoRoute) {
		shown = &api.ShowResponse{Capabilities: []model.Capability{model.CapabilityTools}} // The chat request will tell.
	} else if err != nil {
		return facts{}, err
	}
	can := func(capability model.Capability) bool { return slices.Contains(shown.Capabilities, capability) }
	m = facts{digest: digest, embeds: can(model.CapabilityEmbedding), fills: can(model.CapabilityInsert)}
	m.chats = can(model.CapabilityCompletion) || can(model.CapabilityTools) || len(shown.Capabilities) == 0
	m.Name, m.Tools, m.Vision = name, can(model.CapabilityTools), can(model.CapabilityVision)
	m.Cloud = shown.RemoteHost != "" || endpoint.HasCloudTag(name)
	if count, ok := shown.ModelInfo["general.parameter_count"].(float64); ok {
		m.Parameters = int64(count)
	}
	m.trained, m.cacheBytesPerToken = modelNumber(shown.ModelInfo, "context_length"), cacheBytesPerToken(shown.ModelInfo)
	// Older versions of Ollama do not list a model's levels.
	if m.thinking = shown.Thinking; m.thinking == nil && can(model.CapabilityThinking) {
		m.thinking = &model.Thinking{Values: []any{false, true}}
		if architecture := shown.ModelInfo["general.architecture"]; architecture == "gptoss" || architecture == "gpt-oss" {
			m.thinking.Values = []any{"low", "medium", "high"}
		}
	}
	b.remember(m)
	return m, nil
}

func (b *Backend) remember(m facts) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.known[fullName(m.Name)] = m
}

// fullName makes "Qwen3" and "qwen3:latest" the same.
func fullName(name string) string { return strings.ToLower(model.ParseName(name).DisplayShortest()) }

// explain words an error of the client for users. The name is that of the model concerned, if any.
func (b *Backend) explain(err error, name string) error {
	var status api.StatusError
	switch {
	case err == nil:
		return nil
	case errors.As(err, &api.AuthorizationError{}):
		return problem.ModelNeedsAccount
	case !errors.As(err, &status):
		return b.server.Broken(err)
	case status.StatusCode == http.StatusNotFound && name != "" && strings.Contains(status.ErrorMessage, "model"):
		b.mu.Lock()
		defer b.mu.Unlock()
		delete(b.known, fullName(name))
		return agentloop.Error{Kind: agentloop.ErrNoModel, Problem: problem.ModelNotInstalled.With(name)}
	}
	return b.server.Refused(status.StatusCode, status.ErrorMessage)
}
