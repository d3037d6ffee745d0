// Package notify tells the user's phone, through an ntfy topic, that the agent
// needs them. A notification is one of two fixed sentences: nothing of a
// conversation leaves the host this way.
package notify

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"myai-relay/relay/ntfy"
)

const (
	// grace spares the phone the requests that are answered at once at the desk.
	grace = 5 * time.Second
	// longTurn is the length from which a turn's end is worth a notification.
	longTurn = time.Minute
	// A notification that cannot be sent is tried this often, then dropped as stale.
	retryEvery  = 20 * time.Second
	maxAttempts = 6

	waitingText = "The agent is waiting for your answer."
	endedText   = "The agent's turn has ended."
)

var budget = ntfy.Budget{Burst: 20, PerDay: 60}

// Options are the inputs of [New].
type Options struct {
	// TopicURL is the topic to which the phone subscribes. If it is empty, nothing is ever sent.
	TopicURL string
	Log      *slog.Logger
	// Transport is nil for the default.
	Transport http.RoundTripper
}

// A Notifier sends notifications. Its methods never block, and are safe for concurrent use.
type Notifier struct {
	Options
	ntfy  *ntfy.Publisher
	ctx   context.Context
	close context.CancelFunc

	mu sync.Mutex
	// waiting holds, for each call that waits, what withdraws its notification.
	waiting map[string]context.CancelFunc
}

// New checks the options. It sends nothing.
func New(options Options) (*Notifier, error) {
	if options.TopicURL != "" {
		topic, ok := ntfy.ParseURL(options.TopicURL)
		if !ok || topic.Path == "" {
			return nil, errors.New("notify_url must be an ntfy topic's address such as https://ntfy.sh/a-long-random-name, with no password or query")
		}
		options.TopicURL = topic.String()
	}
	n := &Notifier{Options: options, ntfy: ntfy.NewPublisher(budget, options.Transport), waiting: map[string]context.CancelFunc{}}
	n.ctx, n.close = context.WithCancel(context.Background())
	return n, nil
}

// Waiting says that a call waits for an approval or an answer. It gives one
// notification, however often it is repeated before [Notifier.Settled].
func (n *Notifier) Waiting(call string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.waiting[call] == nil {
		ctx, withdraw := context.WithCancel(n.ctx)
		n.waiting[call] = withdraw
		go n.send(ctx, grace, waitingText)
	}
}

// Settled says that a call does not wait, whether or not it did.
func (n *Notifier) Settled(call string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if withdraw := n.waiting[call]; withdraw != nil {
		withdraw()
		delete(n.waiting, call)
	}
}

// TurnEnded says that a turn has ended, other than by the user's Stop.
func (n *Notifier) TurnEnded(length time.Duration) {
	if length >= longTurn {
		go n.send(n.ctx, 0, endedText)
	}
}

// Close drops the notifications that have not been sent.
func (n *Notifier) Close() { n.close() }

func (n *Notifier) send(ctx context.Context, delay time.Duration, text string) {
	if n.TopicURL == "" {
		return
	}
	for attempt := 1; ; attempt++ {
		select {
		case <-time.After(delay):
		case <-ctx.Done():
			return
		}
		err := n.ntfy.Publish(ctx, n.TopicURL, text, http.Header{"Title": {"My_AI Relay"}})
		if err == nil {
			return
		}
		if attempt == maxAttempts || errors.Is(err, ntfy.ErrQuota) {
			n.Log.Warn("A notification was not sent.", "cause", err)
			return
		}
		delay = retryEvery
	}
}
