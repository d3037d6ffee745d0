package relay

import (
	"context"
	"fmt"
	"sync"
	"time"

	"myai-relay/agentloop/problem"
	"myai-relay/relay/protocol"
)

const (
	// maxStreamBacklogBytes bounds the answer that the host keeps for a client that is slow or away.
	// Up to there the model goes on, and so frees its slot for others.
	maxStreamBacklogBytes = 4 << 20
	// maxStreamPieceBytes lets other traffic pass between the pieces of a large answer.
	maxStreamPieceBytes = 32 << 10
	// defaultStreamGrace is how long the model works for a device that closed its connection. A client tries six times in it.
	defaultStreamGrace = 20 * time.Second
)

// A directStream is one request to the model server that belongs to no conversation, with what the
// client has yet to consume of its answer. Like a subscription, it is a cursor that a connection's writer advances.
type directStream struct {
	server     *Server
	key        streamKey
	open       protocol.StreamOpen
	deviceName string
	// ctx ends when the stream is closed, or when its work must stop.
	ctx  context.Context
	stop context.CancelCauseFunc

	// Guarded by server.mu.
	// room signals that the backlog has shrunk, or that ctx has ended.
	room *sync.Cond
	// conn is nil while the device is away, and linger then ends the stream.
	conn    *connection
	linger  *time.Timer
	attempt int

	// request is what has arrived of the request's body. The work takes it once it is whole.
	request  []byte
	uploaded int64

	head *protocol.HTTPHead
	// backlog is the answer from the offset acked on. conn has been sent it up to the offset sent.
	backlog           []byte
	acked, sent       int64
	ended             bool
	failure           *problem.Problem
	headSent, endSent bool
}

type streamKey struct{ device, id string }

// attachLocked makes the stream go on from an offset of its answer, on that connection.
func (d *directStream) attachLocked(conn *connection, received int64) error {
	if received < d.acked || received > d.acked+int64(len(d.backlog)) {
		return protocol.ErrBadRequest.With(fmt.Sprintf("a stream cannot go on from byte %d", received))
	}
	d.detachLocked()
	d.conn, d.sent, d.headSent, d.endSent = conn, received, false, false
	conn.streams[d] = struct{}{}
	conn.wake()
	return nil
}

func (d *directStream) detachLocked() {
	if d.conn != nil {
		delete(d.conn.streams, d)
	}
	if d.linger != nil {
		d.linger.Stop()
	}
	d.conn, d.linger = nil, nil
}

// awaitDeviceLocked keeps the stream for a while after its connection has ended. A link that drops falls silent,
// or goes down with its tunnel. A connection that is merely closed may be that of a program that was killed,
// so the model then works only as long as a living program needs to connect again.
func (d *directStream) awaitDeviceLocked(fellSilent bool) {
	d.detachLocked()
	attempt, endedAt := d.attempt, time.Now()
	ifStillAway := func(wait time.Duration, act func()) {
		d.linger = time.AfterFunc(wait, func() {
			d.server.mu.Lock()
			defer d.server.mu.Unlock()
			if d.linger != nil && d.attempt == attempt {
				act()
			}
		})
	}
	ifStillAway(d.server.streamGrace, func() {
		if fellSilent || d.isWorthKeepingLocked(endedAt) {
			ifStillAway(d.server.streamLinger-d.server.streamGrace, d.closeLocked)
		} else {
			d.closeLocked()
		}
	})
}

// isWorthKeepingLocked reports whether the answer is whole, and so costs the model nothing,
// or the host's routes changed about when the connection was closed, or since.
func (d *directStream) isWorthKeepingLocked(closedAt time.Time) bool {
	return d.ended || d.server.routesAt >= closedAt.Add(-defaultStreamGrace).UnixMilli()
}

func (d *directStream) closeLocked() {
	d.detachLocked()
	d.stop(protocol.ErrStreamLost)
	if d.server.streams[d.key] == d {
		delete(d.server.streams, d.key)
	}
}

func (d *directStream) ackLocked(offset int64) {
	if offset > d.acked && offset <= d.sent {
		d.backlog, d.acked = d.backlog[offset-d.acked:], offset
		d.room.Broadcast()
		d.wakeLocked()
	}
}

// advanceLocked returns the next piece that is due, if one is. If more may be due, it wakes the writer again.
func (d *directStream) advanceLocked() (piece protocol.StreamPiece, due bool) {
	from := d.sent - d.acked
	to := min(int64(len(d.backlog)), from+maxStreamPieceBytes, max(from, protocol.StreamWindowBytes))
	piece = protocol.StreamPiece{ID: d.key.id, Data: d.backlog[from:to]}
	d.sent += to - from
	if d.head != nil && !d.headSent {
		piece.Head, d.headSent = d.head, true
	}
	if to < int64(len(d.backlog)) && to > from {
		d.wakeLocked()
	}
	if d.ended && !d.endSent && to == int64(len(d.backlog)) {
		piece.End, piece.Error, d.endSent = true, d.failure, true
	}
	return piece, to > from || piece.Head != nil || piece.End
}

func (d *directStream) wakeLocked() {
	if d.conn != nil {
		d.conn.wake()
	}
}

func (d *directStream) setHead(head *protocol.HTTPHead) {
	d.server.mu.Lock()
	defer d.server.mu.Unlock()
	d.head = head
	d.wakeLocked()
}

// Write adds to the answer. It waits while the backlog is full, and fails once the work must stop.
func (d *directStream) Write(data []byte) (int, error) {
	d.server.mu.Lock()
	defer d.server.mu.Unlock()
	for len(d.backlog) >= maxStreamBacklogBytes && d.ctx.Err() == nil {
		d.room.Wait()
	}
	if d.ctx.Err() != nil {
		return 0, context.Cause(d.ctx)
	}
	d.backlog = append(d.backlog, data...)
	d.wakeLocked()
	return len(data), nil
}

// end records how the work ended. The stream stays until the client closes it.
func (d *directStream) end(err error) {
	if err != nil && d.server.ctx.Err() != nil {
		err = protocol.ErrStreamLost
	} else if err != nil && d.ctx.Err() != nil {
		err = context.Cause(d.ctx)
	}
	d.server.mu.Lock()
	defer d.server.mu.Unlock()
	d.ended, d.failure = true, problem.From(err)
	d.wakeLocked()
}

// duePiecesLocked advances each stream of the connection by one piece, so that they take turns.
func (conn *connection) duePiecesLocked() (pieces []protocol.StreamPiece) {
	for d := range conn.streams {
		if piece, due := d.advanceLocked(); due {
			pieces = append(pieces, piece)
		}
	}
	return pieces
}
