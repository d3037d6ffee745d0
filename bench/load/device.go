package main

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	random "math/rand/v2"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"myai-relay/agentloop/event"
	"myai-relay/e2ee"
	"myai-relay/relay/client"
	"myai-relay/relay/protocol"
)

const turnTimeout = 2 * time.Minute

// dial connects a client that says it will not ping: the benchmark's devices are silent between turns.
func dial(ctx context.Context, options client.Options) (*client.Client, error) {
	connection, err := client.Dial(ctx, options)
	if err == nil {
		_, err = client.Call(ctx, connection, protocol.Ping, protocol.PingParams{NextMillis: time.Hour.Milliseconds()})
	}
	return connection, err
}

type device struct {
	options    client.Options
	connection *client.Client

	// The connection's reading goroutine has these until it sends on answers.
	lastEvent int64
	streamed  strings.Builder
	delays    []time.Duration
	answers   chan string
}

func pairDevice(ctx context.Context, host *host) (*device, error) {
	invitation, err := client.Call(ctx, host.admin, protocol.Invite, protocol.InviteParams{})
	if err != nil {
		return nil, err
	}
	invite, err := e2ee.ParseInvite(invitation.Link)
	if err != nil {
		return nil, err
	}
	d := &device{answers: make(chan string, 1)}
	d.options = client.Options{
		Address: invite.Addresses[0].URL, Host: invite.Host, Key: e2ee.GenerateKey(),
		Hello:  protocol.HelloParams{Name: "load", Invitation: base64.RawURLEncoding.EncodeToString(invite.Secret[:])},
		OnPush: d.hear, OnDelta: d.show,
	}
	d.connection, err = dial(ctx, d.options)
	return d, err
}

func (d *device) show(_ int, text string) {
	d.streamed.WriteString(text)
	for token := range strings.SplitSeq(text, ",") {
		if sentAt, err := strconv.ParseInt(token, 10, 64); err == nil {
			d.delays = append(d.delays, time.Since(time.UnixMicro(sentAt)))
		}
	}
}

func (d *device) hear(envelope protocol.Envelope) {
	update, _ := client.Pushed(envelope, protocol.Updated)
	if update.Live != nil && len(update.Live.Streams) > 0 {
		d.show(0, update.Live.Streams[0].Text)
	}
	for _, encoded := range update.Events {
		var ev event.Event
		_ = json.Unmarshal(encoded, &ev) // A bad event shows as a missing answer.
		d.lastEvent = ev.Seq
		if answer, ok := ev.Payload.(*event.Assistant); ok {
			defer func() { d.answers <- answer.Text }()
		}
	}
}

func (d *device) subscribe(ctx context.Context, conversation string) error {
	_, err := client.Call(ctx, d.connection, protocol.Subscribe, protocol.SubscribeParams{Conversation: conversation, After: d.lastEvent})
	return err
}

// await checks that the answer is whole, and that what was streamed agrees with it.
func (d *device) await(ctx context.Context, conversation string, dropsLink bool) (err error) {
	if dropsLink {
		time.Sleep(random.N(tokenCount * tokenGap / 2))
		d.connection.Close()
		d.streamed.Reset()
		if d.connection, err = dial(ctx, d.options); err != nil {
			return fmt.Errorf("reconnect: %w", err)
		}
		if err := d.subscribe(ctx, conversation); err != nil {
			return err
		}
	}
	select {
	case answer := <-d.answers:
		if strings.Count(answer, ",") != tokenCount || !strings.HasPrefix(answer, d.streamed.String()) {
			return fmt.Errorf("text was lost or doubled in conversation %s", conversation)
		}
	case <-ctx.Done():
		return ctx.Err()
	}
	_, err = client.Call(ctx, d.connection, protocol.Unsubscribe, protocol.Ref{ID: conversation})
	return err
}

// converse has a group of devices follow one turn, and returns the delay of every token that they saw.
func converse(ctx context.Context, group []*device, faultShare float64) ([]time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, turnTimeout)
	defer cancel()
	conversation := rand.Text()
	for _, d := range group {
		d.lastEvent, d.delays = 0, nil
		d.streamed.Reset()
		if err := d.subscribe(ctx, conversation); err != nil {
			return nil, err
		}
	}
	message := protocol.SendParams{Conversation: conversation, ID: "1", Text: "go", Start: &protocol.NewConversation{}}
	if _, err := client.Call(ctx, group[0].connection, protocol.Send, message); err != nil {
		return nil, err
	}
	var waiting errgroup.Group
	for _, d := range group {
		waiting.Go(func() error { return d.await(ctx, conversation, random.Float64() < faultShare) })
	}
	if err := waiting.Wait(); err != nil {
		return nil, err
	}
	var delays []time.Duration
	for _, d := range group {
		delays = append(delays, d.delays...)
	}
	return delays, nil
}

func (d *device) timePings(ctx context.Context) ([]time.Duration, error) {
	times := make([]time.Duration, 600)
	for i := range times {
		startedAt := time.Now()
		if _, err := client.Call(ctx, d.connection, protocol.Ping, protocol.PingParams{NextMillis: time.Hour.Milliseconds()}); err != nil {
			return nil, err
		}
		times[i] = time.Since(startedAt)
		time.Sleep(5 * time.Millisecond)
	}
	return times, nil
}
