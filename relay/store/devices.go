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
	// Guest is for someone other than the host's owner.
	Guest Role = "guest"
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

const selectDevices = `SELECT d.id, d.key, d.name, d.role = 'console', d.role = 'restricted', d.role = 'guest',
	d.invited_by, coalesce(inviter.name, ''), d.paired_at, d.last_seen, d.notify, d.revoked
	FROM devices d LEFT JOIN devices inviter ON inviter.id = d.invited_by `

func deviceFields(d *Device) []any {
	return []any{&d.ID, &d.Key, &d.Name, &d.Admin, &d.Restricted, &d.Guest, &d.Inviter, &d.InvitedBy, &d.PairedAt, &d.LastSeen, &d.Notify, &d.revoked}
}

// Devices lists the paired devices, oldest first. Consoles are not among them.
func (s *Store) Devices() ([]Device, error) {
	return queryAll(s.db, deviceFields, selectDevices+"WHERE NOT d.revoked AND d.role != 'console' ORDER BY d.paired_at, d.rowid")
}

// Invite makes and stores an invitation.
func (s *Store) Invite(madeBy string, role Role, expiresAt time.Time) (Invitation, error) {
	invitation := Invitation{ID: newID(), Role: role, MadeBy: madeBy, ExpiresAt: expiresAt}
	_, _ = rand.Read(invitation.Secret[:]) // It never fails.
	hash := sha256.Sum256(invitation.Secret[:])
	insert := func(tx *sql.Tx) error {
		forgotten := time.Now().Add(-expiredInvitationMemory).UnixMilli()
		if _, err := tx.Exec("DELETE FROM invitations WHERE used_by = '' AND expires_at < ?", forgotten); err != nil {
			return err
		}
		_, err := tx.Exec("INSERT INTO invitations (id, secret_hash, role, made_by, expires_at) VALUES (?, ?, ?, ?, ?)",
			invitation.ID, hash[:], role, madeBy, expiresAt.UnixMilli())
		return err
	}
	if role == Console { // The console is where room is made.
		return invitation, WithReserve(s.path, func() error { return s.transact(insert) })
	}
	return invitation, s.transact(insert)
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
			return nil // A paired device needs no invitation, and none takes its rights away.
		case err != nil:
			return err
		case !known || device.Guest:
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

// addDevice also serves a guest who was given an ordinary invitation, and who keeps the same ID.
func addDevice(tx *sql.Tx, key e2ee.PublicKey, name string, invitation Invitation) (Device, error) {
	now := time.Now().UnixMilli()
	id, err := queryOne(tx, column[string], `INSERT INTO devices (id, key, name, role, invited_by, paired_at, last_seen) VALUES (?, ?, ?, ?, ?, ?, ?)
		ON CONFLICT (key) DO UPDATE SET role = excluded.role, invited_by = excluded.invited_by RETURNING id`,
		newID(), key[:], name, invitation.Role, invitation.MadeBy, now, now)
	if err == nil && invitation.Role != Console {
		_, err = tx.Exec("INSERT OR IGNORE INTO unseen_pairings SELECT id, ?1 FROM devices WHERE id != ?1 AND role = 'ordinary' AND NOT revoked", id)
	}
	if err != nil {
		return Device{}, err
	}
	return queryOne(tx, deviceFields, selectDevices+"WHERE d.id = ?", id)
}

// UnseenPairings lists the devices that paired after this one and that it has not been shown, revoked ones included.
func (s *Store) UnseenPairings(device string) ([]Device, error) {
	return queryAll(s.db, deviceFields,
		selectDevices+"WHERE d.id IN (SELECT paired FROM unseen_pairings WHERE device = ?) ORDER BY d.paired_at, d.rowid", device)
}

// MarkPairingSeen records that a device has shown its user the pairing of another.
func (s *Store) MarkPairingSeen(device, paired string) error {
	_, err := s.db.Exec("DELETE FROM unseen_pairings WHERE device = ? AND paired = ?", device, paired)
	return err
}

// withInvitees names a device and all that it invited, directly or not.
const withInvitees = "WITH RECURSIVE invitees (id) AS (VALUES (?1) UNION SELECT d.id FROM devices d JOIN invitees ON d.invited_by = invitees.id) "

// Revoke refuses a device and all that it invited, directly or not: their keys, their
// invitations and the unused ones that they made. It returns them, the named one first.
func (s *Store) Revoke(id string) (revoked []Device, err error) {
	err = s.transact(func(tx *sql.Tx) error {
		revoked, err = queryAll(tx, deviceFields, withInvitees+selectDevices+"WHERE d.id IN invitees AND NOT d.revoked ORDER BY d.id != ?1, d.paired_at, d.rowid", id)
		if err != nil {
			return err
		}
		if len(revoked) == 0 {
			return ErrNotFound
		}
		_, err = tx.Exec(withInvitees+"UPDATE devices SET revoked = 1 WHERE id IN invitees", id)
		return err
	})
	return revoked, err
}

// FormerOwners lists the revoked devices that still own conversations in a workspace.
func (s *Store) FormerOwners() ([]Device, error) {
	return queryAll(s.db, deviceFields, selectDevices+"WHERE d.revoked AND d.id IN (SELECT owner FROM conversations) ORDER BY d.paired_at, d.rowid")
}

// ErrNotSuccessor refuses a transfer to a device that is not another of the owner's own.
var ErrNotSuccessor = errors.New("not an ordinary paired device")

// Transfer gives a device's conversations and the devices that it invited to its
// successor, and revokes only its own key. It returns the IDs of those conversations.
func (s *Store) Transfer(from, to string) (conversations []string, err error) {
	err = s.transact(func(tx *sql.Tx) error {
		former, err := queryOne(tx, deviceFields, selectDevices+"WHERE d.id = ?", from)
		if err != nil {
			return err
		}
		_, err = queryOne(tx, column[string], "SELECT id FROM devices WHERE id = ? AND id != ? AND role = 'ordinary' AND NOT revoked", to, from)
		if errors.Is(err, ErrNotFound) {
			return ErrNotSuccessor
		}
		if err != nil {
			return err
		}
		conversations, err = queryAll(tx, column[string], `UPDATE conversations
			SET owner = iif(owner = ?1, ?2, owner), creator = iif(creator = ?1, ?2, creator) WHERE ?1 IN (owner, creator) RETURNING id`, from, to)
		if err != nil {
			return err
		}
		if _, err = tx.Exec("UPDATE devices SET invited_by = iif(id = ?2, ?3, ?2) WHERE invited_by = ?1", from, to, former.Inviter); err != nil {
			return err
		}
		_, err = tx.Exec("UPDATE devices SET revoked = 1 WHERE id = ?", from)
		return err
	})
	return conversations, err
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
	return queryOne(s.db, column[int64], "UPDATE clock SET routes_at = max(routes_at + 1, ?) RETURNING routes_at", now.UnixMilli())
}

func newID() string {
	var id [6]byte
	_, _ = rand.Read(id[:]) // It never fails.
	return hex.EncodeToString(id[:])
}
