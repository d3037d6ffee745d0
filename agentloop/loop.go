package agentloop

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"

	"myai-relay/agentloop/event"
	"myai-relay/agentloop/problem"
	"myai-relay/agentloop/prompt"
)

// defaultStepLimit leaves room for long tasks. The loop guard ends fruitless ones much sooner.
const defaultStepLimit = 250

// Options are the user's choices. The zero value is a good default.
type Options struct {
	// Model serves conversations that name none. If empty, an installed one is picked.
	Model string
	// StepLimit is the number of steps after which a turn pauses and offers Continue.
	StepLimit int
	// Models maps the names that projects' agents use to the server's. Any other name is the conversation's model.
	Models map[string]string
	// Debaters names the model of a side, where it is not the conversation's.
	Debaters map[event.Side]string
}

// A Loop runs the turns of any number of conversations on one model server.
// It is safe for concurrent use, with one turn at a time in each conversation.
type Loop struct {
	backend Backend
	options Options
	traffic traffic
	records modelRecords
}

// New does no I/O.
func New(backend Backend, options Options) *Loop {
	options.StepLimit = cmp.Or(options.StepLimit, defaultStepLimit)
	return &Loop{backend: backend, options: options}
}

// Run goes on from wherever the log stands until it has appended a [TurnEnd].
// Cancelling ctx stops the turn; see also [ErrShutdown]. Failures of the model
// and of tools end up in the log, so the error is that of a failed Append.
func (l *Loop) Run(ctx context.Context, conversation Conversation) error {
	return l.take(ctx, conversation, func(t *turn, ctx context.Context) error {
		if d, due := prompt.DueDebate(event.Visible(conversation.Events()[:t.log.LastSeq()])); d != nil {
			return t.argueSides(ctx, d, due)
		}
		return t.run(ctx)
	})
}

// Compact summarises the conversation so far, in a turn of its own.
func (l *Loop) Compact(ctx context.Context, conversation Conversation) error {
	return l.take(ctx, conversation, (*turn).compactAll)
}

// Warm loads the model and has it read the prompt of events, so that the next
// message is answered sooner. The id is empty for a conversation that has yet to
// start. Warm does nothing if that would push another conversation out of the cache.
func (l *Loop) Warm(ctx context.Context, id string, events []event.Event) {
	if len(events) == 0 || !l.traffic.beginWarming(id) {
		return
	}
	defer l.traffic.endWarming()
	if err := l.warm(ctx, events); err != nil {
		slog.Debug("could not warm the model", "error", err)
	}
}

func (l *Loop) warm(ctx context.Context, events []event.Event) error {
	var log prompt.Transcript
	log.CatchUp(events)
	model, err := l.ready(ctx, log.Model())
	if err != nil || log.Tokens() > prompt.Limit(model.window) {
		return err
	}
	request := model.request(log.WarmingMessages(), log.Tools())
	request.MaxTokens = 1
	_, err = l.backend.Chat(ctx, request, func(event.StreamKind, string) {})
	return err
}

// WaitIdle returns once no turn is running. Background work on the model server calls it to yield to chat.
func (l *Loop) WaitIdle(ctx context.Context) error { return l.traffic.waitIdle(ctx) }

// Server is the model server's address, without credentials.
func (l *Loop) Server() string { return l.backend.Server() }

// Models lists the models that can chat. The default is empty if none of them runs on the host.
func (l *Loop) Models(ctx context.Context) (models []event.ModelInfo, defaultModel string, err error) {
	models, err = l.backend.Models(ctx)
	return models, cmp.Or(l.options.Model, pickModel(models)), err
}

// Describe returns the abilities and the window of a model, or of the default one if model is empty.
func (l *Loop) Describe(ctx context.Context, model string) (info event.ModelInfo, window int, err error) {
	if model, err = l.resolve(ctx, model); err != nil {
		return event.ModelInfo{}, 0, err
	}
	return l.backend.Describe(ctx, model)
}

// Unload frees a model's memory.
func (l *Loop) Unload(ctx context.Context, model string) error {
	l.traffic.forgetCache()
	return l.backend.Unload(ctx, model)
}

// EmbeddingModel names an installed model that embeds. It returns "" if there is none, or if the back end is no [Embedder].
func (l *Loop) EmbeddingModel(ctx context.Context) (string, error) {
	if embedder, ok := l.backend.(Embedder); ok {
		return embedder.EmbeddingModel(ctx)
	}
	return "", nil
}

// Embed returns a unit vector for each text, or [errors.ErrUnsupported] if the back end is no [Embedder].
func (l *Loop) Embed(ctx context.Context, model string, texts []string) ([][]float32, error) {
	if embedder, ok := l.backend.(Embedder); ok {
		return embedder.Embed(ctx, model, texts)
	}
	return nil, errors.ErrUnsupported
}

// A readyModel is a model whose window is settled.
type readyModel struct {
	event.ModelInfo
	window int
}

// request offers tools in the way that the model's template allows.
func (m readyModel) request(messages []prompt.Message, tools []event.ToolSpec) Request {
	if !m.Tools {
		messages, tools = prompt.WithPromptedTools(messages, tools), nil
	}
	return Request{Model: m.Name, Window: m.window, Messages: messages, Tools: tools}
}

func (l *Loop) ready(ctx context.Context, name string) (readyModel, error) {
	name, err := l.resolve(ctx, name)
	if err != nil {
		return readyModel{}, err
	}
	if err := l.backend.Prepare(ctx, name); err != nil {
		return readyModel{}, err
	}
	info, window, err := l.backend.Describe(ctx, name)
	return readyModel{info, window}, err
}

// resolve turns an empty name into that of the default model.
func (l *Loop) resolve(ctx context.Context, name string) (string, error) {
	if name = cmp.Or(name, l.options.Model); name != "" {
		return name, nil
	}
	_, name, err := l.Models(ctx)
	if err == nil && name == "" {
		err = Error{ErrNoModel, problem.NoChatModel.With(l.Server())}
	}
	return name, err
}

// pickModel prefers a model that calls tools, then one that is loaded, then the
// newest. It never picks a cloud model: that would send the user's code away unasked.
func pickModel(models []event.ModelInfo) string {
	for _, suits := range []func(event.ModelInfo) bool{
		func(m event.ModelInfo) bool { return !m.Cloud && m.Tools && m.Loaded },
		func(m event.ModelInfo) bool { return !m.Cloud && m.Tools },
		func(m event.ModelInfo) bool { return !m.Cloud },
	} {
		if i := slices.IndexFunc(models, suits); i >= 0 {
			return models[i].Name
		}
	}
	return ""
}
