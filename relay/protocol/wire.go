// Package protocol defines what clients and the host say to each other inside
// the encrypted channel. docs/protocol.md describes it in prose; the TypeScript
// types in client/link/protocol.gen.ts are generated from it.
package protocol

//go:generate go run ./tsgen ../../client/link/protocol.gen.ts

import (
	"bytes"
	"encoding/json"

	"myai-relay/agentloop/problem"
)

// Limits. Whatever exceeds one is refused by name.
const (
	// MaxMessageBytes bounds the text of a user's message with its inline attachments.
	MaxMessageBytes = 1 << 20
	// MaxAttachmentBytes bounds one uploaded file.
	MaxAttachmentBytes = 25 << 20
	// MaxRequestBytes bounds one request. JSON can spend six bytes on one of a message.
	MaxRequestBytes = 8 * MaxMessageBytes
	// MaxHostMessageBytes bounds what a client takes from the host at once: an update with one very large event.
	MaxHostMessageBytes = 8 * MaxRequestBytes
	// MaxHelloBytes bounds the first request, which anyone can send.
	MaxHelloBytes = 512
	// MaxNameBytes bounds the name of a device.
	MaxNameBytes = 64
	// UploadChunkBytes is how much bulk data one request carries.
	UploadChunkBytes = 256 << 10
)

// A Method is a request from a client, with parameters P and result R.
type Method[P, R any] string

// A Push is a message that the host sends unasked.
type Push[P any] string

// None stands for no parameters or no result.
type None struct{}

// An Envelope is one message. A request has Method, and an ID if it wants a
// reply. A reply has that ID and Data or Error. A push has Push.
type Envelope struct {
	ID     int64            `json:"id,omitempty"`
	Method string           `json:"method,omitempty"`
	Push   string           `json:"push,omitempty"`
	Data   json.RawMessage  `json:"data,omitempty"`
	Error  *problem.Problem `json:"error,omitempty"`
	// Body is bulk data. On the wire it follows the JSON after a zero byte.
	Body []byte `json:"-"`
}

// Encode returns the envelope as one message. Data must be valid JSON.
func (e Envelope) Encode() []byte {
	data := e.Data
	e.Data = nil
	message := mustMarshal(e)
	// Data is spliced in, because the encoder would scan all of it again.
	if data != nil {
		message = append(message[:len(message)-1], `,"data":`...)
		message = append(append(message, data...), '}')
	}
	if e.Body != nil {
		message = append(append(message, 0), e.Body...)
	}
	return message
}

// Decode reads a message that is not a delta. Body shares the message's memory.
func Decode(message []byte) (Envelope, error) {
	var e Envelope
	text, body, _ := bytes.Cut(message, []byte{0})
	err := json.Unmarshal(text, &e)
	e.Body = body
	return e, err
}

// Encode returns the message that pushes data.
func (p Push[P]) Encode(data P) []byte {
	return Envelope{Push: string(p), Data: mustMarshal(data)}.Encode()
}

// deltaBlock is the size to which deltas are padded. Without padding, frame
// sizes would give a tunnel the length of each token, and so much of the text.
const deltaBlock = 24

// EncodeDelta returns the message that appends text to a stream: [stream, text].
func EncodeDelta(stream int, text string) []byte {
	var message bytes.Buffer
	encoder := json.NewEncoder(&message)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode([2]any{stream, text}) // A number and a string always encode.
	for message.Len()%deltaBlock != 0 {
		message.WriteByte(' ')
	}
	return message.Bytes()
}

// DecodeDelta reads a delta. It reports false for any other message.
func DecodeDelta(message []byte) (stream int, text string, ok bool) {
	ok = bytes.HasPrefix(message, []byte("[")) && json.Unmarshal(message, &[2]any{&stream, &text}) == nil
	return stream, text, ok
}

func mustMarshal(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err) // Wire types hold nothing that JSON cannot express.
	}
	return data
}
