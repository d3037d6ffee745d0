package notify

import (
	"log/slog"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"myai-relay/e2ee"
	"myai-relay/relay/ntfy"
	"myai-relay/relay/ntfy/ntfytest"
)

func TestWhatIsSent(t *testing.T) {
	for name, c := range map[string]struct {
		act  func(*Notifier, *ntfytest.Server)
		want []string
	}{
		"an approval that is reported again after a reconnection": {func(n *Notifier, _ *ntfytest.Server) {
			n.Waiting("call")
			time.Sleep(time.Minute)
			n.Waiting("call")
		}, []string{waitingText}},
		"an approval that is answered at once": {func(n *Notifier, _ *ntfytest.Server) {
			n.Waiting("call")
			time.Sleep(time.Second)
			n.Settled("call")
		}, nil},
		"a short turn and a long one": {func(n *Notifier, _ *ntfytest.Server) {
			n.TurnEnded(10 * time.Second)
			n.TurnEnded(5 * time.Minute)
		}, []string{endedText}},
		"a short outage": {func(n *Notifier, server *ntfytest.Server) {
			server.Refuse(ntfytest.Unreachable)
			n.Waiting("call")
			time.Sleep(time.Minute)
			server.Refuse(0)
		}, []string{waitingText}},
		"no device has asked": {func(n *Notifier, _ *ntfytest.Server) {
			n.devices = func() ([]e2ee.PublicKey, error) { return nil, nil }
			n.Waiting("call")
			n.TurnEnded(time.Hour)
		}, nil},
	} {
		synctest.Test(t, func(t *testing.T) {
			server := &ntfytest.Server{}
			phone := e2ee.GenerateKey().Public
			n := New(ntfy.Options{
				Server: "https://ntfy.test", HostKey: e2ee.GenerateKey(), Log: slog.New(slog.DiscardHandler), Transport: server,
				Devices: func() ([]e2ee.PublicKey, error) { return []e2ee.PublicKey{phone}, nil },
			})
			defer n.Close()
			c.act(n, server)
			time.Sleep(time.Hour)
			var sent []string
			for _, post := range server.Posts() {
				if sent = append(sent, post.Text); post.URL != n.TopicURL(phone) {
					t.Errorf("%s: posted to %s", name, post.URL)
				}
			}
			if !slices.Equal(sent, c.want) {
				t.Errorf("%s: sent %q", name, sent)
			}
		})
	}
}
