// Package notify tells the user, through an ntfy topic for each device that asked,
// that the agent needs them. A notification is one of two fixed sentences: nothing of a
// conversation leaves the host this way.
package notify

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"myai-relay/e2ee"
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

	label       = "myai-relay notifications 1"
	waitingText = "The agent is waiting for your answer."
	endedText   = "The agent's turn has ended."
)

var budget = ntfy.Budget{Burst: 20, PerDay: 60}

// A Notifier sends notifications. Its methods never block, and are safe for concurrent use.
type Notifier struct {
	topics  ntfy.Topics
	devices func() ([]e2ee.PublicKey, error)
	log     *slog.Logger
	ntfy    *ntfy.Publisher
	ctx     context.Context
	close   context.CancelFunc

	mu sync.Mutex
	// waiting holds, for each call that waits, what withdraws its notification.
	waiting map[string]context.CancelFunc
}

// New returns a Notifier that has sent nothing.
func New(options ntfy.Options) *Notifier {
	n := &Notifier{
		topics:  options.Topics(label),
		devices: options.Devices,
		log:     options.Log,
		ntfy:    ntfy.NewPublisher(budget, options.Transport),
		waiting: map[string]context.CancelFunc{},
	}
	n.ctx, n.close = context.WithCancel(context.Background())
	return n
}

// TopicURL returns the topic to which a device's ntfy app subscribes.
func (n *Notifier) TopicURL(device e2ee.PublicKey) string { return n.topics.URL(device) }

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
	told := map[e2ee.PublicKey]bool{}
	for attempt := 1; ; attempt++ {
		select {
		case <-time.After(delay):
		case <-ctx.Done():
			return
		}
		err := n.tell(ctx, text, told)
		if err == nil {
			return
		}
		if attempt == maxAttempts || errors.Is(err, ntfy.ErrQuota) {
			n.log.Warn("A notification was not sent.", "cause", err)
			return
		}
		delay = retryEvery
	}
}

// tell sends text to each device that is not in told, and adds it there.
func (n *Notifier) tell(ctx context.Context, text string, told map[e2ee.PublicKey]bool) error {
	devices, err := n.devices()
	if err != nil {
		return err
	}
	for _, device := range devices {
		if told[device] {
			continue
		}
		if err := n.ntfy.Publish(ctx, n.topics.URL(device), text, http.Header{"Title": {"My_AI Relay"}}); err != nil {
			return err
		}
		told[device] = true
	}
	return nil
}
