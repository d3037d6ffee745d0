package protocol

import (
	"bytes"

	"myai-relay/agentloop/event"
	"myai-relay/agentloop/problem"
)

// A stream is one request to the model server, and its answer. It belongs to a device, and outlives a connection.
//
//	client                                    host
//	stream.open   the request, its first bytes   ->
//	stream.write  the rest, if there is more     ->
//	                                             <- stream: the head, the answer's bytes, the end
//	stream.ack    how much was consumed          ->
//	stream.close                                 ->
const (
	// OpenStream begins a stream, or takes it up on a new connection. Its body is the start of the request.
	OpenStream Method[StreamOpen, StreamUploaded] = "stream.open"
	// WriteStream has the next bytes of the request as its body.
	WriteStream Method[StreamPosition, None] = "stream.write"
	// AckStream says how much of the answer was consumed, which lets the host send more.
	AckStream Method[StreamPosition, None] = "stream.ack"
	// CloseStream stops the model if it is still at work, and frees the stream.
	CloseStream Method[Ref, None] = "stream.close"

	// ListStreamUse is for admins. It says what each device has asked for since the host started.
	ListStreamUse Method[None, []StreamUse] = "stream.use"
	// ListDirectModels returns the models that streams can use.
	ListDirectModels Method[None, []DirectModel] = "models.direct"

	Streamed Push[StreamPiece] = "stream"
)

const (
	// MaxStreamRequestBytes bounds the body of a stream's request.
	MaxStreamRequestBytes = 32 << 20
	// StreamWindowBytes is how far the host may send beyond what was acknowledged.
	StreamWindowBytes = 512 << 10
	// StreamLingerSeconds is how long a stream waits for its device to connect again.
	StreamLingerSeconds = 120
)

// StreamPurpose is the kind of a stream, which says what its bodies hold.
type StreamPurpose string

const (
	// StreamHTTP passes another program's request and the model server's answer.
	StreamHTTP StreamPurpose = "http"
	// StreamChat takes a [ChatRequest], and gives a [ChatPiece] on each line.
	StreamChat StreamPurpose = "chat"
	// StreamFill takes a [FillRequest], and gives plain text. It ends when a turn begins.
	StreamFill StreamPurpose = "fill"
)

// StreamBodies lists what streams carry. No method names these types, so tsgen finds them here.
type StreamBodies struct {
	Chat      ChatRequest `json:"chat"`
	ChatPiece ChatPiece   `json:"chatPiece"`
	Fill      FillRequest `json:"fill"`
}

type StreamOpen struct {
	// ID is random, and chosen by the client.
	ID   string        `json:"id"`
	Kind StreamPurpose `json:"kind"`
	// HTTP is for the kind http.
	HTTP *HTTPRequest `json:"http,omitempty"`
	// Size is that of the request's whole body.
	Size int64 `json:"size"`
	// Attempt counts the connections on which the client has opened the stream before.
	Attempt int `json:"attempt"`
	// Received is how much of the answer the client has. It is absent until the client has any piece.
	Received *int64 `json:"received,omitempty"`
}

type HTTPRequest struct {
	Method string `json:"method"`
	// Path has no query.
	Path    string            `json:"path"`
	Headers map[string]string `json:"headers"`
}

type HTTPHead struct {
	Status  int               `json:"status"`
	Headers map[string]string `json:"headers"`
}

type StreamUploaded struct {
	// Bytes is how much of the request's body the host has.
	Bytes int64 `json:"bytes"`
}

type StreamPosition struct {
	ID     string `json:"id"`
	Offset int64  `json:"offset"`
}

type StreamPiece struct {
	ID string `json:"id"`
	// Head comes with the first piece that a connection gets of an http stream.
	Head *HTTPHead `json:"head,omitempty"`
	// Data is in base64.
	Data []byte `json:"data,omitempty" ts:"string"`
	End  bool   `json:"end,omitempty"`
	// Error says why the stream ended before its answer did.
	Error *problem.Problem `json:"error,omitempty"`
}

// streamPieceBlock is the size to which pieces are padded, for the same reason as deltas.
const streamPieceBlock = 64

// Encode returns the message that pushes the piece.
func (p StreamPiece) Encode() []byte {
	message := Streamed.Encode(p)
	return append(message, bytes.Repeat([]byte(" "), (streamPieceBlock-len(message)%streamPieceBlock)%streamPieceBlock)...)
}

type ChatRequest struct {
	Model    string           `json:"model"`
	Messages []ChatMessage    `json:"messages"`
	Tools    []event.ToolSpec `json:"tools"`
}

type ChatMessage struct {
	Role string `json:"role" ts:"\"system\" | \"user\" | \"assistant\" | \"tool\""`
	Text string `json:"text"`
	// Images are in base64.
	Images [][]byte     `json:"images,omitempty" ts:"string[]"`
	Calls  []event.Call `json:"calls,omitempty"`
	// Answers is the call whose result a tool's message holds.
	Answers *event.Call `json:"answers,omitempty"`
}

// A ChatPiece has one of its fields.
type ChatPiece struct {
	Text     string      `json:"text,omitempty"`
	Thinking string      `json:"thinking,omitempty"`
	Call     *event.Call `json:"call,omitempty"`
}

type FillRequest struct {
	Model  string `json:"model"`
	Prefix string `json:"prefix"`
	Suffix string `json:"suffix"`
}

type DirectModel struct {
	event.ModelInfo
	// Window is in tokens.
	Window int `json:"window"`
	// Fills marks a model that may be able to fill in the middle of a text.
	Fills bool `json:"fills"`
}

type StreamUse struct {
	Device string `json:"device"`
	Name   string `json:"name"`
	// Requests counts those that named a model, apart from completions.
	Requests    int `json:"requests"`
	Completions int `json:"completions"`
	Running     int `json:"running"`
	// Millis is how long the finished ones took.
	Millis    int64  `json:"millis"`
	LastModel string `json:"lastModel"`
	LastAt    int64  `json:"lastAt"`
}
