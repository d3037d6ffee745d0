package e2ee

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/gorilla/websocket"
)

// Version is the protocol's version. It travels in the clear as the WebSocket
// subprotocol, and is bound into the handshake as its prologue.
const Version = 3

// HandshakeTimeout is how long a connection has to prove who it is.
const HandshakeTimeout = 10 * time.Second

const subprotocolPrefix = "myai-relay.v"

// initiationParameter carries the first handshake message in the address, which saves a round trip.
const initiationParameter = "i"

var subprotocol = subprotocolPrefix + strconv.Itoa(Version)

// Browsers hide the answer to a refused upgrade, so these come as close codes.
const (
	// closeWrongVersion has the host's version as its reason.
	closeWrongVersion = 4001
	closeWrongHost    = 4002
)

// ErrWrongVersion reports that the two sides speak different versions.
var ErrWrongVersion = errors.New("the host speaks another version of the protocol")

// ErrOlderHost is the [ErrWrongVersion] of a host that is behind.
var ErrOlderHost = fmt.Errorf("%w, an older one", ErrWrongVersion)

var upgrader = websocket.Upgrader{
	ReadBufferSize:  4 << 10,
	WriteBufferSize: hostPayloadBytes + frameOverhead,
	WriteBufferPool: &sync.Pool{},
	// The page may come from any origin. Keys decide who is admitted.
	CheckOrigin: func(*http.Request) bool { return true },
}

// Dial connects to the host that holds the given key, at an http or https address.
func Dial(ctx context.Context, address string, key Key, host PublicKey) (*Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, HandshakeTimeout)
	defer cancel()
	var opened *socket
	var keepOpen func() bool
	conn, err := handshake{key: key, prologue: []byte(subprotocol)}.initiate(func(initiation []byte) (carrier, error) {
		ws, err := openSocket(ctx, address, initiation)
		if err != nil {
			return nil, err
		}
		opened = &socket{Conn: ws}
		keepOpen = context.AfterFunc(ctx, func() { ws.Close() })
		return opened, nil
	}, host)
	if opened == nil {
		return nil, err
	}
	defer keepOpen()
	switch {
	case err == nil:
		return conn, nil
	case websocket.IsCloseError(err, closeWrongHost):
		err = ErrWrongHost
	case websocket.IsCloseError(err, closeWrongVersion):
		refusal, _ := errors.AsType[*websocket.CloseError](err)
		err = ErrWrongVersion
		if theirs, _ := strconv.Atoi(refusal.Text); theirs < Version {
			err = ErrOlderHost
		}
	case ctx.Err() != nil:
		err = ctx.Err()
	}
	opened.Close()
	return nil, err
}

func openSocket(ctx context.Context, address string, initiation []byte) (*websocket.Conn, error) {
	dialer := websocket.Dialer{Proxy: http.ProxyFromEnvironment, Subprotocols: []string{subprotocol}}
	path := "/ws?" + initiationParameter + "=" + base64.RawURLEncoding.EncodeToString(initiation)
	ws, response, err := dialer.DialContext(ctx, "ws"+strings.TrimPrefix(address, "http")+path, nil)
	if response != nil {
		defer response.Body.Close()
	}
	if errors.Is(err, websocket.ErrBadHandshake) {
		return nil, fmt.Errorf("the address answered %s", response.Status)
	}
	return ws, err
}

// Accept upgrades a request and answers its handshake. The caller bounds the
// wait, by closing the network connection.
func Accept(w http.ResponseWriter, r *http.Request, key Key) (*Conn, error) {
	offered := websocket.Subprotocols(r)
	if len(offered) != 1 || !strings.HasPrefix(offered[0], subprotocolPrefix) {
		http.Error(w, "Bad Request", http.StatusBadRequest)
		return nil, errors.New("not a My_AI Relay client")
	}
	ws, err := upgrader.Upgrade(w, r, http.Header{"Sec-Websocket-Protocol": offered})
	if err != nil {
		return nil, err
	}
	s := &socket{Conn: ws}
	if offered[0] != subprotocol {
		s.refuse(closeWrongVersion, strconv.Itoa(Version))
		return nil, ErrWrongVersion
	}
	initiation, _ := base64.RawURLEncoding.DecodeString(r.URL.Query().Get(initiationParameter)) // A malformed one is too short.
	conn, err := handshake{key: key, prologue: []byte(subprotocol)}.respond(s, initiation)
	if errors.Is(err, ErrWrongHost) {
		s.refuse(closeWrongHost, "")
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return conn, nil
}

// A socket carries each frame as one binary WebSocket message.
type socket struct {
	*websocket.Conn
	frame bytes.Buffer
}

func (s *socket) readFrame(limit int) ([]byte, error) {
	s.SetReadLimit(int64(limit))
	kind, reader, err := s.NextReader()
	if err == nil {
		s.frame.Reset()
		_, err = s.frame.ReadFrom(reader)
	}
	switch {
	case errors.Is(err, websocket.ErrReadLimit):
		return nil, ErrTooLarge
	case err == nil && kind != websocket.BinaryMessage:
		return nil, errors.New("text frame")
	}
	return s.frame.Bytes(), err
}

func (s *socket) writeFrame(frame []byte) error {
	return s.WriteMessage(websocket.BinaryMessage, frame)
}

// refuse sends a close code, and waits for the answer: closing with unread
// input would reset the connection and could lose the code.
func (s *socket) refuse(code int, reason string) {
	defer s.Close()
	if s.WriteMessage(websocket.CloseMessage, websocket.FormatCloseMessage(code, reason)) != nil {
		return
	}
	for range 2 { // A client of another version may send a frame first.
		if _, err := s.readFrame(initiationBytes); err != nil {
			return
		}
	}
}
