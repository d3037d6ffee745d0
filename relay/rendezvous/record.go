package rendezvous

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/ecdh"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"

	"myai-relay/relay/protocol"
)

// Fixed by the format, which client/link/rendezvous.ts reads.
const (
	topicInfo  = "myai-relay rendezvous 1 topic"
	keyInfo    = "myai-relay rendezvous 1 key"
	topicBytes = 24
	keyBytes   = 32
)

// paddingBlock keeps a record's length from telling which tunnels are up.
const paddingBlock = 512

// A record says where the host is.
type record struct {
	Routes []protocol.Route `json:"routes"`
	// At is when the routes last changed, in Unix milliseconds.
	At int64 `json:"at"`
}

// A mailbox is what the host and one device can both derive, and nobody else.
type mailbox struct {
	topic  string
	sealer cipher.AEAD
}

func deriveMailbox(hostKey *ecdh.PrivateKey, deviceKey []byte) (mailbox, error) {
	public, err := ecdh.X25519().NewPublicKey(deviceKey)
	if err != nil {
		return mailbox{}, err
	}
	secret, err := hostKey.ECDH(public)
	if err != nil {
		return mailbox{}, err
	}
	// With these fixed sizes, none of the following can fail.
	topic, _ := hkdf.Key(sha256.New, secret, nil, topicInfo, topicBytes)
	key, _ := hkdf.Key(sha256.New, secret, nil, keyInfo, keyBytes)
	block, _ := aes.NewCipher(key)
	sealer, _ := cipher.NewGCMWithRandomNonce(block)
	return mailbox{base64.RawURLEncoding.EncodeToString(topic), sealer}, nil
}

func (m mailbox) seal(r record) string {
	plain, _ := json.Marshal(r) // Strings and a number always encode.
	plain = append(plain, bytes.Repeat([]byte(" "), paddingBlock-len(plain)%paddingBlock)...)
	return base64.RawURLEncoding.EncodeToString(m.sealer.Seal(nil, nil, plain, nil))
}
