package relay

import (
	"os"
	"path/filepath"
	"sync"
	"testing"

	"myai-relay/agentloop/event"
	"myai-relay/relay/client"
	"myai-relay/relay/protocol"
)

// crash starts another host on what this one has on disk now.
func (h *testHost) crash() {
	copied := h.t.TempDir()
	for _, name := range []string{"relay.db", "relay.db-wal"} {
		if err := os.WriteFile(filepath.Join(copied, name), must(os.ReadFile(filepath.Join(h.dir, name))), 0o600); err != nil {
			h.t.Fatal(err)
		}
	}
	h.stop()
	h.dir = copied
	h.start()
}

func (p *peer) goOn(call string) bool {
	return do(p, protocol.ReportApproval, protocol.ApprovalReport{Call: call}).Awaited
}

func TestACallThatAwaitedApprovalAtARestartNeverRan(t *testing.T) {
	for name, c := range map[string]struct {
		reason   protocol.ApprovalReason
		approved bool
		want     event.Status
	}{
		"waiting":           {protocol.AskCommand, false, event.StatusCancelled},
		"approved":          {protocol.AskCommand, true, event.StatusUnknown},
		"asking in mid-run": {protocol.AskHost, false, event.StatusUnknown},
	} {
		for how, restart := range map[string]func(*testHost){"killed": (*testHost).crash, "stopped": func(h *testHost) { h.stop(); h.start() }} {
			t.Run(name+", "+how, func(t *testing.T) {
				h := newHost(t, runsCommand)
				laptop := h.beginInWorkspace()
				call := next(laptop, protocol.RunCall).ID
				laptop.askApproval(call, c.reason)
				if c.approved && !laptop.goOn(call) {
					t.Fatal("the call was not awaited")
				}
				restart(h)
				laptop = laptop.again().watch()
				do(laptop, protocol.Offer, offer("first"))
				if result := logged[*event.ToolResult](laptop, 1); result.Status != c.want || laptop.goOn(call) {
					t.Errorf("got %+v", result)
				}
			})
		}
	}
}

func TestACallThatAwaitedApprovalInADeadClientGoesToTheNextAlone(t *testing.T) {
	h := newHost(t, runsCommand, says("done"))
	laptop := h.beginInWorkspace()
	call := next(laptop, protocol.RunCall).ID
	laptop.askApproval(call, protocol.AskCommand)
	laptop.Close()

	restarted := laptop.again().watch()
	do(restarted, protocol.Offer, offer("second"))
	if order := next(restarted, protocol.RunCall); order.ID != call || !order.Confirm {
		t.Errorf("got %+v", order)
	}
	returned := laptop.again()
	do(returned, protocol.Offer, offer("first"))
	if returned.goOn(call) || !restarted.goOn(call) {
		t.Error("exactly the new client must be let go on")
	}
}

func TestStoppingTwiceKeepsTheResult(t *testing.T) {
	h := newHost(t, runsCommand)
	laptop := h.beginInWorkspace()
	call := next(laptop, protocol.RunCall).ID
	do(laptop, protocol.Stop, protocol.StopParams{ID: chat})
	next(laptop, protocol.CancelCall)
	var stops sync.WaitGroup
	defer stops.Wait()
	for range 3 {
		stops.Go(func() { _, _ = client.Call(t.Context(), laptop.Client, protocol.Stop, protocol.StopParams{ID: chat}) })
		do(laptop, protocol.Ping, protocol.PingParams{NextMillis: 60_000})
	}
	laptop.succeed(call)
	if result := logged[*event.ToolResult](laptop, 1); result.Status != event.StatusOK {
		t.Errorf("got %+v", result)
	}
}
