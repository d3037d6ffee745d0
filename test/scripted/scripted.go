// Package scripted is a model for tests, which answers as it is told to.
package scripted

import (
	"context"
	"encoding/json"
	"sync/atomic"

	"myai-relay/agentloop"
	"myai-relay/agentloop/event"
)

// A Step is one answer of the model.
type Step func(ctx context.Context, emit func(event.StreamKind, string)) []event.Call

// Says answers with text.
func Says(text string) Step {
	return func(_ context.Context, emit func(event.StreamKind, string)) []event.Call {
		emit(event.StreamText, text)
		return nil
	}
}

// Calls answers with one call.
func Calls(name, args string) Step {
	return func(context.Context, func(event.StreamKind, string)) []event.Call {
		return []event.Call{{Name: name, Args: json.RawMessage(args)}}
	}
}

// A Model is an [agentloop.Backend]. A request waits until there is a step for it.
type Model struct {
	Steps  chan Step
	Window atomic.Int64
}

// New returns a model with a window that no test fills.
func New(steps ...Step) *Model {
	m := &Model{Steps: make(chan Step, 100)}
	m.Window.Store(1 << 30)
	for _, step := range steps {
		m.Steps <- step
	}
	return m
}

var info = event.ModelInfo{Name: "scripted", Tools: true}

func (*Model) Server() string                        { return "script" }
func (*Model) Prepare(context.Context, string) error { return nil }
func (*Model) Unload(context.Context, string) error  { return nil }

func (*Model) Models(context.Context) ([]event.ModelInfo, error) {
	return []event.ModelInfo{info}, nil
}

func (m *Model) Describe(context.Context, string) (event.ModelInfo, int, error) {
	return info, int(m.Window.Load()), nil
}

func (m *Model) Chat(ctx context.Context, _ agentloop.Request, emit func(event.StreamKind, string)) (agentloop.Reply, error) {
	select {
	case next := <-m.Steps:
		return agentloop.Reply{Calls: next(ctx, emit)}, ctx.Err()
	case <-ctx.Done():
		return agentloop.Reply{}, ctx.Err()
	}
}
