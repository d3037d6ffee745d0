package openai

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"myai-relay/agentloop"
	"myai-relay/agentloop/event"
	"myai-relay/agentloop/prompt"
)

const chatPath = "/v1/chat/completions"

// serve starts a server that wants a key and answers each path with its text. A leading number is the status.
func serve(t *testing.T, config Config, pages map[string]string) (*Backend, <-chan string) {
	sent := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		page, found := pages[r.URL.Path]
		if r.Method == http.MethodPost {
			body, _ := io.ReadAll(r.Body)
			sent <- string(body)
		}
		status := http.StatusOK
		switch _, err := fmt.Sscan(page, &status); {
		case r.Header.Get("Authorization") != "Bearer key":
			status = http.StatusUnauthorized
		case !found:
			status = http.StatusNotFound
		case err == nil:
			page = page[4:]
		}
		w.WriteHeader(status)
		fmt.Fprint(w, page)
	}))
	t.Cleanup(server.Close)
	config.URL = server.URL + config.URL
	if config.Key == "" {
		config.Key = "key"
	}
	b, err := New(config)
	if err != nil {
		t.Fatal(err)
	}
	return b, sent
}

func events(data ...string) string {
	return ": ping\n\ndata: " + strings.Join(data, "\n\ndata: ") + "\n\n"
}

func TestWindowOfEachServer(t *testing.T) {
	const list = `{"data":[{"id":"text-embedding"},{"id":"coder"}]}`
	llamaCpp := map[string]string{"/v1/models": list, "/props": `{"default_generation_settings":{"n_ctx":4096}}`}
	for name, test := range map[string]struct {
		config Config
		pages  map[string]string
		want   int
	}{
		"llama.cpp":           {Config{}, llamaCpp, 4096},
		"vLLM":                {Config{URL: "/v1/"}, map[string]string{"/v1/models": `{"data":[{"id":"coder","max_model_len":9000}]}`}, 9000},
		"LM Studio":           {Config{}, map[string]string{"/v1/models": list, "/api/v1/models": `{"models":[{"key":"coder","loaded_instances":[{"config":{"context_length":7000}}]}]}`}, 7000},
		"LM Studio, renamed":  {Config{}, map[string]string{"/v1/models": list, "/api/v1/models": `{"models":[{"key":"qwen","loaded_instances":[{"id":"coder","config":{"context_length":7000}}]}]}`}, 7000},
		"untold":              {Config{}, map[string]string{"/v1/models": list}, assumedWindow},
		"configured":          {Config{Window: 100000}, map[string]string{"/v1/models": list}, 100000},
		"beyond the server's": {Config{Window: 100000}, llamaCpp, 4096},
	} {
		b, _ := serve(t, test.config, test.pages)
		models, _ := b.Models(t.Context())
		info, window, err := b.Describe(t.Context(), "coder")
		if err != nil || window != test.want || !info.Tools || len(models) != 1 {
			t.Errorf("%s: got %+v of %d models, window %d, %v", name, info, len(models), window, err)
		}
	}
}

func TestWindowOfAModelThatLoadsOnDemand(t *testing.T) {
	const name, list = "org/coder:Q4+", `{"data":[{"id":"other"},{"id":"org/coder:Q4+"%s}]}`
	for server, states := range map[string][2]map[string]string{
		"llama.cpp's router": {
			{"/v1/models": fmt.Sprintf(list, `,"status":{"value":"unloaded"}`)},
			{
				"/v1/models": fmt.Sprintf(list, `,"status":{"value":"loaded"}`),
				"/props?autoload=false&model=org%2Fcoder%3AQ4%2B": `{"default_generation_settings":{"n_ctx":4096}}`,
			},
		},
		"LM Studio": {
			{"/v1/models": fmt.Sprintf(list, ""), "/api/v1/models": `{"models":[{"key":"org/coder:Q4+","loaded_instances":[]}]}`},
			{"/v1/models": fmt.Sprintf(list, ""), "/api/v1/models": `{"models":[{"key":"org/coder:Q4+","loaded_instances":[{"config":{"context_length":4096}}]}]}`},
		},
	} {
		var chats atomic.Int32
		standIn := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == chatPath {
				chats.Add(1)
				fmt.Fprint(w, events(`{"choices":[{"finish_reason":"length"}]}`, "[DONE]"))
				return
			}
			fmt.Fprint(w, states[min(chats.Load(), 1)][r.RequestURI])
		}))
		t.Cleanup(standIn.Close)
		b, _ := New(Config{URL: standIn.URL})
		if _, _, err := b.Describe(t.Context(), name); err != nil || chats.Load() != 0 {
			t.Errorf("%s: describing made %d requests, %v", server, chats.Load(), err)
		}
		err := errors.Join(b.Prepare(t.Context(), name), b.Prepare(t.Context(), name))
		if _, window, _ := b.Describe(t.Context(), name); err != nil || window != 4096 || chats.Load() != 1 {
			t.Errorf("%s: window %d after %d requests, %v", server, window, chats.Load(), err)
		}
	}
}

func TestChat(t *testing.T) {
	b, sent := serve(t, Config{}, map[string]string{chatPath: events(
		`{"choices":[{"delta":{"reasoning_content":"H"}}]}`, `{"choices":[{"delta":{"reasoning":"m"}}]}`, `{"choices":[{"delta":{"content":"Ok"}}]}`,
		`{"choices":[{"delta":{"tool_calls":[{"index":0,"function":{"name":"gl","arguments":"{\"a\""}},{"index":1,"function":{"name":"ls"}}]}}]}`,
		`{"choices":[{"delta":{"tool_calls":[{"index":0,"function":{"name":"ob","arguments":":1}"}}]},"finish_reason":"stop"}]}`,
		`{"choices":[],"usage":{"prompt_tokens":7,"completion_tokens":3}}`, "[DONE]")})
	call := event.Call{ID: "call_ABCDEFGHIJKL", Name: "ls", Args: []byte(`{}`)}
	streamed := map[event.StreamKind]string{}
	reply, err := b.Chat(t.Context(), agentloop.Request{Model: "coder", Messages: []prompt.Message{
		{Role: prompt.RoleUser, Text: "One"},
		{Role: prompt.RoleUser, Text: "Two", Images: [][]byte{[]byte("GIF89a")}},
		{Role: prompt.RoleAssistant, Thinking: "So", Calls: []event.Call{call}},
		{Role: prompt.RoleTool, Text: "a.go", Answers: call},
	}}, func(kind event.StreamKind, text string) { streamed[kind] += text })

	want := agentloop.Reply{Calls: []event.Call{{Name: "glob", Args: []byte(`{"a":1}`)}, {Name: "ls"}}, Usage: event.Usage{PromptTokens: 7, OutputTokens: 3}}
	if diff := cmp.Diff(want, reply); err != nil || diff != "" || streamed["thinking"] != "Hm" || streamed["text"] != "Ok" {
		t.Errorf("%v, streamed %v\n%s", err, streamed, diff)
	}
	body := <-sent
	for _, part := range []string{
		`"One\n\nTwo"`, "data:image/gif;base64,", `"id":"DEFGHIJKL"`, `"tool_call_id":"DEFGHIJKL"`, `"include_usage":true`,
		`"reasoning_content":"So"`, `"reasoning":"So"`,
	} {
		if !strings.Contains(body, part) {
			t.Errorf("%s is missing from %s", part, body)
		}
	}
}

func TestCallsOfServersThatNumberThemLoosely(t *testing.T) {
	for name, fragments := range map[string]string{
		"one index":     `{"index":0,"id":"a","function":{"name":"ls","arguments":"{}"}},{"index":0,"id":"b","function":{"name":"ls","arguments":"{}"}}`,
		"no index":      `{"function":{"name":"ls","arguments":"{"}},{"function":{"arguments":"}"}},{"function":{"name":"ls","arguments":"{}"}}`,
		"repeated name": `{"index":0,"id":"a","function":{"name":"ls","arguments":"{"}},{"index":0,"id":"a","function":{"name":"ls","arguments":"}"}},{"index":1,"function":{"name":"ls","arguments":"{}"}}`,
	} {
		b, _ := serve(t, Config{}, map[string]string{chatPath: events(`{"choices":[{"delta":{"tool_calls":[`+fragments+`]}}]}`, "[DONE]")})
		reply, err := b.Chat(t.Context(), agentloop.Request{Model: "coder"}, func(event.StreamKind, string) {})
		call := event.Call{Name: "ls", Args: []byte("{}")}
		if diff := cmp.Diff([]event.Call{call, call}, reply.Calls); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestArgumentsAsAnObject(t *testing.T) {
	b, _ := serve(t, Config{}, map[string]string{chatPath: events(
		`{"choices":[{"delta":{"tool_calls":[{"index":0,"function":{"name":"ls","arguments":null}}]}}]}`,
		`{"choices":[{"delta":{"tool_calls":[{"index":0,"function":{"arguments":{"path":"é"}}}]}}]}`, "[DONE]")})
	reply, err := b.Chat(t.Context(), agentloop.Request{Model: "coder"}, func(event.StreamKind, string) {})
	if diff := cmp.Diff([]event.Call{{Name: "ls", Args: []byte(`{"path":"é"}`)}}, reply.Calls); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestNoWindowIsAssumedOfALoadingModel(t *testing.T) {
	b, _ := serve(t, Config{}, map[string]string{"/v1/models": `{"data":[{"id":"coder"}]}`, "/props": `503 {"error":{"message":"Loading model"}}`})
	if _, window, err := b.Describe(t.Context(), "coder"); !errors.Is(err, agentloop.ErrLoading) {
		t.Errorf("got %d, %v", window, err)
	}
}

func TestHowAReplyEnds(t *testing.T) {
	const text = `{"choices":[{"delta":{"content":"Ok"}}]}`
	for name, test := range map[string]struct {
		page string
		cut  bool
		kind error
	}{
		"no reason":          {events(text, "[DONE]"), false, nil},
		"length":             {events(text, `{"choices":[{"finish_reason":"length"}]}`), true, nil},
		"breaks off":         {events(text), false, agentloop.ErrPassing},
		"mid-stream":         {events(text, `{"error":{"message":"crashed"}}`), false, agentloop.ErrPassing},
		"loading":            {`503 {"error":{"message":"Loading model"}}`, false, agentloop.ErrLoading},
		"busy":               {`503 {"error":{"message":"No slot"}}`, false, agentloop.ErrPassing},
		"tools turned off":   {`400 {"error":{"message":"requires --enable-auto-tool-choice"}}`, false, agentloop.ErrPassing},
		"llama.cpp overflow": {`500 {"error":{"type":"exceed_context_size_error","message":"no"}}`, false, agentloop.ErrOverflow},
		"vLLM overflow":      {`400 {"message":"This model's maximum context length is 9000"}`, false, agentloop.ErrOverflow},
		"aborted":            {events(text, `{"choices":[{"finish_reason":"abort"}]}`, "[DONE]"), false, agentloop.ErrPassing},
		"no stream":          {`{"choices":[{"message":{"content":"Ok"}}]}`, false, agentloop.ErrPassing},
		"empty":              {"", false, agentloop.ErrPassing},
		"only the end":       {events("[DONE]"), false, agentloop.ErrPassing},
		"error line":         {events(text) + `error: {"code":500,"message":"crashed"}` + "\n" + events("[DONE]"), false, agentloop.ErrPassing},
		"error event":        {events(text) + "event: error\n" + events(`{"message":"crashed"}`, "[DONE]"), false, agentloop.ErrPassing},
		"overflow line":      {`error: {"message":"no","type":"exceed_context_size_error"}`, false, agentloop.ErrOverflow},
	} {
		b, _ := serve(t, Config{}, map[string]string{chatPath: test.page})
		reply, err := b.Chat(t.Context(), agentloop.Request{Model: "coder", Window: 4096}, func(event.StreamKind, string) {})
		if !errors.Is(err, test.kind) || reply.OutOfTokens != test.cut {
			t.Errorf("%s: got %+v, %v", name, reply, err)
		}
	}
}

func TestWrongKey(t *testing.T) {
	b, _ := serve(t, Config{Key: "secret"}, nil)
	if _, err := b.Models(t.Context()); err == nil || !strings.Contains(err.Error(), "the key") || strings.Contains(err.Error(), "secret") {
		t.Errorf("got %v", err)
	}
}

func TestAServerThatListsNoModelsCanBeUsed(t *testing.T) {
	b, _ := serve(t, Config{}, nil)
	if info, window, err := b.Describe(t.Context(), "coder"); err != nil || !info.Tools || window != assumedWindow {
		t.Errorf("got %+v, %d, %v", info, window, err)
	}
}

func TestAnEmptyStreamNearTheWindowIsAnOverflow(t *testing.T) {
	b, _ := serve(t, Config{}, map[string]string{chatPath: ""})
	request := agentloop.Request{Window: 4096, Messages: []prompt.Message{{Role: prompt.RoleUser, Text: strings.Repeat("word ", 2500)}}}
	if _, err := b.Chat(t.Context(), request, nil); !errors.Is(err, agentloop.ErrOverflow) {
		t.Errorf("got %v", err)
	}
}

func TestEndlessCallsEndAtTheLimit(t *testing.T) {
	for _, function := range []string{`"index":0,"function":{"arguments":"` + strings.Repeat("x", 4096) + `"}`, `"function":{"name":"ls"}`} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			for err := error(nil); err == nil; {
				_, err = fmt.Fprint(w, events(`{"choices":[{"delta":{"tool_calls":[{`+function+`}]}}]}`))
			}
		}))
		t.Cleanup(server.Close)
		b, _ := New(Config{URL: server.URL})
		reply, err := b.Chat(t.Context(), agentloop.Request{}, func(event.StreamKind, string) {})
		if err != nil || !reply.OutOfTokens || len(reply.Calls[0].Args) > agentloop.MaxCallBytes+4096 {
			t.Errorf("got %d calls, %v", len(reply.Calls), err)
		}
	}
}

func TestSteering(t *testing.T) {
	cold := agentloop.Sampling{Temperature: new(0.0), Thinking: agentloop.ThinkingHigh}
	for _, test := range []struct {
		sampling agentloop.Sampling
		request  agentloop.Request
		want     []string
	}{
		{cold, agentloop.Request{}, []string{`"temperature":0`, `"reasoning_effort":"high"`, `"enable_thinking":true`}},
		{cold, agentloop.Request{NoThinking: true}, []string{`"reasoning_effort":"none"`, `"enable_thinking":false`}},
		{cold, agentloop.Request{NoThinking: true, Model: "openai/gpt-oss-20b"}, []string{`"reasoning_effort":"low",`, `"reasoning_effort":"low"}`}},
		{cold, agentloop.Request{Format: []byte(`{"type":"object"}`), Stop: []string{"END"}}, []string{`"schema":{"type":"object"}`, `"stop":["END"]`}},
		{cold, agentloop.Request{Prefill: "So"}, []string{`{"role":"assistant","content":"So"}]`, `"continue_final_message":true,"add_generation_prompt":false`}},
		{agentloop.Sampling{}, agentloop.Request{Model: "m"}, []string{`{"model":"m","stream":true,"stream_options":{"include_usage":true},"messages":null}`}},
	} {
		b, sent := serve(t, Config{Sampling: test.sampling}, map[string]string{chatPath: events(`{"choices":[]}`, "[DONE]")})
		_, err := b.Chat(t.Context(), test.request, nil)
		body := <-sent
		for _, part := range test.want {
			if err != nil || !strings.Contains(body, part) {
				t.Errorf("%s is missing from %s: %v", part, body, err)
			}
		}
	}
}
