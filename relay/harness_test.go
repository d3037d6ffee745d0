package relay

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"myai-relay/agentloop"
	"myai-relay/agentloop/event"
	"myai-relay/agentloop/problem"
	"myai-relay/e2ee"
	"myai-relay/relay/client"
	"myai-relay/relay/protocol"
	"myai-relay/relay/store"
	"myai-relay/test/sampletools"
	"myai-relay/test/scripted"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	chat     = "conversation-1"
	patience = time.Minute
)

var says, calls = scripted.Says, scripted.Calls

// streams writes what it is handed, until the channel closes.
func streams(pieces <-chan string) scripted.Step {
	return func(ctx context.Context, emit func(event.StreamKind, string)) []event.Call {
		for {
			select {
			case <-ctx.Done():
				return nil
			case piece, open := <-pieces:
				if !open {
					return nil
				}
				emit(event.StreamText, piece)
			}
		}
	}
}

var runsCommand = calls("run_command", `{"command":"make"}`)

// A testHost is a real server, store and loop on a scripted model.
type testHost struct {
	*Server
	t        *testing.T
	model    *scripted.Model
	key      e2ee.Key
	adminKey e2ee.Key
	dir      string
	address  string
	stop     func()
}

func newHost(t *testing.T, steps ...scripted.Step) *testHost {
	h := &testHost{t: t, model: scripted.New(steps...), key: e2ee.GenerateKey(), adminKey: e2ee.GenerateKey(), dir: t.TempDir()}
	h.start()
	return h
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (h *testHost) start() {
	database := must(store.Open(filepath.Join(h.dir, "relay.db")))
	server := must(New(Options{
		Key: h.key, AdminKey: h.adminKey.Public, Store: database, StateDir: h.dir,
		Loop: agentloop.New(h.model, agentloop.Options{}), Log: slog.New(slog.DiscardHandler),
	}))
	server.mu.Lock()
	server.cancelTimeout, server.contextTimeout = patience, patience // A test that waits for one of them shortens it.
	server.mu.Unlock()
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	h.Server, h.address = server, "http://"+listener.Addr().String()
	server.SetReach(Reach{Routes: []protocol.Route{{URL: h.address, Kind: protocol.RouteDirect}}, Page: h.address, Loopback: h.address})
	go func() { _ = server.Serve(listener, http.NotFoundHandler()) }()
	h.stop = sync.OnceFunc(func() {
		server.Close()
		database.Close()
	})
	h.t.Cleanup(h.stop)
}

// shorten makes one of the server's timeouts pass at once.
func (h *testHost) shorten(timeout *time.Duration) {
	h.mu.Lock()
	defer h.mu.Unlock()
	*timeout = time.Millisecond
}

// A peer is one connection, which remembers all that it was told.
type peer struct {
	*client.Client
	host *testHost
	key  e2ee.Key

	mu     sync.Mutex
	pushes []protocol.Envelope
	events []event.Event
	live   protocol.Live
	text   map[int]string
}

func (h *testHost) dial(key e2ee.Key, secret []byte) (*peer, error) {
	p := &peer{host: h, key: key, text: map[int]string{}}
	var err error
	p.Client, err = client.Dial(h.t.Context(), client.Options{
		Address: h.address, Host: h.key.Public, Key: key,
		Hello:  protocol.HelloParams{Name: "tester", Invitation: base64.RawURLEncoding.EncodeToString(secret)},
		OnPush: p.hear,
		OnDelta: func(stream int, text string) {
			p.mu.Lock()
			defer p.mu.Unlock()
			p.text[stream] += text
		},
	})
	if err == nil {
		h.t.Cleanup(p.Close)
	}
	return p, err
}

func (h *testHost) pair(role store.Role) *peer {
	invitation := must(h.store.Invite("", role, time.Now().Add(time.Hour)))
	return must(h.dial(e2ee.GenerateKey(), invitation.Secret[:]))
}

func (h *testHost) admin() *peer { return must(h.dial(h.adminKey, nil)) }

// again opens a new connection of the same device.
func (p *peer) again() *peer { return must(p.host.dial(p.key, nil)) }

func (p *peer) id() string { return p.Welcome.Device.ID }

func (p *peer) hear(envelope protocol.Envelope) {
	p.mu.Lock()
	defer p.mu.Unlock()
	update, ok := client.Pushed(envelope, protocol.Updated)
	if !ok {
		p.pushes = append(p.pushes, envelope)
		return
	}
	for _, encoded := range update.Events {
		var ev event.Event
		if err := json.Unmarshal(encoded, &ev); err != nil {
			panic(err)
		}
		p.events = append(p.events, ev)
	}
	if update.Live != nil {
		p.live = *update.Live
		for _, stream := range p.live.Streams {
			p.text[stream.ID] += stream.Text
		}
	}
}

// do makes a request that must succeed.
func do[P, R any](p *peer, method protocol.Method[P, R], params P, body ...byte) R {
	p.host.t.Helper()
	result, err := client.Call(p.host.t.Context(), p.Client, method, params, body...)
	if err != nil {
		p.host.t.Fatalf("%s: %v", method, err)
	}
	return result
}

// refused makes a request that must fail with code.
func refused[P, R any](p *peer, code problem.Code, method protocol.Method[P, R], params P, body ...byte) {
	p.host.t.Helper()
	_, err := client.Call(p.host.t.Context(), p.Client, method, params, body...)
	if failure, ok := errors.AsType[*problem.Problem](err); !ok || failure.Code != code {
		p.host.t.Fatalf("%s: got %v, want %s", method, err, code)
	}
}

// until waits for a condition on what the peer was told.
func (p *peer) until(what string, holds func() bool) {
	p.host.t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(2 * time.Millisecond) {
		p.mu.Lock()
		done := holds()
		p.mu.Unlock()
		if done {
			return
		}
		if time.Now().After(deadline) {
			p.host.t.Fatalf("never happened: %s", what)
		}
	}
}

// next waits for a push, and consumes it.
func next[P any](p *peer, push protocol.Push[P]) (data P) {
	p.host.t.Helper()
	p.until(string(push), func() bool {
		index := slices.IndexFunc(p.pushes, func(e protocol.Envelope) bool { return e.Push == string(push) })
		if index >= 0 {
			data, _ = client.Pushed(p.pushes[index], push)
			p.pushes = slices.Delete(p.pushes, index, index+1)
		}
		return index >= 0
	})
	return data
}

// never checks that no such push has come by the time that the host answers a ping.
func never[P any](p *peer, push protocol.Push[P]) {
	p.host.t.Helper()
	do(p, protocol.Ping, protocol.PingParams{NextMillis: 60_000})
	p.mu.Lock()
	defer p.mu.Unlock()
	if slices.ContainsFunc(p.pushes, func(e protocol.Envelope) bool { return e.Push == string(push) }) {
		p.host.t.Errorf("got a %s push", push)
	}
}

// logged waits for the nth event of a kind, counted from 1.
func logged[T event.Payload](p *peer, n int) (found T) {
	p.host.t.Helper()
	p.until(found.EventType(), func() bool {
		all := payloads[T](p.events)
		if len(all) >= n {
			found = all[n-1]
		}
		return len(all) >= n
	})
	return found
}

func payloads[T event.Payload](events []event.Event) (all []T) {
	for _, ev := range events {
		if payload, ok := ev.Payload.(T); ok {
			all = append(all, payload)
		}
	}
	return all
}

func (p *peer) watch() *peer {
	do(p, protocol.Subscribe, protocol.SubscribeParams{Conversation: chat})
	return p
}

func (p *peer) lastSeq() int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.events[len(p.events)-1].Seq
}

func (p *peer) untilPhase(phase event.Phase) {
	p.host.t.Helper()
	p.until(string(phase), func() bool { return p.live.Phase == phase })
}

func (p *peer) untilStreamed(text string) {
	p.host.t.Helper()
	p.until("streamed "+text, func() bool { return len(p.live.Streams) == 1 && p.text[p.live.Streams[0].ID] == text })
}

func message(id string) protocol.SendParams {
	return protocol.SendParams{Conversation: chat, ID: id, Text: "message " + id, Start: &protocol.NewConversation{}}
}

func offer(instance string) protocol.OfferParams {
	return protocol.OfferParams{Instance: instance, Workspace: event.Workspace{
		ID: "project", Name: "project", Folders: []string{"/project"}, Tools: []string{"read_file", "run_command", "ask_user"},
		ToolSpecs: sampletools.Offer(event.Workspace{}).ToolSpecs,
	}}
}

// beginInWorkspace pairs a laptop, and starts the conversation in its workspace.
func (h *testHost) beginInWorkspace() *peer {
	laptop := h.pair(store.Ordinary).watch()
	do(laptop, protocol.Offer, offer("first"))
	first := message("1")
	first.Start.Instance = protocol.OwnInstance
	do(laptop, protocol.Send, first)
	return laptop
}

func (p *peer) handOverTo(device *peer) {
	params := offer("first")
	params.HandOvers = []protocol.HandOver{{Conversation: chat, Device: device.id()}}
	do(p, protocol.Offer, params)
}

func (p *peer) succeed(call string) {
	do(p, protocol.ReportResult, event.ToolResult{Call: call, Outcome: event.Outcome{Status: event.StatusOK, Output: "fine"}})
}

func (p *peer) askApproval(call string, reason protocol.ApprovalReason) {
	do(p, protocol.ReportApproval, protocol.ApprovalReport{Call: call, Approval: &protocol.Approval{Tool: "run_command", Reason: reason, Command: "make"}})
}
