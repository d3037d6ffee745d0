package e2ee

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"math"
	"strings"
)

const (
	inviteFormat  = 1
	checksumBytes = 3
	httpsFlag     = 0x80
	pagePath      = "/router.html#d="
	// maxLinkBytes fits a version 13 QR code: 69 modules, or 77 columns with its margin.
	maxLinkBytes = 425
)

// A Secret admits one device.
type Secret [16]byte

// An Invite is what a connection string holds.
type Invite struct {
	Host      PublicKey
	Secret    Secret
	Addresses []Address
}

// An Address is one way to the host.
type Address struct {
	// URL starts with http:// or https://, and has 255 bytes at most after that.
	URL string
	// Kind is 0 for a direct address, 1 for a tunnel and 2 for a tunnel that reveals the host's IP address.
	Kind byte
}

// Link returns the connection string. Everything is in the fragment, which a
// browser keeps to itself. Addresses that would not fit a terminal's QR code are
// left off the end: a device learns them all once it has connected.
func (i Invite) Link(page string) string {
	for {
		link := page + pagePath + base64.RawURLEncoding.EncodeToString(i.encode())
		if len(link) <= maxLinkBytes || len(i.Addresses) <= 1 {
			return link
		}
		i.Addresses = i.Addresses[:len(i.Addresses)-1]
	}
}

func (i Invite) encode() []byte {
	data := append([]byte{inviteFormat}, i.Host[:]...)
	data = append(append(data, i.Secret[:]...), byte(len(i.Addresses)))
	for _, address := range i.Addresses {
		scheme, rest, _ := strings.Cut(address.URL, "://")
		flags := address.Kind
		if scheme == "https" {
			flags |= httpsFlag
		}
		rest = rest[:min(len(rest), math.MaxUint8)]
		data = append(append(data, flags, byte(len(rest))), rest...)
	}
	checksum := sha256.Sum256(data)
	data = append(data, checksum[:checksumBytes]...)
	// Whole base64 groups let a reader ignore whatever was pasted after the string.
	return append(data, make([]byte, (3-len(data)%3)%3)...)
}

// ParseInvite reads a connection string exactly as [Invite.Link] wrote it.
func ParseInvite(link string) (Invite, error) {
	_, encoded, _ := strings.Cut(link, pagePath)
	data, err := base64.RawURLEncoding.DecodeString(encoded)
	reader := bytes.NewBuffer(data)
	next := func() byte {
		b, _ := reader.ReadByte() // Input that ends early fails the comparison below.
		return b
	}
	var invite Invite
	next()
	copy(invite.Host[:], reader.Next(len(invite.Host)))
	copy(invite.Secret[:], reader.Next(len(invite.Secret)))
	for range next() {
		flags, scheme := next(), "http://"
		if flags&httpsFlag != 0 {
			scheme = "https://"
		}
		invite.Addresses = append(invite.Addresses, Address{scheme + string(reader.Next(int(next()))), flags &^ httpsFlag})
	}
	if err != nil || !bytes.Equal(invite.encode(), data) {
		return Invite{}, errors.New("the connection string is cut short or damaged")
	}
	return invite, nil
}
