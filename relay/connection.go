package relay

import (
	"context"
	"encoding/json"
	"sync"
	"sync/atomic"
	"time"

	"myai-relay/e2ee"
	"myai-relay/relay/protocol"
)

const (
	// maxQueuedBytes bounds replies and pushes that a client has not taken. Past
	// it the connection is dropped, and the client catches up from the log.
	maxQueuedBytes = 4 * protocol.MaxRequestBytes
	// maxSlowRequests bounds the requests of one connection that run off its reading goroutine.
	maxSlowRequests = 16
	// defaultSilence is how long a client may be silent before it has said when it will ping.
	defaultSilence = 90 * time.Second
	maxSilence     = 10 * time.Minute
	// pingGrace is how late a promised ping may be.
	pingGrace = 15 * time.Second
	// receivingInterval is how often a client hears that its long request is still arriving.
	receivingInterval = 200 * time.Millisecond
	// revokedNoticeTimeout is how long a revoked device has to take that news.
	revokedNoticeTimeout = time.Second
)

// A connection reads the requests of one paired device's socket, and writes what is due to it.
type connection struct {
	caller
	socket *e2ee.Conn
	// ctx ends with the connection.
	ctx    context.Context
	cancel context.CancelFunc

	wakeWriter      chan struct{}
	slowRequests    chan struct{}
	waitingRequests chan func()
	revoked         atomic.Bool
	fellSilent      atomic.Bool
	reports         awaitedReports

	// Used by the reading goroutine only.
	silence      *time.Timer
	silenceLimit time.Duration

	// Guarded by server.mu.
	queue         [][]byte
	queuedBytes   int
	subscriptions map[string]*subscription
	streams       map[*directStream]struct{}
	lastStreamID  int
	// wantsList and wantsShared say that the client asked for those lists, and is told of changes.
	wantsList, wantsShared bool
}

func newConnection(server *Server, socket *e2ee.Conn, device protocol.Device) *connection {
	ctx, cancel := context.WithCancel(server.ctx)
	return &connection{
		caller:          caller{server: server, device: device},
		socket:          socket,
		ctx:             ctx,
		cancel:          cancel,
		wakeWriter:      make(chan struct{}, 1),
		slowRequests:    make(chan struct{}, maxSlowRequests),
		waitingRequests: make(chan func(), maxSlowRequests),
		silenceLimit:    defaultSilence,
		subscriptions:   map[string]*subscription{},
		streams:         map[*directStream]struct{}{},
	}
}

// run handles requests until the connection ends.
func (conn *connection) run() {
	defer conn.server.endConnection(conn)
	defer conn.cancel()
	context.AfterFunc(conn.ctx, func() { conn.socket.Close() })
	conn.server.tasks.Go(conn.write)
	defer conn.serveWaitingRequests()()

	conn.silence = time.AfterFunc(conn.silenceLimit, func() {
		conn.fellSilent.Store(true)
		conn.cancel()
	})
	defer conn.silence.Stop()
	receiving := protocol.Receiving.Encode(protocol.None{})
	var toldAt time.Time
	conn.socket.OnFrame = func() {
		conn.silence.Reset(conn.silenceLimit)
		if time.Since(toldAt) >= receivingInterval {
			toldAt = time.Now()
			conn.send(receiving)
		}
	}
	for {
		message, err := conn.socket.Read(protocol.MaxRequestBytes)
		if err != nil {
			return
		}
		request, err := protocol.Decode(message)
		if err != nil {
			return
		}
		// A request may keep this goroutine from reading, which is not the client's silence.
		conn.silence.Stop()
		if !conn.revoked.Load() {
			conn.dispatch(request)
		}
		conn.silence.Reset(conn.silenceLimit)
	}
}

// serveWaitingRequests answers them in order, off the reading goroutine. finish returns once all that were read are answered.
func (conn *connection) serveWaitingRequests() (finish func()) {
	var serving sync.WaitGroup
	serving.Go(func() {
		for answer := range conn.waitingRequests {
			if !conn.revoked.Load() {
				answer()
			}
		}
	})
	return func() {
		close(conn.waitingRequests)
		serving.Wait()
	}
}

func (conn *connection) ping(params protocol.PingParams) error {
	promised := time.Duration(min(max(params.NextMillis, 0), maxSilence.Milliseconds())) * time.Millisecond
	conn.silenceLimit = promised + pingGrace
	conn.markAliveForLeases()
	return nil
}

// reply answers a request, unless it asked for no answer.
func (conn *connection) reply(id int64, result any, err error) {
	if id != 0 {
		conn.send(encodeReply(id, result, err))
	}
}

func encodeReply(id int64, result any, err error) []byte {
	reply := protocol.Envelope{ID: id}
	if err == nil {
		reply.Data, err = json.Marshal(result)
	}
	if err != nil {
		reply.Error = failure(err)
	}
	return reply.Encode()
}

func (conn *connection) send(message []byte) {
	conn.server.mu.Lock()
	defer conn.server.mu.Unlock()
	conn.sendLocked(message)
}

func (conn *connection) sendLocked(message []byte) {
	if conn.queuedBytes > maxQueuedBytes {
		conn.cancel()
		return
	}
	conn.queue = append(conn.queue, message)
	conn.queuedBytes += len(message)
	conn.wake()
}

func (conn *connection) wake() {
	select {
	case conn.wakeWriter <- struct{}{}:
	default:
	}
}

// write sends what is due each time it is woken. Subscriptions are cursors into
// their conversations, so a slow client costs no memory and holds nobody up.
func (conn *connection) write() {
	defer conn.cancel()
	for {
		select {
		case <-conn.ctx.Done():
			return
		case <-conn.wakeWriter:
		}
		messages, last := conn.takeDue()
		for _, message := range messages {
			if conn.socket.Write(message) != nil {
				return
			}
		}
		if last {
			<-conn.ctx.Done() // Closing now could lose what was just written.
			return
		}
	}
}

// takeDue puts updates first, so that a client sees an event before the reply or the call that follows from it.
func (conn *connection) takeDue() (messages [][]byte, last bool) {
	var due []dueMessages
	conn.server.mu.Lock()
	if conn.revoked.Load() {
		conn.server.mu.Unlock()
		return [][]byte{protocol.Revoked.Encode(protocol.None{})}, true
	}
	for id, subscription := range conn.subscriptions {
		if conn.maySeeLocked(subscription.conversation.summary) {
			due = append(due, subscription.advanceLocked())
		} else {
			conn.unsubscribeLocked(id)
			conn.sendLocked(protocol.ConversationDeleted.Encode(protocol.Ref{ID: id}))
		}
	}
	queue, pieces := conn.queue, conn.duePiecesLocked()
	conn.queue, conn.queuedBytes = nil, 0
	conn.server.mu.Unlock()

	for _, step := range due {
		messages = step.appendEncoded(messages)
	}
	messages = append(messages, queue...)
	for _, piece := range pieces {
		messages = append(messages, piece.Encode())
	}
	return messages, false
}

// revokeLocked cuts the device off: from now on it is not heard, and is told only that.
func (conn *connection) revokeLocked() {
	conn.revoked.Store(true)
	conn.wake()
	time.AfterFunc(revokedNoticeTimeout, conn.cancel)
}

func (s *Server) endConnection(ended *connection) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.connections, ended)
	s.lastSeen[ended.device.ID] = time.Now().UnixMilli()
	for id := range ended.subscriptions {
		ended.unsubscribeLocked(id)
	}
	for stream := range ended.streams {
		stream.awaitDeviceLocked(ended.fellSilent.Load())
	}
	s.detachInstanceLocked(ended)
}

// broadcastLocked sends a message to each connection that wants it.
func (s *Server) broadcastLocked(message []byte, wants func(*connection) bool) {
	for conn := range s.connections {
		if wants(conn) {
			conn.sendLocked(message)
		}
	}
}
