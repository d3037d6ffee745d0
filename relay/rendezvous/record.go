package rendezvous

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"encoding/base64"
	"encoding/json"

	"myai-relay/relay/protocol"
)

// label is fixed by the format, which client/link/rendezvous.ts reads.
const label = "myai-relay rendezvous 1"

// paddingBlock keeps a record's length from telling which tunnels are up.
const paddingBlock = 512

// A record says where the host is, and since when.
type record struct {
	Routes []protocol.Route `json:"routes"`
	At     int64            `json:"at"`
}

// newSealer cannot fail with a key of 32 bytes.
func newSealer(key []byte) cipher.AEAD {
	block, _ := aes.NewCipher(key)
	sealer, _ := cipher.NewGCMWithRandomNonce(block)
	return sealer
}

func seal(key []byte, r record) string {
	plain, _ := json.Marshal(r) // Strings and a number always encode.
	plain = append(plain, bytes.Repeat([]byte(" "), paddingBlock-len(plain)%paddingBlock)...)
	return base64.RawURLEncoding.EncodeToString(newSealer(key).Seal(nil, nil, plain, nil))
}
