package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

	"myai-relay/relay/protocol"
	"myai-relay/test/ports"
)

// ollamaWith starts a stand-in Ollama with at most one model. A pull installs one that calls tools.
func ollamaWith(t *testing.T, name, capabilities string) (url string, installed func() string) {
	var mu sync.Mutex
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct{ Model string }
		_ = json.NewDecoder(r.Body).Decode(&request)
		mu.Lock()
		defer mu.Unlock()
		switch {
		case r.URL.Path == "/api/pull":
			name, capabilities = request.Model, `"tools"`
			fmt.Fprintln(w, `{"total":10,"completed":10}`)
		case r.URL.Path == "/api/show" && request.Model == name:
			fmt.Fprintf(w, `{"capabilities":[%s]}`, capabilities)
		case r.URL.Path == "/api/show":
			http.Error(w, `{"error":"model not found"}`, http.StatusNotFound)
		case name == "":
			fmt.Fprint(w, `{"models":[]}`)
		default:
			fmt.Fprintf(w, `{"models":[{"name":%q,"size":100,"size_vram":60}]}`, name)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL, func() string {
		mu.Lock()
		defer mu.Unlock()
		return name
	}
}

func TestDoctor(t *testing.T) {
	good, _ := ollamaWith(t, "coder", `"tools"`)
	plain, _ := ollamaWith(t, "plain", `"completion"`)
	empty, _ := ollamaWith(t, "", "")
	down := "http://" + ports.Unused()
	for name, test := range map[string]struct {
		config string
		fails  bool
		want   []string
	}{
		"good":          {fmt.Sprintf("ollama = %q", good), false, []string{"coder can call tools", "32768 tokens.", "Only 60%", "no host is running"}},
		"small window":  {fmt.Sprintf("ollama = %q\nwindow = 4096", good), false, []string{"4096 tokens, so"}},
		"no tools":      {fmt.Sprintf("ollama = %q", plain), false, []string{"no tool support", "ollama pull qwen"}},
		"no model":      {fmt.Sprintf("ollama = %q", empty), true, []string{"FAIL  model", "ollama pull qwen"}},
		"missing model": {fmt.Sprintf("ollama = %q\nmodel = 'other'", good), true, []string{"ollama pull other"}},
		"server down":   {fmt.Sprintf("ollama = %q", down), true, []string{"ollama serve", "sleep"}},
		"bad tunnel":    {fmt.Sprintf("ollama = %q\ntunnel.serveo.host_key = 'x'", good), true, []string{"FAIL  tunnels", "host_key"}},
		"bad settings":  {"colour = 1", true, []string{"Line 1"}},
	} {
		state := stateDir(t.TempDir())
		if err := os.WriteFile(state.path(configFile), []byte(test.config), 0o600); err != nil {
			t.Fatal(err)
		}
		var report strings.Builder
		cmd := doctorCommand(&state)
		cmd.SetOut(&report)
		cmd.SilenceUsage, cmd.SilenceErrors = true, true
		cmd.SetArgs([]string{})
		if err := cmd.ExecuteContext(t.Context()); (err != nil) != test.fails {
			t.Errorf("%s: got %v", name, err)
		}
		for _, want := range test.want {
			if !strings.Contains(report.String(), want) {
				t.Errorf("%s: %q is missing from\n%s", name, want, &report)
			}
		}
	}
}

func TestDoctorNeedsOnlyOneTunnel(t *testing.T) {
	for first, want := range map[string]verdict{"up": caution, "starting": caution, "stopped": broken} {
		findings := checkTunnels(protocol.HostStatus{Tunnels: []protocol.TunnelStatus{{State: first}, {State: "down"}}})
		if got := findings[len(findings)-1].verdict; got != want {
			t.Errorf("with one %s and one down: got %s", first, got)
		}
	}
}

func TestDoctorReadsSleepSettings(t *testing.T) {
	const pmset = "Battery Power:\n sleep                1\nAC Power:\n displaysleep         10\n sleep                %d\n disksleep            10"
	const powercfg = "Maximum : 0xffffffff\r\nIncrément : 0x00000001\r\nUnités : secondes\r\n  Courant alternatif : 0x%08x\r\n  Courant continu : 0x00000384"
	for _, test := range []struct{ system, program, output, want string }{
		{"darwin", "pmset", fmt.Sprintf(pmset, 0), "stays awake"},
		{"darwin", "pmset", fmt.Sprintf(pmset, 10), "pmset -c sleep 0"},
		{"windows", "powercfg", fmt.Sprintf(powercfg, 0), "stays awake"},
		{"windows", "powercfg", fmt.Sprintf(powercfg, 1800), "machine sleeps when idle, and"},
		{"linux", "systemctl", "masked", "stays awake"},
		{"linux", "gsettings", "'suspend'", "machine sleeps when idle, and"},
		{"linux", "systemctl", "static", "could not be read"},
	} {
		got := checkSleep(test.system, func(program string, _ ...string) string { return map[string]string{test.program: test.output}[program] })
		if !strings.Contains(got.text, test.want) {
			t.Errorf("%+v: got %s", test, got.text)
		}
	}
}

func TestFirstRunPullsOnlyWithConsent(t *testing.T) {
	suggested, _ := suggestion(t.Context(), "http://127.0.0.1")
	for name, test := range map[string]struct {
		has, capabilities, configured string
		answers                       io.Reader
		want                          string
	}{
		"agreed":             {"", "", "", strings.NewReader("\n"), suggested},
		"declined":           {"", "", "", strings.NewReader("n\n"), ""},
		"input closed":       {"", "", "", strings.NewReader(""), ""},
		"no terminal":        {"", "", "", nil, ""},
		"only a plain model": {"plain", `"completion"`, "", strings.NewReader("y\n"), suggested},
		"plain by choice":    {"plain", `"completion"`, "plain", strings.NewReader("y\n"), "plain"},
		"suitable model":     {"coder", `"tools"`, "", strings.NewReader("y\n"), "coder"},
		"named but missing":  {"coder", `"tools"`, "other", strings.NewReader("y\n"), "other"},
	} {
		url, installed := ollamaWith(t, test.has, test.capabilities)
		settings := config{Ollama: url, Model: test.configured}
		backend, err := newBackend(stateDir(t.TempDir()), settings)
		if err == nil {
			err = modelSetup{backend, newLoop(backend, settings), newScreen(), test.answers}.run(t.Context(), settings.Model)
		}
		if err != nil || installed() != test.want {
			t.Errorf("%s: got %q, %v", name, installed(), err)
		}
	}
}
