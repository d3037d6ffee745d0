package e2ee

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flynn/noise"
)

const protocolName = "Noise_IK_25519_AESGCM_SHA256"

// A publishedVector is in the format of the Noise wiki.
type publishedVector struct {
	Name          string   `json:"protocol_name"`
	Prologue      hexBytes `json:"init_prologue"`
	InitStatic    hexBytes `json:"init_static"`
	InitEphemeral hexBytes `json:"init_ephemeral"`
	RespStatic    hexBytes `json:"resp_static"`
	RespEphemeral hexBytes `json:"resp_ephemeral"`
	Messages      []publishedMessage
}

type publishedMessage struct{ Payload, Ciphertext hexBytes }

// TestVectorsOfTheNoiseModule runs those that come with flynn/noise. That library made
// them itself, so they check how this package sets it up, and not the library.
func TestVectorsOfTheNoiseModule(t *testing.T) {
	module := must(exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/flynn/noise").Output())
	text := must(os.ReadFile(filepath.Join(strings.TrimSpace(string(module)), "vectors.txt")))
	var vectors []publishedVector
	for block := range strings.SplitSeq(string(text), "\n\n") {
		lines, found := strings.CutPrefix(block, "handshake="+protocolName+"\n")
		if !found {
			continue
		}
		field := map[string]hexBytes{}
		for line := range strings.FieldsSeq(lines) {
			name, value, _ := strings.Cut(line, "=")
			field[name] = must(hex.DecodeString(value))
		}
		v := publishedVector{
			Prologue: field["prologue"], InitStatic: field["init_static"], InitEphemeral: field["gen_init_ephemeral"],
			RespStatic: field["resp_static"], RespEphemeral: field["gen_resp_ephemeral"],
		}
		for i := range 4 {
			v.Messages = append(v.Messages, publishedMessage{field[fmt.Sprintf("msg_%d_payload", i)], field[fmt.Sprintf("msg_%d_ciphertext", i)]})
		}
		vectors = append(vectors, v)
	}
	runPublished(t, vectors)
}

// TestVectorsOfAnotherImplementation runs a file such as cacophony's.
func TestVectorsOfAnotherImplementation(t *testing.T) {
	path := os.Getenv("NOISE_VECTORS")
	if path == "" {
		t.Skip("NOISE_VECTORS names no file")
	}
	var file struct{ Vectors []publishedVector }
	if err := json.Unmarshal(must(os.ReadFile(path)), &file); err != nil {
		t.Fatal(err)
	}
	runPublished(t, slices.DeleteFunc(file.Vectors, func(v publishedVector) bool { return v.Name != protocolName }))
}

func runPublished(t *testing.T, vectors []publishedVector) {
	if len(vectors) == 0 {
		t.Fatal("there is no vector for " + protocolName)
	}
	for _, v := range vectors {
		v.run(t)
	}
}

func (v publishedVector) run(t *testing.T) {
	device := fixedHandshake([32]byte(v.InitStatic), [32]byte(v.InitEphemeral))
	host := fixedHandshake([32]byte(v.RespStatic), [32]byte(v.RespEphemeral))
	device.prologue, host.prologue = v.Prologue, v.Prologue
	sides := []*noise.HandshakeState{must(device.start(host.key.Public[:])), must(host.start(nil))}

	var ciphers [2]*noise.CipherState
	for i, message := range v.Messages {
		var sealed []byte
		var err error
		if i >= len(sides) {
			sealed, err = ciphers[i%2].Encrypt(nil, nil, message.Payload)
		} else if sealed, ciphers[0], ciphers[1], err = sides[i].WriteMessage(nil, message.Payload); err == nil {
			_, _, _, err = sides[1-i].ReadMessage(nil, sealed)
		}
		if err != nil || !bytes.Equal(sealed, message.Ciphertext) {
			t.Fatalf("message %d: got %x, %v", i, sealed, err)
		}
	}
}
