package ollama

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/ollama/ollama/api"

	"myai-relay/agentloop"
	"myai-relay/agentloop/event"
	"myai-relay/agentloop/internal/endpoint"
	"myai-relay/agentloop/problem"
	"myai-relay/agentloop/prompt"
	"myai-relay/test/ports"
)

// standIn is an Ollama with four models and a GPU.
type standIn struct {
	url string
	// gpuWindow is the largest window that stays on the GPU. Zero means that there is no GPU.
	gpuWindow int
	chat      http.HandlerFunc
	runner    string

	mu    sync.Mutex
	loads []int
}

var shown = map[string]string{
	"coder:latest": `{"capabilities":["completion","tools","vision"],"model_info":{"general.architecture":"qwen3","qwen3.context_length":200000,` +
		`"qwen3.block_count":32,"qwen3.embedding_length":4096,"qwen3.attention.head_count":32,"qwen3.attention.head_count_kv":8}}`,
	"oss:latest":     `{"capabilities":["completion","thinking"],"model_info":{"general.architecture":"gptoss"}}`,
	"thinker:latest": `{"capabilities":["completion","thinking"]}`,
	"levels:latest":  `{"capabilities":["completion","thinking"],"thinking":{"values":[false,"low","high"],"default":"high"}}`,
	"small:1b":       `{"capabilities":["completion"],"model_info":{"general.architecture":"llama","llama.context_length":4096}}`,
	"far:latest":     `{"capabilities":["completion","tools"],"remote_host":"https://ollama.com:443"}`,
	"embed:latest":   `{"capabilities":["embedding"]}`,
}

func newStandIn(t *testing.T) *standIn {
	s := &standIn{}
	mux := http.NewServeMux()
	mux.HandleFunc("/api/chat", func(w http.ResponseWriter, r *http.Request) { s.chat(w, r) })
	mux.HandleFunc("/api/tags", answer(200, `{"models":[{"name":"far:latest"},{"name":"embed:latest"},{"name":"coder:latest","size":9},{"name":"broken:latest"},{"name":"small:1b"}]}`))
	mux.HandleFunc("/api/embed", answer(200, `{"embeddings":[[1,0],[0,1]]}`))
	mux.HandleFunc("/api/show", func(w http.ResponseWriter, r *http.Request) {
		var request api.ShowRequest
		_ = json.NewDecoder(r.Body).Decode(&request)
		if body, ok := shown[fullName(request.Model)]; ok {
			answer(200, body)(w, r)
		} else {
			answer(404, `{"error":"model not found"}`)(w, r)
		}
	})
	mux.HandleFunc("/api/generate", func(_ http.ResponseWriter, r *http.Request) {
		var request struct{ Options api.Runner }
		_ = json.NewDecoder(r.Body).Decode(&request)
		s.mu.Lock()
		defer s.mu.Unlock()
		s.loads = append(s.loads, request.Options.NumCtx)
	})
	mux.HandleFunc("/api/ps", func(w http.ResponseWriter, _ *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		size := 1
		if len(s.loads) > 0 {
			size = s.loads[len(s.loads)-1]
		}
		fmt.Fprintf(w, `{"models":[{"name":"coder:latest","size":%d,"size_vram":%d,"runner":%q}]}`, size, min(size, s.gpuWindow), s.runner)
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

func answer(status int, lines ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		fmt.Fprintln(w, strings.Join(lines, "\n"))
	}
}

func backend(t *testing.T, config Config) *Backend {
	b, err := New(config)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func want[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func discard(event.StreamKind, string) {}

func TestAddress(t *testing.T) {
	t.Setenv("OLLAMA_HOST", "0.0.0.0:4000")
	for url, address := range map[string]string{
		"":                            "http://127.0.0.1:4000",
		"gpu.example":                 "http://gpu.example:11434",
		"[::1]:5000":                  "http://[::1]:5000",
		"https://me:pw@a.example/ai/": "https://a.example/ai",
	} {
		want(t, url, backend(t, Config{URL: url}).Server(), address)
	}
	if _, err := New(Config{URL: "ftp://me:secret@a.example"}); err == nil || strings.Contains(err.Error(), "secret") {
		t.Errorf("got %v", err)
	}
}

func TestModels(t *testing.T) {
	b := backend(t, Config{URL: newStandIn(t).url})
	models, err := b.Models(t.Context())
	want(t, "error", err, nil)
	want(t, "models", models, []event.ModelInfo{
		{Name: "far:latest", Tools: true, Cloud: true}, {Name: "coder:latest", Size: 9, Tools: true, Vision: true, Loaded: true}, {Name: "small:1b"},
	})
	loop := agentloop.New(b, agentloop.Options{})
	name, _ := loop.EmbeddingModel(t.Context())
	want(t, "embedding model", name, "embed:latest")
	vectors, _ := loop.Embed(t.Context(), name, []string{"a", "b"})
	want(t, "vectors", vectors, [][]float32{{1, 0}, {0, 1}})
	_, _, err = b.Describe(t.Context(), "absent")
	want(t, "missing model", fmt.Sprint(err), "The model absent is not installed: run `ollama pull absent` on the host, or choose another model.")
}

func TestWindow(t *testing.T) {
	for name, test := range map[string]struct {
		model                 string
		configured, gpuWindow int
		want                  int
		loads                 []int
	}{
		"no GPU":            {"coder", 0, 0, 32768, []int{32768}},
		"large GPU":         {"coder", 0, 1 << 20, 200000, []int{32768, 65536, 131072, 200000}},
		"middling GPU":      {"coder", 0, 70000, 65536, []int{32768, 65536, 131072}},
		"small GPU":         {"coder", 0, 20000, 16384, []int{32768, 16384}},
		"spills anyway":     {"coder", 0, 100, 8192, []int{32768, 16384, 8192}},
		"configured":        {"coder", 12000, 100, 12000, nil},
		"small model":       {"small:1b", 0, 1 << 20, 4096, nil},
		"beyond the model":  {"small:1b", 12000, 0, 4096, nil},
		"not on this host ": {"far", 0, 100, 32768, nil},
	} {
		server := newStandIn(t)
		server.gpuWindow = test.gpuWindow
		b := backend(t, Config{URL: server.url, Window: test.configured})
		for range 2 {
			want(t, name, b.Prepare(t.Context(), test.model), nil)
		}
		_, window, _ := b.Describe(t.Context(), test.model)
		want(t, name, window, test.want)
		want(t, name+": loads", server.loads, test.loads)
	}
}

func TestWindowOutlivesARestart(t *testing.T) {
	server := newStandIn(t)
	server.gpuWindow = 20000
	config := Config{URL: server.url, WindowFile: filepath.Join(t.TempDir(), "windows.json")}
	for range 2 {
		b := backend(t, config)
		want(t, "error", b.Prepare(t.Context(), "coder"), nil)
		_, window, _ := b.Describe(t.Context(), "coder:latest")
		want(t, "window", window, 16384)
	}
	want(t, "loads", len(server.loads), 2)
}

func TestChat(t *testing.T) {
	t.Setenv("OLLAMA_KEEP_ALIVE", "")
	server := newStandIn(t)
	sent := make(chan string, 1)
	server.chat = func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		sent <- string(body)
		answer(200, `{"message":{"thinking":"Hm"}}`, `{"message":{"content":"Ok"}}`,
			`{"message":{"tool_calls":[{"function":{"name":"glob","arguments":{"pattern":"*"}}}]},"done":true,"done_reason":"length","prompt_eval_count":7,"eval_count":3,"eval_duration":2000000}`)(w, r)
	}
	call := event.Call{ID: "call_1", Name: "ls", Args: []byte(`{"path":"."}`)}
	request := agentloop.Request{Model: "coder", Window: 8192, Tools: []event.ToolSpec{{Name: "ls", Parameters: []byte(`{"type":"object"}`)}}, Messages: []prompt.Message{
		{Role: prompt.RoleUser, Text: "Go", Images: [][]byte{[]byte("png")}},
		{Role: prompt.RoleAssistant, Calls: []event.Call{call}},
		{Role: prompt.RoleTool, Text: "a.go", Answers: call},
	}}
	streamed := map[event.StreamKind]string{}
	reply, err := backend(t, Config{URL: server.url}).Chat(t.Context(), request, func(kind event.StreamKind, text string) { streamed[kind] += text })
	want(t, "error", err, nil)
	want(t, "streamed", streamed, map[event.StreamKind]string{"thinking": "Hm", "text": "Ok"})
	want(t, "reply", reply, agentloop.Reply{
		Calls: []event.Call{{Name: "glob", Args: []byte(`{"pattern":"*"}`)}}, OutOfTokens: true,
		Usage: event.Usage{PromptTokens: 7, OutputTokens: 3, OutputMillis: 2},
	})
	body := <-sent
	for _, part := range []string{
		`"num_ctx":8192`, `"truncate":false`, `"shift":false`, `"keep_alive":"30m0s"`, `"images":["cG5n"]`,
		`"arguments":{"path":"."}`, `"tool_name":"ls","tool_call_id":"call_1"`, `"tools":[{"type":"function","function":{"name":"ls"`,
	} {
		want(t, part+" in "+body, strings.Contains(body, part), true)
	}
}

func TestChatFailures(t *testing.T) {
	for name, test := range map[string]struct {
		chat http.HandlerFunc
		kind error
		text string
	}{
		"no final chunk": {answer(200, `{"message":{"content":"Ha"}}`), agentloop.ErrPassing, "ended before its final chunk"},
		"mid-stream":     {answer(200, `{"message":{"content":"Ha"}}`, `{"error":"runner crashed"}`), agentloop.ErrPassing, "runner crashed"},
		"busy":           {answer(503, `{"error":"server busy"}`), agentloop.ErrPassing, "is busy"},
		"overflow":       {answer(400, `{"error":"the input length exceeds the context length"}`), agentloop.ErrOverflow, "window"},
		"no tools":       {answer(400, `{"error":"coder does not support tools"}`), agentloop.ErrPassing, "prompted format"},
		"removed":        {answer(404, `{"error":"model 'coder' not found"}`), agentloop.ErrNoModel, "ollama pull coder"},
		"no GPU memory":  {answer(500, `{"error":"llama-server process has terminated: failed to allocate Vulkan0 buffer"}`), nil, "smaller model"},
		"no memory":      {answer(500, `{"error":"model requires more system memory (9 GiB)"}`), nil, "smaller model"},
		"not Ollama":     {answer(404, "<html>\n</html>"), endpoint.ErrNoRoute, "check its address"},
	} {
		server := newStandIn(t)
		server.chat = test.chat
		b := backend(t, Config{URL: server.url})
		_, err := b.Chat(t.Context(), agentloop.Request{Model: "coder"}, discard)
		marked, _ := errors.AsType[agentloop.Error](err)
		if err == nil || problem.From(err).Message != err.Error() || marked.Kind != test.kind || !strings.Contains(err.Error(), test.text) || strings.Contains(err.Error(), "\n") { //nolint:errorlint // A nil kind must match too.
			t.Errorf("%s: got %v", name, err)
		}
		info, _, _ := b.Describe(t.Context(), "coder")
		want(t, name+": tool support", info.Tools, name != "no tools")
	}
}

func TestServerDown(t *testing.T) {
	down := "http://" + ports.Unused()
	_, err := backend(t, Config{URL: strings.Replace(down, "//", "//me:secret@", 1)}).Models(t.Context())
	want(t, "error", agentloop.Sentence(err), "Ollama is not reachable at "+down+": start it on the host with `ollama serve`, or give its address with --ollama.")
}

func TestStopCancelsTheRequest(t *testing.T) {
	server := newStandIn(t)
	ctx, stop := context.WithCancel(t.Context())
	cancelled := make(chan struct{})
	server.chat = func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		stop()
		<-r.Context().Done()
		close(cancelled)
	}
	_, err := backend(t, Config{URL: server.url}).Chat(ctx, agentloop.Request{Model: "coder"}, discard)
	want(t, "error", err, context.Canceled)
	<-cancelled
}

func TestWindowOfTheMLXRunnerFitsMemory(t *testing.T) {
	// A token of this model takes 128 KiB. Zero is the memory of another machine.
	for gibibytes, window := range map[uint64]int{0: 32768, 1: 8192, 4: 16384, 12: 65536, 64: 200000} {
		server := newStandIn(t)
		server.gpuWindow, server.runner = 1<<20, "mlx"
		file := filepath.Join(t.TempDir(), "windows.json")
		want(t, "error", os.WriteFile(file, []byte(`{"coder:latest":262144}`), 0o600), nil)
		b := backend(t, Config{URL: server.url, WindowFile: file, GraphicsMemory: func(context.Context, string) uint64 { return gibibytes << 30 }})
		want(t, "error", b.Prepare(t.Context(), "coder"), nil)
		_, got, _ := b.Describe(t.Context(), "coder")
		want(t, fmt.Sprint(gibibytes, " GiB"), got, window)
	}
}

func TestThinkingLevels(t *testing.T) {
	for given, value := range map[string]any{
		"oss off": "low", "oss high": "high", "thinker off": false, "thinker low": true, "thinker ": nil,
		"levels off": false, "levels low": "low", "levels medium": nil, "coder high": nil,
	} {
		name, level, _ := strings.Cut(given, " ")
		server := newStandIn(t)
		server.chat = func(w http.ResponseWriter, r *http.Request) {
			var request struct{ Think any }
			_ = json.NewDecoder(r.Body).Decode(&request)
			want(t, given, request.Think, value)
			answer(200, `{"done":true}`)(w, r)
		}
		_, err := backend(t, Config{URL: server.url, Sampling: agentloop.Sampling{Thinking: agentloop.ThinkingLevel(level)}}).Chat(t.Context(), agentloop.Request{Model: name}, discard)
		want(t, given, err, nil)
	}
}

func TestARejectedFormatIsLeftOut(t *testing.T) {
	server := newStandIn(t)
	sent := make(chan string, 16)
	server.chat = func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if sent <- string(body); strings.Contains(string(body), `"format":{"type":"object"}`) {
			answer(500, `{"error":"invalid JSON schema in format"}`)(w, r)
			return
		}
		answer(200, `{"done":true}`)(w, r)
	}
	b := backend(t, Config{URL: server.url, Sampling: agentloop.Sampling{Temperature: new(0.0)}})
	for range 2 {
		_, err := b.Chat(t.Context(), agentloop.Request{Model: "coder", Format: []byte(`{"type":"object"}`), Prefill: "So", Stop: []string{"END"}}, discard)
		want(t, "error", err, nil)
	}
	want(t, "requests", len(sent), 4) // The first try leaves out the prefill.
	body := <-sent
	for _, part := range []string{`{"role":"assistant","content":"So"}]`, `"stop":["END"]`, `"temperature":0`} {
		want(t, part+" in "+body, strings.Contains(body, part), true)
	}
}
