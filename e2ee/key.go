// Package e2ee is the encrypted channel between a device and its host:
// Noise_IK_25519_AESGCM_SHA256 over a WebSocket, and the connection strings that
// introduce the two. docs/protocol.md specifies both.
//
// [Dial] and [Accept] return a [Conn], whose users never touch cryptography.
package e2ee

import (
	"crypto/ecdh"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/natefinch/atomic"
)

// A PublicKey identifies a host or a device.
type PublicKey [32]byte

// A Key is a lasting X25519 key pair.
type Key struct {
	Secret [32]byte
	Public PublicKey
}

// GenerateKey returns a new random key.
func GenerateKey() Key {
	var secret [32]byte
	_, _ = rand.Read(secret[:]) // It never fails.
	return keyFromSecret(secret)
}

func keyFromSecret(secret [32]byte) Key {
	private, _ := ecdh.X25519().NewPrivateKey(secret[:]) // Any 32 bytes are a key.
	return Key{secret, PublicKey(private.PublicKey().Bytes())}
}

// ReadKey reads a key file: the secret in hex.
func ReadKey(path string) (Key, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return Key{}, err
	}
	secret, err := hex.DecodeString(strings.TrimSpace(string(text)))
	if err != nil || len(secret) != len(Key{}.Secret) {
		return Key{}, fmt.Errorf("%s is damaged: restore it from a backup, or delete it and pair every device again", path)
	}
	return keyFromSecret([32]byte(secret)), nil
}

// ReadOrCreateKey reads a key file, after making it if there is none.
func ReadOrCreateKey(path string) (Key, error) {
	key, err := ReadKey(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return key, err
	}
	key = GenerateKey()
	return key, atomic.WriteFile(path, strings.NewReader(fmt.Sprintf("%x\n", key.Secret)))
}
