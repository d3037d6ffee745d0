package ntfy

import (
	"crypto/ecdh"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/base64"

	"myai-relay/e2ee"
)

const (
	topicBytes = 24
	keyBytes   = 32
)

// Topics gives each device a topic and a key that only it and the host can work
// out: HKDF-SHA256, without salt, of the X25519 secret of their lasting keys.
type Topics struct {
	// Server is the URL of an ntfy server, without a final slash.
	Server  string
	HostKey e2ee.Key
	// Label keeps the topics and keys of different uses unrelated.
	Label string
}

// URL returns a device's topic. Whoever knows it can read the topic and post to it.
func (t Topics) URL(device e2ee.PublicKey) string {
	return t.Server + "/" + base64.RawURLEncoding.EncodeToString(t.derive(device, " topic", topicBytes))
}

// Key returns the 32 bytes with which to seal a device's messages.
func (t Topics) Key(device e2ee.PublicKey) []byte {
	return t.derive(device, " key", keyBytes)
}

func (t Topics) derive(device e2ee.PublicKey, use string, size int) []byte {
	// Any 32 bytes are a key.
	private, _ := ecdh.X25519().NewPrivateKey(t.HostKey.Secret[:])
	public, _ := ecdh.X25519().NewPublicKey(device[:])
	secret, err := private.ECDH(public)
	if err != nil {
		// A key of low order passes no handshake. Should one come here, it shares no secret.
		secret = t.HostKey.Secret[:]
	}
	derived, _ := hkdf.Key(sha256.New, secret, nil, t.Label+use, size) // Only a huge size fails.
	return derived
}
