package relay

import (
	"container/list"
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"sync"
	"time"

	"myai-relay/e2ee"
)

const (
	// maxUnpaired bounds the connections that have not proved to be a device.
	maxUnpaired      = 1024
	maxHeaderBytes   = 16 << 10
	pageWriteTimeout = time.Minute
	httpIdleTimeout  = 2 * time.Minute
)

// Serve answers on a listener until the server closes. With a nil page it serves
// only the WebSocket and the health check, as a tunnel that is not trusted with the page requires.
func (s *Server) Serve(listener net.Listener, page http.Handler) error {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /ws", s.accept)
	routes.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusOK) })
	if page != nil {
		routes.Handle("GET /", page)
	}
	server := &http.Server{
		Handler:        routes,
		ReadTimeout:    e2ee.HandshakeTimeout,
		WriteTimeout:   pageWriteTimeout,
		IdleTimeout:    httpIdleTimeout,
		MaxHeaderBytes: maxHeaderBytes,
		ConnContext:    withConn,
		ConnState:      s.unpaired.track,
		ErrorLog:       log.New(io.Discard, "", 0), // Strangers must not be able to fill the log.
	}

	s.mu.Lock()
	s.listeners = append(s.listeners, server)
	closed := s.ctx.Err() != nil
	s.mu.Unlock()
	if closed {
		return listener.Close()
	}
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (s *Server) accept(w http.ResponseWriter, r *http.Request) {
	if !s.beginTask() {
		return
	}
	defer s.tasks.Done()

	socket := r.Context().Value(connKey{}).(net.Conn)
	deadline := time.AfterFunc(e2ee.HandshakeTimeout, func() { socket.Close() })
	var admitted *connection
	if conn, err := e2ee.Accept(w, r, s.options.Key); err == nil {
		defer conn.Close()
		admitted = s.admit(conn)
	}
	deadline.Stop()
	s.unpaired.leave(socket)
	if admitted != nil {
		admitted.run()
	}
}

type connKey struct{}

func withConn(ctx context.Context, conn net.Conn) context.Context {
	return context.WithValue(ctx, connKey{}, conn)
}

// unpairedSockets holds the sockets that have not proved to be a device. When it is full the
// oldest goes, so strangers can crowd out neither a device nor a new pairing.
// The zero value is ready for use.
type unpairedSockets struct {
	mu     sync.Mutex
	order  list.List
	places map[net.Conn]*list.Element
}

func (l *unpairedSockets) track(conn net.Conn, state http.ConnState) {
	switch state {
	case http.StateNew, http.StateActive, http.StateIdle:
		if evicted := l.enter(conn); evicted != nil {
			evicted.Close()
		}
	case http.StateClosed:
		l.leave(conn)
	}
}

// enter makes conn the newest, and returns the connection that has to go, if any.
func (l *unpairedSockets) enter(conn net.Conn) (evicted net.Conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if place, ok := l.places[conn]; ok {
		l.order.MoveToBack(place)
		return nil
	}
	if l.places == nil {
		l.places = map[net.Conn]*list.Element{}
	}
	l.places[conn] = l.order.PushBack(conn)
	if l.order.Len() > maxUnpaired {
		evicted = l.order.Remove(l.order.Front()).(net.Conn)
		delete(l.places, evicted)
	}
	return evicted
}

func (l *unpairedSockets) leave(conn net.Conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if place, ok := l.places[conn]; ok {
		l.order.Remove(place)
		delete(l.places, conn)
	}
}

func (l *unpairedSockets) closeAll() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for conn := range l.places {
		conn.Close()
	}
}
