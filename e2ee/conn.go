package e2ee

import (
	"errors"
	"fmt"
	"sync"

	"github.com/flynn/noise"
)

const (
	// maxFrameBytes is the limit of the Noise specification.
	maxFrameBytes = 65535
	// frameOverhead is the continuation byte and the GCM tag.
	frameOverhead = 1 + 16
	// The host's frames are small so that a client on a slow link hears one often.
	hostPayloadBytes   = 8 << 10
	devicePayloadBytes = maxFrameBytes - frameOverhead
)

// The first byte of a frame says whether its message goes on in the next.
const (
	lastFrame  = 0
	moreFrames = 1
)

// ErrTooLarge reports a message over the reader's limit.
var ErrTooLarge = errors.New("message too large")

// A carrier moves whole frames, in order.
type carrier interface {
	// readFrame fails, without reading it, on a frame over limit. The frame is valid until the next call.
	readFrame(limit int) ([]byte, error)
	writeFrame(frame []byte) error
	Close() error
}

// A Conn carries messages as sealed frames. Each direction has its own key and
// counts its frames, so one that is altered, replayed, reordered or reflected
// fails to open. Any failure closes the connection.
//
// One goroutine may read while any number write.
type Conn struct {
	// Peer is the other side's lasting key. On the host it is only a claim until
	// a message has been read, because a first handshake message can be replayed.
	Peer PublicKey
	// OnFrame, if set, is called by Read for each frame that does not end its message.
	OnFrame func()

	carrier carrier
	receive *noise.CipherState

	sendMu       sync.Mutex
	send         *noise.CipherState
	sendBuffer   []byte
	payloadBytes int
}

// Read returns the next message, of limit bytes at most.
func (c *Conn) Read(limit int) (message []byte, err error) {
	defer c.closeOnError(&err)
	for {
		sealed, err := c.carrier.readFrame(min(limit-len(message)+frameOverhead, maxFrameBytes))
		if err != nil {
			return nil, err
		}
		frame, err := c.receive.Decrypt(sealed[:0], nil, sealed)
		if err != nil {
			return nil, fmt.Errorf("open frame: %w", err)
		}
		if len(frame) < 2 || frame[0] > moreFrames {
			return nil, errors.New("malformed frame")
		}
		message = append(message, frame[1:]...)
		if frame[0] == lastFrame {
			return message, nil
		}
		if c.OnFrame != nil {
			c.OnFrame()
		}
	}
}

// Write sends a message, which must not be empty.
func (c *Conn) Write(message []byte) (err error) {
	c.sendMu.Lock()
	defer c.sendMu.Unlock()
	defer c.closeOnError(&err)
	for len(message) > 0 {
		size, kind := len(message), byte(lastFrame)
		if size > c.payloadBytes {
			size, kind = c.payloadBytes, moreFrames
		}
		frame := append(append(c.sendBuffer[:0], kind), message[:size]...)
		if c.sendBuffer, err = c.send.Encrypt(frame[:0], nil, frame); err != nil {
			return err
		}
		if err := c.carrier.writeFrame(c.sendBuffer); err != nil {
			return err
		}
		message = message[size:]
	}
	return nil
}

// Close ends the connection, and with it any Read or Write.
func (c *Conn) Close() error { return c.carrier.Close() }

func (c *Conn) closeOnError(err *error) {
	if *err != nil {
		c.Close()
	}
}
