package tunnels

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"
)

// patientWait is long enough for a loaded machine.
const patientWait = 30 * time.Second

func TestMain(m *testing.M) {
	switch {
	case len(os.Args) > 1 && os.Args[1] == "tunnel":
		standInCloudflared()
	case len(os.Args) > 1 && os.Args[1] == "host":
		standInHost()
	default:
		goleak.VerifyTestMain(m)
	}
}

// A host is a Manager in front of two servers, which answer "page" and "socket".
type host struct {
	*Manager
	t        *testing.T
	stateDir string
	stop     func()

	mu      sync.Mutex
	history []Status
}

// start runs the tunnels of options at a quick pace.
func start(t *testing.T, options Options) *host {
	t.Helper()
	if options.StateDir == "" {
		options.StateDir = t.TempDir()
	}
	h := &host{t: t, stateDir: options.StateDir}
	options.PageTarget, options.SocketTarget = answering(t, "page"), answering(t, "socket")
	if options.Probe == nil {
		options.Probe = probe
	}
	options.OnChange = func([]Status) {}
	var err error
	if h.Manager, err = New(options); err != nil {
		t.Fatal(err)
	}
	for i, tunnel := range h.tunnels {
		h.record(i)
		tunnel.pace = pace{
			announceWithin: patientWait, probeTimeout: patientWait,
			probeEvery: 20 * time.Millisecond, reprobeAfter: 10 * time.Millisecond, patience: 50 * time.Millisecond,
			minBackoff: 20 * time.Millisecond, maxBackoff: 100 * time.Millisecond,
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { h.Run(ctx) })
	h.stop = func() {
		cancel()
		running.Wait()
	}
	t.Cleanup(h.stop)
	return h
}

// record keeps each change of a tunnel's status. OnChange would skip one that is soon outdated.
func (h *host) record(i int) {
	publish := h.tunnels[i].publish
	h.tunnels[i].publish = func(status Status) {
		before := h.Statuses()[i]
		publish(status)
		after := h.Statuses()[i]
		if before.Latency = after.Latency; before != after {
			h.mu.Lock()
			defer h.mu.Unlock()
			h.history = append(h.history, after)
		}
	}
}

// await returns the first status that the tunnel had in that state since the last one awaited.
func (h *host) await(name string, state State) Status {
	h.t.Helper()
	var found Status
	eventually(h.t, func() error {
		h.mu.Lock()
		defer h.mu.Unlock()
		for i, status := range h.history {
			if status.Name == name && status.State == state {
				found, h.history = status, h.history[i+1:]
				return nil
			}
		}
		return fmt.Errorf("%s is not %s: %+v", name, state, h.Statuses())
	})
	return found
}

func eventually(t *testing.T, condition func() error) {
	t.Helper()
	deadline := time.Now().Add(patientWait)
	for err := condition(); err != nil; err = condition() {
		if time.Now().After(deadline) {
			t.Fatal(err)
		}
		time.Sleep(5 * time.Millisecond)
	}
}

// answering returns the address of a server that answers with its name and then the request's body.
func answering(t *testing.T, name string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, _ = w.Write(append([]byte(name), body...))
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func probe(ctx context.Context, url string) error {
	_, err := post(ctx, url, "")
	return err
}

func post(ctx context.Context, url, body string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("status %d", response.StatusCode)
	}
	return string(answer), err
}

func wantTarget(t *testing.T, url, name string) {
	t.Helper()
	if answer, err := post(t.Context(), url, ""); answer != name {
		t.Fatalf("%s leads to %q (%v), want %q", url, answer, err, name)
	}
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q does not say %q", text, part)
		}
	}
}

func listen() net.Listener {
	return must(net.Listen("tcp", "127.0.0.1:0"))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func writeFile(t *testing.T, path, content string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
		t.Fatal(err)
	}
	return path
}
