package e2ee

import (
	"errors"
	"io"

	"github.com/flynn/noise"
)

// Both handshake messages have an empty payload, and so a fixed size.
const (
	initiationBytes = 32 + (32 + 16) + 16
	responseBytes   = 32 + 16
)

// ErrWrongHost reports a handshake that was made for another host's key.
var ErrWrongHost = errors.New("another host answers at this address")

// A handshake holds what one side brings to the Noise exchange.
type handshake struct {
	key      Key
	prologue []byte
	// random yields the ephemeral key. Nil means crypto/rand.
	random io.Reader
}

func (h handshake) start(host []byte) (*noise.HandshakeState, error) {
	return noise.NewHandshakeState(noise.Config{
		CipherSuite:   noise.NewCipherSuite(noise.DH25519, noise.CipherAESGCM, noise.HashSHA256),
		Pattern:       noise.HandshakeIK,
		Initiator:     host != nil,
		Prologue:      h.prologue,
		Random:        h.random,
		StaticKeypair: noise.DHKey{Private: h.key.Secret[:], Public: h.key.Public[:]},
		PeerStatic:    host,
	})
}

// initiate hands its first message to connect, which opens the carrier with it.
func (h handshake) initiate(connect func(initiation []byte) (carrier, error), host PublicKey) (*Conn, error) {
	state, err := h.start(host[:])
	if err != nil {
		return nil, err
	}
	initiation, _, _, err := state.WriteMessage(nil, nil)
	if err != nil {
		return nil, err
	}
	c, err := connect(initiation)
	if err != nil {
		return nil, err
	}
	response, err := c.readFrame(responseBytes)
	if err != nil {
		return nil, err
	}
	_, send, receive, err := state.ReadMessage(nil, response)
	if err != nil {
		return nil, ErrWrongHost
	}
	return &Conn{Peer: host, carrier: c, send: send, receive: receive, payloadBytes: devicePayloadBytes}, nil
}

func (h handshake) respond(c carrier, initiation []byte) (*Conn, error) {
	if len(initiation) != initiationBytes {
		return nil, errors.New("malformed initiation")
	}
	state, err := h.start(nil)
	if err != nil {
		return nil, err
	}
	if _, _, _, err := state.ReadMessage(nil, initiation); err != nil {
		return nil, ErrWrongHost
	}
	response, receive, send, err := state.WriteMessage(nil, nil)
	if err != nil {
		return nil, err
	}
	conn := &Conn{Peer: PublicKey(state.PeerStatic()), carrier: c, send: send, receive: receive, payloadBytes: hostPayloadBytes}
	return conn, c.writeFrame(response)
}
