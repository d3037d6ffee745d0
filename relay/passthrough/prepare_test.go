package passthrough

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/ollama/ollama/api"
	"pgregory.net/rapid"

	"myai-relay/agentloop"
	"myai-relay/agentloop/problem"
	"myai-relay/relay/protocol"
	_ "myai-relay/test/seeded"
)

// servings is a server whose model "ours" the host has loaded.
type servings map[string]agentloop.Serving

func (s servings) Inspect(_ context.Context, model string) (agentloop.Serving, error) {
	return s[model], nil
}

var server = servings{
	"ours":   {Window: 8192, KeepAlive: json.RawMessage(`"30m"`)},
	"other":  {Displaces: true},
	"remote": {Cloud: true},
}

func post(path, body string, turnRunning bool) (Request, error) {
	return Prepare(context.Background(), server, protocol.HTTPRequest{Method: "POST", Path: path}, []byte(body), turnRunning)
}

func withPart(part string) string {
	return `{"model":"ours","messages":[{"role":"user","content":[` + part + `]}]}`
}

func TestRefusals(t *testing.T) {
	const address = `"http://pictures.invalid/a.png"`
	for code, bodies := range map[problem.Code][]string{
		"body_invalid": {
			``, `[]`, `{"model":"ours"`, `{"model":"ours",}`, `{"model":"ours"} {"model":"remote"}`, `{"model":["remote"]}`,
			`{"model":"ours","model":"remote"}`, `{"model":"remote","MODEL":"ours"}`, `{"model":"ours","mod\u0065l":"remote"}`,
			`{"messages":[],"meſſageſ":[]}`, `{"model":"ours","options":{"num_ctx":1,"num_ctx":2}}`, `{"model":"ours","options":[]}`,
			`{"messages":` + strings.Repeat("[", 20000) + `}`,
		},
		"cloud_model_refused": {`{"model":"remote"}`, `{"Model":"remote"}`, `{"model":"ours","name":"remote"}`},
		"address_refused": {
			withPart(`{"image_url":{"url":` + address + `}}`),
			withPart(`{"image_url":{"url":"file:///a.png"}}`),
			withPart(`{"image_url":{"url":"a.png"}}`),
			withPart(`{"Image_URL":{"URL":` + address + `}}`),
			withPart(`{"image_url":{"url":"data:,","url":` + address + `,"url":"data:,"}}`),
			withPart(`{"input_audio":{"data":` + address + `}}`),
			withPart(`{"input_video":{"url":` + address + `}}`),
			withPart(`{"type":"tool_result","content":[{"source":{"type":"url","url":` + address + `}}]}`),
			`{"input":[{"content":[{"type":"input_image","image_url":` + address + `}]}]}`,
			`{"input":[{"output":[{"type":"input_file","file_url":` + address + `}]}]}`,
		},
		"server_tool_refused": {
			`{"tools":[{"type":"function"},{"TYPE":"web_search_20250305"}]}`, `{"tools":[{"type":"mcp"}]}`, `{"mcp_servers":[{}]}`,
		},
		"unload_refused": {`{"model":"ours","keep_alive":0}`, `{"model":"ours","messages":[],"Keep_Alive":"0s"}`},
	} {
		for _, body := range bodies {
			if _, err := post("/api/chat", body, false); !problem.Is(err, code) {
				t.Errorf("%.120s: got %v, want %s", body, err, code)
			}
		}
	}
}

func TestBodiesThatPassUnchanged(t *testing.T) {
	for _, body := range []string{
		withPart(`{"type":"text","text":"see http://example.invalid <é>\u0000"}`),
		withPart(`{"image_url":{"url":"data:image/png;base64,aGk=","detail":"low"}},{"input_audio":{"data":"aGk="}}`),
		withPart(`{"type":"tool_use","input":{"image_url":"http://example.invalid","source":{"url":"a"}}}`),
		withPart(`{"type":"document","source":{"type":"text","data":"note: text"}}`),
		`{"model":"ours","seed":12345678901234567890,"messages":[1e999],"tools":[{"name":"web_search","input_schema":{"type":"object","properties":{"z":{},"-c":{},"-C":{},"image_url":{"type":"string"}}}}]}`,
	} {
		if request, err := post("/v1/messages", body, true); err != nil || string(request.Body) != body {
			t.Errorf("%s became %s, %v", body, request.Body, err)
		}
	}
}

func TestAByteOrderMarkIsDropped(t *testing.T) {
	if request, err := post("/v1/messages", "\uFEFF{}\r\n", false); err != nil || string(request.Body) != "{}" {
		t.Errorf("got %q, %v", request.Body, err)
	}
}

func TestLoading(t *testing.T) {
	const pinned = `"keep_alive":"30m","options":{"num_ctx":8192},"shift":false`
	for _, c := range []struct {
		path, asked, want     string
		turnRunning, disturbs bool
	}{
		{path: "/api/chat", asked: `"model":"ours"`, want: `"model":"ours",` + pinned},
		{path: "/api/chat", asked: `"model":"ours","options":{"num_ctx":4096}`, want: `"model":"ours",` + pinned, turnRunning: true},
		{path: "/api/chat", asked: `"model":"ours","options":{"num_ctx":1e5}`, want: `"model":"ours",` + pinned + `,"truncate":false`, turnRunning: true},
		{path: "/api/chat", asked: `"model":"ours","options":{"num_ctx":4096}`, want: `"model":"ours","options":{"num_ctx":4096},"keep_alive":"30m"`, disturbs: true},
		{path: "/api/generate", asked: `"model":"other","prompt":"a","keep_alive":0`, want: `"model":"other","prompt":"a"`, disturbs: true},
		{path: "/v1/chat/completions", asked: `"model":"ours","keep_alive":-1`, want: `"model":"ours"`, disturbs: true},
	} {
		request, err := post(c.path, "{"+c.asked+"}", c.turnRunning)
		if err != nil || string(request.Body) != "{"+c.want+"}" || request.Disturbs != c.disturbs {
			t.Errorf("%s %s: got %s, disturbs %v, %v", c.path, c.asked, request.Body, request.Disturbs, err)
		}
	}
}

// However its keys are spelt or repeated, a request that passes during a turn is read by Ollama's own types as harmless.
func TestOllamaReadsWhatWasChecked(t *testing.T) {
	values := map[string][]string{
		"model":      {`"ours"`, `"ours"`, `"remote"`, `null`},
		"keep_alive": {`-1`, `0`, `"1h"`},
		"shift":      {`true`, `null`},
		"options":    {`{"num_ctx":1}`, `{"num_gpu":1,"NUM_CTX":2}`, `{"num_\u0063tx":3}`, `null`},
	}
	spell := rapid.SampledFrom([]func(string) string{strings.ToLower, strings.ToUpper, strings.NewReplacer("k", "\u212a", "s", "ſ", "o", `\u006f`).Replace})
	member := rapid.Custom(func(t *rapid.T) string {
		key := rapid.SampledFrom([]string{"model", "keep_alive", "shift", "options"}).Draw(t, "key")
		return fmt.Sprintf(`"%s":%s`, spell.Draw(t, "spelling")(key), rapid.SampledFrom(values[key]).Draw(t, "value"))
	})
	rapid.Check(t, func(t *rapid.T) {
		request, err := post("/api/chat", `{"messages":[{}],`+strings.Join(rapid.SliceOfN(member, 1, 4).Draw(t, "members"), ",")+"}", true)
		if err != nil {
			return
		}
		var read api.ChatRequest
		if err := json.Unmarshal(request.Body, &read); err != nil || read.Model != request.Model || read.Model == "remote" {
			t.Fatalf("%s names %q, %v", request.Body, read.Model, err)
		}
		isPinned := len(read.Options) == 1 && read.Options["num_ctx"] == 8192.0 && read.Shift != nil && !*read.Shift
		if read.Model == "ours" && !isPinned || read.KeepAlive != nil && read.KeepAlive.Minutes() != 30 {
			t.Fatalf("%s would change how the model is loaded", request.Body)
		}
	})
}
