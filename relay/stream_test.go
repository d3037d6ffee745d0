package relay

import (
	"context"
	"io"
	"net/http"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"myai-relay/agentloop"
	"myai-relay/relay/protocol"
	"myai-relay/relay/store"
	"myai-relay/test/scripted"
)

// A pipedModel answers each forwarded request with what the test writes.
type pipedModel struct {
	*scripted.Model
	agentloop.Direct
	requests chan forwarded
}

type forwarded struct {
	ctx    context.Context
	answer *io.PipeWriter
}

func (m pipedModel) Forward(ctx context.Context, _, _ string, _ http.Header, _ []byte) (*http.Response, error) {
	body, answer := io.Pipe()
	context.AfterFunc(ctx, func() { answer.CloseWithError(ctx.Err()) })
	m.requests <- forwarded{ctx, answer}
	return &http.Response{StatusCode: http.StatusOK, Body: body}, nil
}

func newPipedHost(t *testing.T) (*testHost, chan forwarded) {
	h := newHost(t)
	requests := make(chan forwarded, 2*maxDeviceStreams)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.loop = agentloop.New(pipedModel{Model: h.model, requests: requests}, agentloop.Options{})
	return h, requests
}

func opening(id string, attempt int, received *int64) protocol.StreamOpen {
	request := &protocol.HTTPRequest{Method: http.MethodGet, Path: "/props"}
	return protocol.StreamOpen{ID: id, Kind: protocol.StreamHTTP, HTTP: request, Attempt: attempt, Received: received}
}

func (p *peer) nextStreamData() string {
	for {
		if piece := next(p, protocol.Streamed); len(piece.Data) > 0 {
			return string(piece.Data)
		}
	}
}

func TestAStreamBelongsToItsDeviceAndToItsNewestConnection(t *testing.T) {
	h, requests := newPipedHost(t)
	old, stranger := h.pair(store.Ordinary), h.pair(store.Ordinary)
	do(old, protocol.OpenStream, opening("s", 0, nil))
	request := <-requests
	must(io.WriteString(request.answer, "abcd"))
	old.nextStreamData()

	refused(stranger, "stream_lost", protocol.OpenStream, opening("s", 1, new(int64(0))))
	do(stranger, protocol.CloseStream, protocol.Ref{ID: "s"})

	current := old.again()
	do(current, protocol.OpenStream, opening("s", 2, new(int64(1))))
	refused(old, "bad_request", protocol.OpenStream, opening("s", 1, nil))
	if got := current.nextStreamData(); got != "bcd" || request.ctx.Err() != nil || len(requests) > 0 {
		t.Errorf("got %q, %v, and %d more requests", got, request.ctx.Err(), len(requests))
	}
}

func TestAStreamEndsWhenItsDeviceStaysAway(t *testing.T) {
	h, requests := newPipedHost(t)
	h.mu.Lock()
	h.streamGrace, h.streamLinger, h.routesAt = 0, 24*time.Hour, 0
	h.mu.Unlock()
	laptop := h.pair(store.Ordinary)
	do(laptop, protocol.OpenStream, opening("s", 0, nil))
	request := <-requests
	laptop.Close()
	<-request.ctx.Done()
	refused(laptop.again(), "stream_lost", protocol.OpenStream, opening("s", 1, new(int64(0))))
}

func TestOnlyUnfinishedWorkForAClosedConnectionStopsEarly(t *testing.T) {
	const linger = protocol.StreamLingerSeconds * time.Second
	for name, c := range map[string]struct {
		fellSilent, ended bool
		routesAge, want   time.Duration
	}{
		"a killed program":        {routesAge: time.Hour, want: defaultStreamGrace},
		"a link that fell silent": {routesAge: time.Hour, fellSilent: true, want: linger},
		"a whole answer":          {routesAge: time.Hour, ended: true, want: linger},
		"a tunnel that went down": {routesAge: time.Second, want: linger},
	} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			server := &Server{streamGrace: defaultStreamGrace, streamLinger: linger, routesAt: began.Add(-c.routesAge).UnixMilli()}
			d := &directStream{server: server, ended: c.ended}
			d.ctx, d.stop = context.WithCancelCause(t.Context())
			server.mu.Lock()
			d.awaitDeviceLocked(c.fellSilent)
			server.mu.Unlock()
			<-d.ctx.Done()
			if kept := time.Since(began); kept != c.want {
				t.Errorf("%s: kept for %v, want %v", name, kept, c.want)
			}
		})
	}
}

func TestStreamsAreBoundedForEachDevice(t *testing.T) {
	h, _ := newPipedHost(t)
	laptop, other := h.pair(store.Ordinary), h.pair(store.Ordinary)
	for i := range maxDeviceStreams {
		do(laptop, protocol.OpenStream, opening(strconv.Itoa(i), 0, nil))
	}
	refused(laptop, "too_many_streams", protocol.OpenStream, opening("more", 0, nil))
	do(laptop, protocol.CloseStream, protocol.Ref{ID: "0"})
	do(laptop, protocol.OpenStream, opening("more", 0, nil))

	large := opening("", 0, nil)
	large.Size = protocol.MaxStreamRequestBytes
	for range maxDeviceRequestBytes / protocol.MaxStreamRequestBytes {
		large.ID += "x"
		do(other, protocol.OpenStream, large)
	}
	refused(other, "bad_request", protocol.WriteStream, protocol.StreamPosition{ID: "x", Offset: 1}, 'a')
	large.ID = "y"
	refused(other, "too_many_streams", protocol.OpenStream, large)
}

func TestGuestsAndGatewaysHaveNoStreams(t *testing.T) {
	h, _ := newPipedHost(t)
	for _, role := range []store.Role{store.Guest, store.Restricted} {
		refused(h.pair(role), "restricted", protocol.OpenStream, opening("s", 0, nil))
	}
}

func TestAPiecesSizeHidesTheLengthOfAToken(t *testing.T) {
	sizes := map[int]bool{}
	for length := 130; length < 150; length++ {
		sizes[len(protocol.StreamPiece{ID: "s", Data: make([]byte, length)}.Encode())] = true
	}
	if len(sizes) > 2 {
		t.Errorf("20 lengths gave the sizes %v", sizes)
	}
}
