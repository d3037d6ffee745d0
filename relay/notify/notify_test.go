package notify

import (
	"log/slog"
	"slices"
	"testing"
	"testing/synctest"
	"time"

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
		"no topic": {func(n *Notifier, _ *ntfytest.Server) {
			n.TopicURL = ""
			n.Waiting("call")
			n.TurnEnded(time.Hour)
		}, nil},
	} {
		synctest.Test(t, func(t *testing.T) {
			server := &ntfytest.Server{}
			n, err := New(Options{TopicURL: "https://ntfy.test/topic", Log: slog.New(slog.DiscardHandler), Transport: server})
			if err != nil {
				t.Fatal(err)
			}
			defer n.Close()
			c.act(n, server)
			time.Sleep(time.Hour)
			var sent []string
			for _, post := range server.Posts() {
				sent = append(sent, post.Text)
			}
			if !slices.Equal(sent, c.want) {
				t.Errorf("%s: sent %q", name, sent)
			}
		})
	}
}

func TestAddressWithoutATopicIsRefused(t *testing.T) {
	for _, url := range []string{"https://ntfy.test/", "my-topic"} {
		if _, err := New(Options{TopicURL: url}); err == nil {
			t.Errorf("%q was accepted", url)
		}
	}
}
