// Package client speaks the protocol from Go, over one connection.
package client

import (
	"context"
	"encoding/json"
	"errors"
	"sync"

	"myai-relay/e2ee"
	"myai-relay/relay/protocol"
)

// ErrClosed reports a connection that ended before the reply came.
var ErrClosed = errors.New("the connection to the host was lost")

// Options say whom to connect to, and as whom.
type Options struct {
	Address string
	Host    e2ee.PublicKey
	Key     e2ee.Key
	Hello   protocol.HelloParams
	// OnPush and OnDelta are optional. They run on the reading goroutine, so they must not wait for a reply.
	OnPush  func(protocol.Envelope)
	OnDelta func(stream int, text string)
}

// A Client is safe for concurrent use.
type Client struct {
	Welcome protocol.Welcome

	conn   *e2ee.Conn
	closed chan struct{}

	mu      sync.Mutex
	lastID  int64
	pending map[int64]chan protocol.Envelope
}

// Dial connects and says hello. A refusal is a [problem.Problem].
func Dial(ctx context.Context, options Options) (*Client, error) {
	conn, err := e2ee.Dial(ctx, options.Address, options.Key, options.Host)
	if err != nil {
		return nil, err
	}
	c := &Client{conn: conn, closed: make(chan struct{}), pending: map[int64]chan protocol.Envelope{}}
	go c.read(options)
	if c.Welcome, err = Call(ctx, c, protocol.Hello, options.Hello); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// Close ends the connection. No callback runs after it has returned.
func (c *Client) Close() {
	c.conn.Close()
	<-c.closed
}

// Closed is closed when the connection has ended.
func (c *Client) Closed() <-chan struct{} { return c.closed }

// Call sends a request and waits for its reply. body is bulk data, for the methods that take it.
func Call[P, R any](ctx context.Context, c *Client, method protocol.Method[P, R], params P, body ...byte) (result R, err error) {
	data, err := json.Marshal(params)
	if err != nil {
		return result, err
	}
	reply, err := c.exchange(ctx, protocol.Envelope{Method: string(method), Data: data, Body: body})
	if err != nil {
		return result, err
	}
	if reply.Error != nil {
		return result, reply.Error
	}
	err = json.Unmarshal(reply.Data, &result)
	return result, err
}

// Pushed returns the data of an envelope if it is the given push.
func Pushed[P any](envelope protocol.Envelope, push protocol.Push[P]) (data P, ok bool) {
	ok = envelope.Push == string(push) && json.Unmarshal(envelope.Data, &data) == nil
	return data, ok
}

func (c *Client) exchange(ctx context.Context, request protocol.Envelope) (protocol.Envelope, error) {
	replies := make(chan protocol.Envelope, 1)
	c.mu.Lock()
	c.lastID++
	request.ID = c.lastID
	c.pending[request.ID] = replies
	c.mu.Unlock()
	defer func() {
		c.mu.Lock()
		delete(c.pending, request.ID)
		c.mu.Unlock()
	}()

	if c.conn.Write(request.Encode()) != nil {
		return protocol.Envelope{}, ErrClosed
	}
	select {
	case reply := <-replies:
		return reply, nil
	case <-ctx.Done():
		return protocol.Envelope{}, ctx.Err()
	case <-c.closed:
		if len(replies) > 0 { // A refusal is followed by the end of the connection.
			return <-replies, nil
		}
		return protocol.Envelope{}, ErrClosed
	}
}

func (c *Client) read(options Options) {
	defer close(c.closed)
	defer c.conn.Close()
	for {
		message, err := c.conn.Read(protocol.MaxHostMessageBytes)
		if err != nil {
			return
		}
		if stream, text, ok := protocol.DecodeDelta(message); ok {
			if options.OnDelta != nil {
				options.OnDelta(stream, text)
			}
			continue
		}
		envelope, err := protocol.Decode(message)
		if err != nil {
			return
		}
		if envelope.Push != "" && options.OnPush != nil {
			options.OnPush(envelope)
		}
		c.mu.Lock()
		if replies, ok := c.pending[envelope.ID]; ok {
			replies <- envelope
			delete(c.pending, envelope.ID)
		}
		c.mu.Unlock()
	}
}
