package agentloop

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"myai-relay/agentloop/event"
	"myai-relay/agentloop/problem"
	"myai-relay/agentloop/prompt"
	"myai-relay/test/sampletools"
)

// A script answers the nth request, counted from 0.
type script func(ctx context.Context, n int, request Request, emit func(event.StreamKind, string)) (Reply, error)

// fakeBackend is a scripted model server that records its requests.
type fakeBackend struct {
	models []event.ModelInfo
	window int
	script script

	mu       sync.Mutex
	requests []Request
}

func (b *fakeBackend) Server() string                                    { return "http://server" }
func (b *fakeBackend) Models(context.Context) ([]event.ModelInfo, error) { return b.models, nil }
func (b *fakeBackend) Prepare(context.Context, string) error             { return nil }
func (b *fakeBackend) Unload(context.Context, string) error              { return nil }

func (b *fakeBackend) Describe(_ context.Context, name string) (event.ModelInfo, int, error) {
	for _, model := range b.models {
		if model.Name == name {
			return model, b.window, nil
		}
	}
	return event.ModelInfo{}, 0, fmt.Errorf("the model %s is not installed", name)
}

func (b *fakeBackend) Chat(ctx context.Context, request Request, emit func(event.StreamKind, string)) (Reply, error) {
	b.mu.Lock()
	n := len(b.requests)
	b.requests = append(b.requests, request)
	b.mu.Unlock()
	return b.script(ctx, n, request, emit)
}

// sequence answers each request with the next script, and with the last one from then on.
func sequence(scripts ...script) script {
	return func(ctx context.Context, n int, request Request, emit func(event.StreamKind, string)) (Reply, error) {
		return scripts[min(n, len(scripts)-1)](ctx, n, request, emit)
	}
}

// replying streams text three bytes at a time, then returns reply and err.
func replying(text string, reply Reply, err error) script {
	return func(_ context.Context, _ int, _ Request, emit func(event.StreamKind, string)) (Reply, error) {
		for piece := range slices.Chunk([]byte(text), 3) {
			emit(event.StreamText, string(piece))
		}
		return reply, err
	}
}

func say(text string) script             { return replying(text, Reply{}, nil) }
func fail(err error) script              { return replying("", Reply{}, err) }
func calling(calls ...event.Call) script { return replying("", Reply{Calls: calls}, nil) }
func call(name, args string) event.Call  { return event.Call{Name: name, Args: json.RawMessage(args)} }
func readCall(path string) event.Call    { return call("read_file", fmt.Sprintf(`{"path":%q}`, path)) }
func commandCall(line string) event.Call {
	return call("run_command", fmt.Sprintf(`{"command":%q}`, line))
}
func succeed(output string) event.Outcome {
	return event.Outcome{Status: event.StatusOK, Output: output}
}

// hang streams text, then waits to be cancelled.
func hang(text string) script {
	return func(ctx context.Context, _ int, _ Request, emit func(event.StreamKind, string)) (Reply, error) {
		emit(event.StreamText, text)
		<-ctx.Done()
		return Reply{}, ctx.Err()
	}
}

// fakeConversation keeps its log in memory, and passes every event through JSON as a store would.
type fakeConversation struct {
	offer   *event.Workspace
	id      string
	tool    func(context.Context, event.ToolCall) event.Outcome
	answers []string
	chunks  []event.Chunk

	mu        sync.Mutex
	events    []event.Event
	appends   int
	appendErr error
	streamed  strings.Builder
	phases    []event.Phase
	ran       []event.ToolCall
}

func (c *fakeConversation) ID() string { return c.id }

func (c *fakeConversation) Events() []event.Event {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.events
}

func (c *fakeConversation) Append(payloads ...event.Payload) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.appendErr != nil {
		return c.appendErr
	}
	c.appends++
	for _, payload := range payloads {
		data, err := json.Marshal(event.Event{Seq: int64(len(c.events) + 1), Payload: payload})
		if err != nil {
			return err
		}
		var ev event.Event
		if err := json.Unmarshal(data, &ev); err != nil {
			return err
		}
		c.events = append(c.events, ev)
	}
	return nil
}

func (c *fakeConversation) Stream(kind event.StreamKind, text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if kind == event.StreamText {
		c.streamed.WriteString(text)
	}
}

func (c *fakeConversation) SetPhase(phase event.Phase, _ *problem.Problem) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.phases = append(c.phases, phase); phase == event.PhaseRetrying {
		c.streamed.Reset()
	}
}

func (c *fakeConversation) phase() event.Phase {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.phases[len(c.phases)-1]
}

func (c *fakeConversation) RunTool(ctx context.Context, call event.ToolCall) event.Outcome {
	c.mu.Lock()
	c.ran = append(c.ran, call)
	c.mu.Unlock()
	if c.tool != nil {
		return c.tool(ctx, call)
	}
	return succeed("result of " + string(call.Args))
}

func (c *fakeConversation) Ask(context.Context, string, []event.Question) ([]string, error) {
	return c.answers, nil
}

func (c *fakeConversation) Search(context.Context, Query) ([]event.Chunk, error) {
	return c.chunks, nil
}

func (c *fakeConversation) Gather(_ context.Context, query Query, _ prompt.RetrievalBudget) (Gathered, error) {
	if query.NoIndex {
		return Gathered{}, nil
	}
	return Gathered{Chunks: c.chunks}, nil
}

func (c *fakeConversation) Image(hash string) ([]byte, error) { return []byte("picture " + hash), nil }

func (c *fakeConversation) Offer() *event.Workspace { return c.offer }

func testWorkspace() *event.Workspace {
	return new(sampletools.Offer(event.Workspace{Folders: []string{"/home/someone/projects/shop"}, OS: "Linux", Shell: "/bin/bash"}))
}

// A world is a loop with one conversation in a workspace.
type world struct {
	*fakeConversation
	t       testing.TB
	backend *fakeBackend
	loop    *Loop
}

func newWorld(t testing.TB, scripts ...script) *world {
	backend := &fakeBackend{models: []event.ModelInfo{{Name: "coder", Tools: true}}, window: 32768, script: sequence(scripts...)}
	return (&world{t: t, backend: backend, loop: New(backend, Options{})}).another("first")
}

// another starts one more conversation on the same loop.
func (w *world) another(id string) *world {
	other := &world{&fakeConversation{id: id}, w.t, w.backend, w.loop}
	other.log(NewStart("coder", testWorkspace()))
	return other
}

func (w *world) log(payloads ...event.Payload) {
	if err := w.Append(payloads...); err != nil {
		w.t.Error(err)
	}
}

func (w *world) send(text string) *event.TurnEnd {
	w.log(&event.User{Text: text})
	return w.run(context.Background())
}

func (w *world) run(ctx context.Context) *event.TurnEnd {
	if err := w.loop.Run(ctx, w.fakeConversation); err != nil {
		w.t.Error(err)
	}
	events := w.Events()
	return events[len(events)-1].Payload.(*event.TurnEnd)
}

// start sends a message, and returns the channel on which its turn's end will arrive.
func (w *world) start(ctx context.Context) <-chan *event.TurnEnd {
	w.log(&event.User{Text: "Go"})
	end := make(chan *event.TurnEnd, 1)
	go func() { end <- w.run(ctx) }()
	return end
}

// logged returns the payloads of one type.
func logged[T event.Payload](w *world) []T {
	var found []T
	for _, ev := range w.Events() {
		if payload, ok := ev.Payload.(T); ok {
			found = append(found, payload)
		}
	}
	return found
}

func (w *world) lastRequest() Request { return w.backend.requests[len(w.backend.requests)-1] }

func lastMessage(request Request) prompt.Message { return request.Messages[len(request.Messages)-1] }

func promptText(request Request) string {
	var text strings.Builder
	for _, message := range request.Messages {
		text.WriteString(message.Text + "\n")
		for _, call := range message.Calls {
			text.Write(call.Args)
		}
	}
	return text.String()
}

func roles(request Request) string {
	var names []string
	for _, message := range request.Messages {
		names = append(names, string(message.Role))
	}
	return strings.Join(names, " ")
}

// countTokens is a stand-in tokenizer, a little denser than real ones are on code.
func countTokens(request Request) int {
	tools, _ := json.Marshal(request.Tools)
	return (len(tools)+len(promptText(request)))/3 + 4*len(request.Messages)
}

func isPrefix(earlier, later Request) bool {
	return len(earlier.Messages) <= len(later.Messages) && reflect.DeepEqual(earlier.Tools, later.Tools) &&
		reflect.DeepEqual(earlier.Messages, later.Messages[:len(earlier.Messages)])
}

func (w *world) wantGrowingPrompt() {
	w.t.Helper()
	for i, request := range w.backend.requests[1:] {
		if !isPrefix(w.backend.requests[i], request) {
			w.t.Errorf("request %d is not a prefix of the next:\n%s\n---\n%s", i, promptText(w.backend.requests[i]), promptText(request))
		}
	}
}

func wantEqual[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func wantText(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}
