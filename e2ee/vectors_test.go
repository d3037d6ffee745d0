package e2ee

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"flag"
	"io"
	"os"
	"reflect"
	"slices"
	"testing"
)

var update = flag.Bool("update", false, "rewrite testdata/vectors.json")

const vectorsFile = "testdata/vectors.json"

type hexBytes []byte

func (h hexBytes) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, h), nil }

func (h *hexBytes) UnmarshalText(text []byte) (err error) {
	*h, err = hex.DecodeString(string(text))
	return err
}

// vectors is shared with the TypeScript client's tests. Everything in it is seen from the device.
type vectors struct {
	DeviceSecret    hexBytes      `json:"deviceSecret"`
	DeviceEphemeral hexBytes      `json:"deviceEphemeral"`
	HostPublic      hexBytes      `json:"hostPublic"`
	Initiation      hexBytes      `json:"initiation"`
	Sent            string        `json:"sent"`
	SentFrame       hexBytes      `json:"sentFrame"`
	Cases           []receiveCase `json:"cases"`
	InviteSecret    hexBytes      `json:"inviteSecret"`
	Link            string        `json:"link"`
}

type receiveCase struct {
	Name string `json:"name"`
	// Frames start with the handshake's response.
	Frames   []hexBytes `json:"frames"`
	Messages []string   `json:"messages"`
	// Fails is "handshake", "transport" or empty.
	Fails string `json:"fails"`
}

// A tape plays frames to its reader, and records what is written.
type tape struct {
	in, out [][]byte
	closed  bool
}

func (t *tape) readFrame(limit int) ([]byte, error) {
	if len(t.in) == 0 {
		return nil, io.EOF
	}
	frame := bytes.Clone(t.in[0])
	if t.in = t.in[1:]; len(frame) > limit {
		return nil, ErrTooLarge
	}
	return frame, nil
}

func (t *tape) writeFrame(frame []byte) error {
	t.out = append(t.out, bytes.Clone(frame))
	return nil
}

func (t *tape) Close() error {
	t.closed = true
	return nil
}

func filled(b byte) [32]byte { return [32]byte(bytes.Repeat([]byte{b}, 32)) }

func fixedHandshake(secret, ephemeral [32]byte) handshake {
	return handshake{key: keyFromSecret(secret), prologue: []byte(subprotocol), random: bytes.NewReader(ephemeral[:])}
}

func (t *tape) connect(initiation []byte) (carrier, error) { return t, t.writeFrame(initiation) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// fixedPair returns both ends of a connection whose keys are all known, with the tapes that they write to.
func fixedPair(hostEphemeral byte) (device, host *Conn, deviceTape, hostTape *tape) {
	hostKey := keyFromSecret(filled(3)).Public
	first := &tape{}
	_, _ = fixedHandshake(filled(1), filled(2)).initiate(first.connect, hostKey) // Only its initiation is wanted.
	hostTape = &tape{}
	host = must(fixedHandshake(filled(3), filled(hostEphemeral)).respond(hostTape, first.out[0]))
	deviceTape = &tape{in: slices.Clone(hostTape.out)}
	device = must(fixedHandshake(filled(1), filled(2)).initiate(deviceTape.connect, hostKey))
	return device, host, deviceTape, hostTape
}

func makeVectors(t *testing.T) vectors {
	device, host, deviceTape, hostTape := fixedPair(4)
	_, otherHost, _, otherTape := fixedPair(5)
	host.payloadBytes = 8
	for _, err := range []error{
		device.Write([]byte("hello")), otherHost.Write([]byte("first")),
		host.Write([]byte("first")), host.Write([]byte("découpé en trois")),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	response, one, parts := hostTape.out[0], hostTape.out[1], hostTape.out[2:]
	unknownFlag := must(host.send.Encrypt(nil, nil, []byte{2, 'x'}))
	flipped := func(frame []byte, at int) []byte {
		frame = bytes.Clone(frame)
		frame[at] ^= 1
		return frame
	}
	testCase := func(name, fails string, messages []string, frames ...[]byte) receiveCase {
		c := receiveCase{Name: name, Fails: fails, Messages: append([]string{}, messages...)}
		for _, frame := range frames {
			c.Frames = append(c.Frames, frame)
		}
		return c
	}
	first, both := []string{"first"}, []string{"first", "découpé en trois"}
	secret, ephemeral := filled(1), filled(2)
	invite := Invite{Host: device.Peer, Secret: Secret(bytes.Repeat([]byte{9}, 16)), Addresses: []Address{
		{"http://192.168.1.20:8765", 0}, {"https://one-two.example.com", 1}, {"https://ab-203-0-113-7.example.net", 2},
	}}
	return vectors{
		DeviceSecret: secret[:], DeviceEphemeral: ephemeral[:], HostPublic: device.Peer[:],
		Initiation: deviceTape.out[0], Sent: "hello", SentFrame: deviceTape.out[1],
		InviteSecret: invite.Secret[:], Link: invite.Link("https://one-two.example.com"),
		Cases: []receiveCase{
			testCase("whole and split messages", "", both, response, one, parts[0], parts[1], parts[2]),
			testCase("altered ephemeral key", "handshake", nil, flipped(response, 0)),
			testCase("altered response tag", "handshake", nil, flipped(response, 47)),
			testCase("short response", "handshake", nil, response[:40]),
			testCase("all-zero response", "handshake", nil, make([]byte, 48)),
			testCase("altered frame", "transport", nil, response, flipped(one, 2)),
			testCase("truncated frame", "transport", nil, response, one[:len(one)-1]),
			testCase("empty frame", "transport", nil, response, []byte{}),
			testCase("replayed frame", "transport", first, response, one, one),
			testCase("reordered frames", "transport", first, response, one, parts[1], parts[0]),
			testCase("dropped frame", "transport", nil, response, parts[0]),
			testCase("reflected frame", "transport", nil, response, deviceTape.out[1]),
			testCase("frame of another connection", "transport", nil, response, otherTape.out[1]),
			testCase("unknown continuation byte", "transport", both, response, one, parts[0], parts[1], parts[2], unknownFlag),
		},
	}
}

func TestVectors(t *testing.T) {
	made := makeVectors(t)
	if *update {
		if err := os.WriteFile(vectorsFile, append(must(json.MarshalIndent(made, "", "  ")), '\n'), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	var stored vectors
	decoder := json.NewDecoder(bytes.NewReader(must(os.ReadFile(vectorsFile))))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&stored); err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(stored, made) {
		t.Fatal("the bytes on the wire differ from the vectors, which breaks released clients")
	}
	for _, c := range stored.Cases {
		t.Run(c.Name, func(t *testing.T) {
			messages, fails := play(stored, c)
			if fails != c.Fails || !slices.Equal(messages, c.Messages) {
				t.Errorf("got %q and failure %q, want %q and %q", messages, fails, c.Messages, c.Fails)
			}
		})
	}
}

func play(v vectors, c receiveCase) (messages []string, fails string) {
	wire := &tape{}
	for _, frame := range c.Frames {
		wire.in = append(wire.in, frame)
	}
	conn, err := fixedHandshake([32]byte(v.DeviceSecret), [32]byte(v.DeviceEphemeral)).initiate(wire.connect, PublicKey(v.HostPublic))
	if err != nil {
		return nil, "handshake"
	}
	for len(wire.in) > 0 {
		message, err := conn.Read(1000)
		if err != nil && wire.closed {
			return messages, "transport"
		}
		messages = append(messages, string(message))
	}
	return messages, ""
}
