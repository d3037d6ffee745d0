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
	// farewellTimeout is how long a revoked device has to take that news.
	farewellTimeout = time.Second
)

// A session is one connection of a paired device.
type session struct {
	server *Server
	conn   *e2ee.Conn
	// device is as it was when the connection opened.
	device protocol.Device
	// ctx ends with the connection.
	ctx    context.Context
	cancel context.CancelFunc

	wakeWriter   chan struct{}
	slowRequests chan struct{}
	revoked      atomic.Bool
	// orders maps the ID of each order that this client has to answer to the channel for its report.
	orders      sync.Map
	lastOrderID atomic.Int64

	// Used by the reading goroutine only.
	silence      *time.Timer
	silenceLimit time.Duration

	// Guarded by server.mu.
	queue         [][]byte
	queuedBytes   int
	subscriptions map[string]*subscription
	lastStreamID  int
	// instance is the workspace client at the other end, if it is one.
	instance *instance
	// wantsList and wantsShared say that the client asked for those lists, and is told of changes.
	wantsList, wantsShared bool
}

func newSession(server *Server, conn *e2ee.Conn, device protocol.Device) *session {
	ctx, cancel := context.WithCancel(server.ctx)
	return &session{
		server:        server,
		conn:          conn,
		device:        device,
		ctx:           ctx,
		cancel:        cancel,
		wakeWriter:    make(chan struct{}, 1),
		slowRequests:  make(chan struct{}, maxSlowRequests),
		silenceLimit:  defaultSilence,
		subscriptions: map[string]*subscription{},
	}
}

// run handles requests, in order, until the connection ends.
func (s *session) run() {
	defer s.server.endSession(s)
	defer s.cancel()
	context.AfterFunc(s.ctx, func() { s.conn.Close() })
	s.server.tasks.Go(s.write)

	s.silence = time.AfterFunc(s.silenceLimit, s.cancel)
	defer s.silence.Stop()
	receiving := protocol.Receiving.Encode(protocol.None{})
	var toldAt time.Time
	s.conn.OnFrame = func() {
		s.silence.Reset(s.silenceLimit)
		if time.Since(toldAt) >= receivingInterval {
			toldAt = time.Now()
			s.send(receiving)
		}
	}
	for {
		message, err := s.conn.Read(protocol.MaxRequestBytes)
		if err != nil {
			return
		}
		request, err := protocol.Decode(message)
		if err != nil {
			return
		}
		// A request may keep this goroutine from reading, which is not the client's silence.
		s.silence.Stop()
		if !s.revoked.Load() {
			s.dispatch(request)
		}
		s.silence.Reset(s.silenceLimit)
	}
}

func (s *session) ping(params protocol.PingParams) error {
	promised := time.Duration(min(max(params.NextMillis, 0), maxSilence.Milliseconds())) * time.Millisecond
	s.silenceLimit = promised + pingGrace
	s.standForLeases()
	return nil
}

// reply answers a request, unless it asked for no answer.
func (s *session) reply(id int64, result any, err error) {
	if id != 0 {
		s.send(encodeReply(id, result, err))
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

func (s *session) send(message []byte) {
	s.server.mu.Lock()
	defer s.server.mu.Unlock()
	s.sendLocked(message)
}

func (s *session) sendLocked(message []byte) {
	if s.queuedBytes > maxQueuedBytes {
		s.cancel()
		return
	}
	s.queue = append(s.queue, message)
	s.queuedBytes += len(message)
	s.wake()
}

func (s *session) wake() {
	select {
	case s.wakeWriter <- struct{}{}:
	default:
	}
}

// write sends what is due each time it is woken. Subscriptions are cursors into
// their conversations, so a slow client costs no memory and holds nobody up.
func (s *session) write() {
	defer s.cancel()
	for {
		select {
		case <-s.ctx.Done():
			return
		case <-s.wakeWriter:
		}
		messages, last := s.takeDue()
		for _, message := range messages {
			if s.conn.Write(message) != nil {
				return
			}
		}
		if last {
			<-s.ctx.Done() // Closing now could lose what was just written.
			return
		}
	}
}

// takeDue puts updates first, so that a client sees an event before the reply or the call that follows from it.
func (s *session) takeDue() (messages [][]byte, last bool) {
	var due []progress
	s.server.mu.Lock()
	if s.revoked.Load() {
		s.server.mu.Unlock()
		return [][]byte{protocol.Revoked.Encode(protocol.None{})}, true
	}
	for id, subscription := range s.subscriptions {
		if s.maySeeLocked(subscription.conversation.summary) {
			due = append(due, subscription.advanceLocked())
		} else {
			s.unsubscribeLocked(id)
			s.sendLocked(protocol.ConversationDeleted.Encode(protocol.Ref{ID: id}))
		}
	}
	queue := s.queue
	s.queue, s.queuedBytes = nil, 0
	s.server.mu.Unlock()

	for _, step := range due {
		messages = step.appendEncoded(messages)
	}
	return append(messages, queue...), false
}

// revokeLocked cuts the device off: from now on it is not heard, and is told only that.
func (s *session) revokeLocked() {
	s.revoked.Store(true)
	s.wake()
	time.AfterFunc(farewellTimeout, s.cancel)
}

func (s *Server) endSession(ended *session) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.sessions, ended)
	s.lastSeen[ended.device.ID] = time.Now().UnixMilli()
	for id := range ended.subscriptions {
		ended.unsubscribeLocked(id)
	}
	s.detachInstanceLocked(ended)
}

// broadcastLocked sends a message to each session that wants it.
func (s *Server) broadcastLocked(message []byte, wants func(*session) bool) {
	for session := range s.sessions {
		if wants(session) {
			session.sendLocked(message)
		}
	}
}
