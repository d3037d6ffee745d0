// Package ntfy publishes messages to an ntfy server (https://ntfy.sh) within a daily budget.
package ntfy

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"time"

	"myai-relay/e2ee"
)

const (
	// MaxMessageBytes is the most that ntfy keeps as text. It turns more into an attachment.
	MaxMessageBytes = 4095
	requestTimeout  = 15 * time.Second
	// refusalPause is the silence that follows a 429: the server bans those who insist.
	refusalPause = 15 * time.Minute
	day          = 24 * time.Hour
)

// ErrQuota says that a message was not sent because the budget or the server's quota is spent.
var ErrQuota = errors.New("the quota of messages is spent for now")

// Options say through which server a host reaches which devices.
type Options struct {
	// Server is the URL of an ntfy server, without a final slash.
	Server  string
	HostKey e2ee.Key
	// Devices returns the public keys of the devices to publish to.
	Devices func() ([]e2ee.PublicKey, error)
	// Log is told of failures.
	Log *slog.Logger
	// Transport is nil for the default.
	Transport http.RoundTripper
}

// Topics returns the devices' topics for the use that label names.
func (o Options) Topics(label string) Topics {
	return Topics{Server: o.Server, HostKey: o.HostKey, Label: label}
}

// A Budget allows at most Burst + PerDay messages in any 24 hours. The public
// service allows 250 from one IP address, which all of a host's budgets share.
type Budget struct {
	Burst, PerDay float64
}

// A Publisher sends messages. It is safe for concurrent use.
type Publisher struct {
	budget Budget
	client *http.Client

	mu          sync.Mutex
	credit      float64
	creditedAt  time.Time
	pausedUntil time.Time
}

// NewPublisher returns a Publisher with its whole burst in hand. A nil transport is the default one.
func NewPublisher(budget Budget, transport http.RoundTripper) *Publisher {
	client := &http.Client{
		Transport: transport,
		Timeout:   requestTimeout,
		// Following a redirect would turn the POST into a GET that seems to succeed.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return &Publisher{budget: budget, client: client, credit: budget.Burst, creditedAt: Now()}
}

// Now is the wall clock, by which servers count. Go's own stops while the machine sleeps.
func Now() time.Time { return time.Now().Round(0) }

// Credit is how many messages may be sent now.
func (p *Publisher) Credit() float64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.creditLocked()
}

func (p *Publisher) creditLocked() float64 {
	now := Now()
	earned := p.budget.PerDay * float64(max(0, now.Sub(p.creditedAt))) / float64(day)
	p.credit, p.creditedAt = min(p.budget.Burst, p.credit+earned), now
	if now.Before(p.pausedUntil) {
		return 0
	}
	return p.credit
}

func (p *Publisher) spend() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.creditLocked() < 1 {
		return false
	}
	p.credit--
	return true
}

// refund gives back the credit of a message that the server did not take.
func (p *Publisher) refund(status int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.credit++
	if status == http.StatusTooManyRequests {
		p.pausedUntil = Now().Add(refusalPause)
	}
}

// Publish sends text to a topic, with ntfy's options in header. Its errors never name the topic.
func (p *Publisher) Publish(ctx context.Context, topicURL, text string, header http.Header) error {
	if len(text) > MaxMessageBytes {
		return fmt.Errorf("the message is over the limit of %d bytes", MaxMessageBytes)
	}
	if !p.spend() {
		return ErrQuota
	}
	status, err := p.post(ctx, topicURL, text, header)
	if status == http.StatusOK {
		return nil
	}
	p.refund(status)
	switch {
	case err != nil:
		return err
	case status == http.StatusTooManyRequests:
		return ErrQuota
	default:
		return fmt.Errorf("the server answered %d %s", status, http.StatusText(status))
	}
}

func (p *Publisher) post(ctx context.Context, topicURL, text string, header http.Header) (status int, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, topicURL, strings.NewReader(text))
	if err != nil {
		return 0, errors.New("the topic's address is malformed")
	}
	request.Header = header
	response, err := p.client.Do(request)
	if err != nil {
		return 0, errors.Unwrap(err) // The outer error quotes the topic.
	}
	_ = response.Body.Close()
	return response.StatusCode, nil
}
