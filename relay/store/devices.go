package store

import (
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"errors"
	"time"

	"myai-relay/e2ee"
	"myai-relay/relay/protocol"
)

// expiredInvitationMemory is how long an unused invitation is still known as expired, not as unknown.
const expiredInvitationMemory = 30 * 24 * time.Hour

// A Device is a paired key.
type Device struct {
	protocol.Device
	Key []byte
	// Notify says that the device has turned notifications on.
	Notify  bool
	revoked bool
}

// A Role is the rights that an invitation gives. Its values are stored.
type Role string

const (
	Ordinary Role = "ordinary"
	// Console is an admin until the host restarts.
	Console Role = "console"
	// Restricted is for a gateway whose messages a third party can read.
	Restricted Role = "restricted"
)

// An Invitation admits one device. Only a hash of its secret is stored.
type Invitation struct {
	ID     string
	Secret e2ee.Secret
	Role   Role
	// MadeBy is a device's ID, or empty for the host.
	MadeBy    string
	ExpiresAt time.Time
}

const selectDevices = `SELECT d.id, d.key, d.name, d.role = 'console', d.role = 'restricted',
	coalesce(inviter.name, ''), d.paired_at, d.last_seen, d.notify, d.revoked
	FROM devices d LEFT JOIN devices inviter ON inviter.id = d.invited_by `

func deviceFields(d *Device) []any {
	return []any{&d.ID, &d.Key, &d.Name, &d.Admin, &d.Restricted, &d.InvitedBy, &d.PairedAt, &d.LastSeen, &d.Notify, &d.revoked}
}

// Devices lists the paired devices, oldest first. Consoles are not among them.
func (s *Store) Devices() ([]Device, error) {
	return queryAll(s.db, deviceFields, selectDevices+"WHERE NOT d.revoked AND d.role != 'console' ORDER BY d.paired_at")
}

// Invite makes and stores an invitation.
func (s *Store) Invite(madeBy string, role Role, expiresAt time.Time) (Invitation, error) {
	invitation := Invitation{ID: newID(), Role: role, MadeBy: madeBy, ExpiresAt: expiresAt}
	_, _ = rand.Read(invitation.Secret[:]) // It never fails.
	hash := sha256.Sum256(invitation.Secret[:])
	return invitation, s.transact(func(tx *sql.Tx) error {
		forgotten := time.Now().Add(-expiredInvitationMemory).UnixMilli()
		if _, err := tx.Exec("DELETE FROM invitations WHERE used_by = '' AND expires_at < ?", forgotten); err != nil {
			return err
		}
		_, err := tx.Exec("INSERT INTO invitations (id, secret_hash, role, made_by, expires_at) VALUES (?, ?, ?, ?, ?)",
			invitation.ID, hash[:], role, madeBy, expiresAt.UnixMilli())
		return err
	})
}

// Admit returns the device that holds key, pairing it if secret is a good
// invitation. used is that invitation's ID if this call used it up. A refusal
// is a [problem.Problem].
func (s *Store) Admit(key e2ee.PublicKey, secret []byte, name string) (device Device, used string, err error) {
	err = s.transact(func(tx *sql.Tx) error {
		device, err = queryOne(tx, deviceFields, selectDevices+"WHERE d.key = ?", key[:])
		known := err == nil
		switch {
		case !known && !errors.Is(err, ErrNotFound):
			return err
		case device.revoked:
			return protocol.ErrRevoked
		}

		invitation, err := findInvitation(tx, secret)
		switch {
		case known && (err != nil || invitation.Role != Ordinary):
			return nil // A paired device needs no invitation, and none changes its rights.
		case err != nil:
			return err
		case !known:
			if device, err = addDevice(tx, key, name, invitation); err != nil {
				return err
			}
		}
		used = invitation.ID
		_, err = tx.Exec("UPDATE invitations SET used_by = ? WHERE id = ?", device.ID, used)
		return err
	})
	return device, used, err
}

// findInvitation returns the invitation with this secret, if it can still be used.
func findInvitation(tx *sql.Tx, secret []byte) (Invitation, error) {
	if len(secret) == 0 {
		return Invitation{}, protocol.ErrNotPaired
	}
	var (
		found         Invitation
		expiresAt     int64
		used, revoked bool
	)
	hash := sha256.Sum256(secret)
	err := tx.QueryRow(`SELECT id, role, made_by, expires_at, used_by != '',
			EXISTS (SELECT 1 FROM devices d WHERE d.revoked AND d.id = iif(used_by = '', made_by, used_by))
		FROM invitations WHERE secret_hash = ?`, hash[:]).Scan(&found.ID, &found.Role, &found.MadeBy, &expiresAt, &used, &revoked)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		err = protocol.ErrInvitationUnknown
	case err != nil:
	case revoked:
		err = protocol.ErrRevoked
	case used:
		err = protocol.ErrInvitationUsed
	case time.Now().UnixMilli() >= expiresAt:
		err = protocol.ErrInvitationExpired
	}
	return found, err
}

func addDevice(tx *sql.Tx, key e2ee.PublicKey, name string, invitation Invitation) (Device, error) {
	id, now := newID(), time.Now().UnixMilli()
	_, err := tx.Exec("INSERT INTO devices (id, key, name, role, invited_by, paired_at, last_seen) VALUES (?, ?, ?, ?, ?, ?, ?)",
		id, key[:], name, invitation.Role, invitation.MadeBy, now, now)
	if err != nil {
		return Device{}, err
	}
	return queryOne(tx, deviceFields, selectDevices+"WHERE d.id = ?", id)
}

// Revoke refuses a device's key from now on, with its invitation and the unused ones that it made.
func (s *Store) Revoke(id string) error {
	return s.updateOne("UPDATE devices SET revoked = 1 WHERE id = ? AND NOT revoked", id)
}

func (s *Store) RenameDevice(id, name string) error {
	return s.updateOne("UPDATE devices SET name = ? WHERE id = ? AND NOT revoked", name, id)
}

func (s *Store) SetNotify(id string, on bool) error {
	return s.updateOne("UPDATE devices SET notify = ? WHERE id = ? AND NOT revoked", on, id)
}

// MarkSeen records when devices were last connected, in Unix milliseconds by ID.
func (s *Store) MarkSeen(seen map[string]int64) error {
	return s.transact(func(tx *sql.Tx) error {
		for id, at := range seen {
			if _, err := tx.Exec("UPDATE devices SET last_seen = ? WHERE id = ?", at, id); err != nil {
				return err
			}
		}
		return nil
	})
}

// ForgetConsoles ends the rights of every console opened so far.
func (s *Store) ForgetConsoles() error {
	_, err := s.db.Exec("DELETE FROM devices WHERE role = 'console'; DELETE FROM invitations WHERE role = 'console'")
	return err
}

// DateRoutes returns the time in Unix milliseconds, but always more than it has
// returned before: devices refuse routes that seem older than those that they have.
func (s *Store) DateRoutes(now time.Time) (int64, error) {
	return queryOne(s.db, func(at *int64) []any { return []any{at} },
		"UPDATE clock SET routes_at = max(routes_at + 1, ?) RETURNING routes_at", now.UnixMilli())
}

func newID() string {
	var id [6]byte
	_, _ = rand.Read(id[:]) // It never fails.
	return hex.EncodeToString(id[:])
}
