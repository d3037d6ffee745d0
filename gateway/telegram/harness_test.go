package telegram

import (
	"context"
	"encoding/base64"
	"fmt"
	"log/slog"
	"net"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"myai-relay/agentloop"
	"myai-relay/agentloop/event"
	"myai-relay/e2ee"
	"myai-relay/gateway/telegram/bottest"
	"myai-relay/relay"
	"myai-relay/relay/client"
	"myai-relay/relay/protocol"
	"myai-relay/relay/store"
	"myai-relay/test/sampletools"
	"myai-relay/test/scripted"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const user = 7

var fastTime = timing{
	messageGap: 5 * time.Millisecond,
	draftGap:   40 * time.Millisecond, draftRefresh: 400 * time.Millisecond, typingRefresh: 80 * time.Millisecond,
	approvalPatience: time.Hour,
	firstRetry:       5 * time.Millisecond, lastRetry: 20 * time.Millisecond,
}

var says, calls = scripted.Says, scripted.Calls

// A rig is a real relay on a scripted model, the stand-in Bot API, and a gateway between them.
type rig struct {
	*testing.T
	*bottest.Server
	model   *scripted.Model
	store   *store.Store
	options Options
	timing  timing
	links   *cuttable
	// stop ends the gateway, and returns what Run did.
	stop func() error

	mu     sync.Mutex
	screen string
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newRig(t *testing.T) *rig {
	dir, key := t.TempDir(), e2ee.GenerateKey()
	r := &rig{T: t, Server: bottest.New(fastTime.messageGap / 2), model: scripted.New(), timing: fastTime}
	r.store = must(store.Open(filepath.Join(dir, "relay.db")))
	host := must(relay.New(relay.Options{
		Key: key, Store: r.store, StateDir: dir, GatewaysMayDecide: true,
		Loop: agentloop.New(r.model, agentloop.Options{}), Log: slog.New(slog.DiscardHandler),
	}))
	r.links = &cuttable{Listener: must(net.Listen("tcp", "127.0.0.1:0"))}
	go func() { _ = host.Serve(r.links, nil) }()
	telegram := httptest.NewServer(r.Server)
	t.Cleanup(func() {
		telegram.Close()
		host.Close()
		r.store.Close()
		if violations := r.State().Violations; len(violations) > 0 {
			t.Error("the Bot API's rules were broken:", violations)
		}
	})
	r.options = Options{
		Settings: Settings{Token: bottest.Token, AllowedUsers: []int64{user}, APIURL: telegram.URL, Approvals: true},
		StateDir: dir, Address: "http://" + r.links.Addr().String(), Host: key.Public, Say: r.say,
		Invite: func() (e2ee.Secret, error) { return r.invite(store.Restricted), nil },
	}
	return r
}

func (r *rig) invite(role store.Role) e2ee.Secret {
	return must(r.store.Invite("", role, time.Now().Add(time.Hour))).Secret
}

func (r *rig) say(format string, args ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.screen += fmt.Sprintf(format+"\n", args...)
}

func (r *rig) printed(text string) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return strings.Count(r.screen, text)
}

// start runs the gateway until it polls.
func (r *rig) start() *rig {
	ctx, cancel := context.WithCancel(context.Background())
	ended, starts := make(chan error, 1), r.printed("is on")
	go func() { ended <- run(ctx, r.options, r.timing) }()
	r.stop = sync.OnceValue(func() error {
		cancel()
		return <-ended
	})
	stop := r.stop
	r.Cleanup(func() { _ = stop() })
	r.until("the gateway to start", func() bool { return r.printed("is on") > starts })
	return r
}

func (r *rig) until(what string, holds func() bool) {
	r.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.Fatalf("waited in vain for %s; messages: %q", what, r.texts())
		}
	}
}

func message(from int, text string) map[string]any {
	return map[string]any{"message": map[string]any{
		"message_id": 1, "date": 1, "text": text, "from": map[string]any{"id": from}, "chat": map[string]any{"id": from, "type": "private"},
	}}
}

func (r *rig) write(text string) { r.Push(message(user, text)) }

func (r *rig) texts() (texts []string) {
	for _, sent := range r.State().Messages {
		texts = append(texts, sent.Text)
	}
	return texts
}

func (r *rig) sees(text string) bottest.Message {
	r.Helper()
	has := func(sent bottest.Message) bool { return strings.Contains(sent.Text, text) }
	r.until(text, func() bool { return slices.ContainsFunc(r.State().Messages, has) })
	messages := r.State().Messages
	return messages[slices.IndexFunc(messages, has)]
}

// untilReady asks for the status until no turn runs. A turn ends some time after its answer is out.
func (r *rig) untilReady() {
	r.Helper()
	r.until("the status to be ready", func() bool {
		before := len(r.texts())
		r.write("/status")
		r.until("the status", func() bool { return len(r.texts()) > before })
		return strings.Contains(r.texts()[before], "ready")
	})
}

func (r *rig) calls(method string) []bottest.Call {
	return slices.DeleteFunc(r.State().Calls, func(call bottest.Call) bool { return call.Method != method })
}

// shareWorkspace connects a workspace client that reports its first call as awaiting
// approval, and opens a session in it. It returns the decisions that the client gets.
func (r *rig) shareWorkspace(approval protocol.Approval) <-chan protocol.Decision {
	decisions, orders := make(chan protocol.Decision, 10), make(chan protocol.CallOrder, 10)
	secret, ctx := r.invite(store.Ordinary), r.Context()
	link := must(client.Dial(ctx, client.Options{
		Address: r.options.Address, Host: r.options.Host, Key: e2ee.GenerateKey(),
		Hello: protocol.HelloParams{Invitation: base64.RawURLEncoding.EncodeToString(secret[:])},
		OnPush: func(push protocol.Envelope) {
			if order, ok := client.Pushed(push, protocol.RunCall); ok {
				orders <- order
			} else if decision, ok := client.Pushed(push, protocol.Decided); ok {
				decisions <- decision
			}
		},
	}))
	r.Cleanup(link.Close)
	go func() {
		select {
		case order := <-orders:
			_, _ = client.Call(ctx, link, protocol.ReportApproval, protocol.ApprovalReport{Call: order.ID, Approval: &approval})
		case <-ctx.Done():
		}
	}()
	must(client.Call(ctx, link, protocol.Offer, protocol.OfferParams{
		Instance: "instance-1", SharedWith: []string{must(r.store.Devices())[0].ID},
		Workspace: sampletools.Offer(event.Workspace{ID: "workspace-1", Name: "shop", Folders: []string{"/shop"}}),
	}))
	r.write("/new shop")
	return decisions
}

func toRun(command string) protocol.Approval {
	return protocol.Approval{Tool: "run_command", Reason: protocol.AskCommand, Command: command}
}

// A cuttable listener can drop the connections that it has accepted.
type cuttable struct {
	net.Listener
	mu       sync.Mutex
	accepted []net.Conn
}

func (l *cuttable) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err == nil {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.accepted = append(l.accepted, conn)
	}
	return conn, err
}

func (l *cuttable) cut() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, conn := range l.accepted {
		conn.Close()
	}
	l.accepted = nil
}
