package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"myai-relay/agentloop/problem"
	"myai-relay/e2ee"
	"myai-relay/relay/protocol"
)

func open(t *testing.T) (*Store, string) {
	dir := filepath.Join(t.TempDir(), "état #1 100%")
	check(t, os.Mkdir(dir, 0o700))
	path := filepath.Join(dir, "relay.db")
	s, err := Open(path)
	check(t, err)
	t.Cleanup(func() { s.Close() })
	return s, path
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// onDisk returns the bytes of the database and of its journal.
func onDisk(t *testing.T, path string) []byte {
	database, err := os.ReadFile(path)
	check(t, err)
	journal, _ := os.ReadFile(path + "-wal")
	return append(database, journal...)
}

func invite(t *testing.T, s *Store, madeBy string, role Role, lifetime time.Duration) []byte {
	invitation, err := s.Invite(madeBy, role, time.Now().Add(lifetime))
	check(t, err)
	return invitation.Secret[:]
}

func admit(t *testing.T, s *Store, key byte, secret []byte, want problem.Code) Device {
	t.Helper()
	device, _, err := s.Admit(e2ee.PublicKey{key}, secret, "device")
	var got problem.Code
	if refusal, ok := errors.AsType[*problem.Problem](err); ok {
		got, err = refusal.Code, nil
	}
	if err != nil || got != want {
		t.Fatalf("got %q, %v; want %q", got, err, want)
	}
	return device
}

func TestAnInvitationAdmitsOneDevice(t *testing.T) {
	s, path := open(t)
	secret := invite(t, s, "", Ordinary, time.Hour)
	first := admit(t, s, 1, secret, "")
	if again := admit(t, s, 1, secret, ""); again.ID != first.ID {
		t.Error("presenting an invitation again made a second device")
	}
	admit(t, s, 1, nil, "")
	admit(t, s, 2, secret, protocol.ErrInvitationUsed.Code)
	admit(t, s, 2, nil, protocol.ErrNotPaired.Code)
	admit(t, s, 2, []byte("0123456789abcdef"), protocol.ErrInvitationUnknown.Code)
	admit(t, s, 2, invite(t, s, "", Ordinary, -time.Second), protocol.ErrInvitationExpired.Code)
	if bytes.Contains(onDisk(t, path), secret) {
		t.Error("the secret is stored")
	}
}

func TestRevocation(t *testing.T) {
	s, _ := open(t)
	secret := invite(t, s, "", Ordinary, time.Hour)
	laptop := admit(t, s, 1, secret, "")
	unused := invite(t, s, laptop.ID, Ordinary, time.Hour)
	phone := admit(t, s, 2, invite(t, s, laptop.ID, Ordinary, time.Hour), "")
	if phone.InvitedBy != laptop.Name {
		t.Errorf("invited by %q", phone.InvitedBy)
	}
	tablet := admit(t, s, 4, invite(t, s, phone.ID, Ordinary, time.Hour), "")
	unusedOfTablet := invite(t, s, tablet.ID, Ordinary, time.Hour)
	other := admit(t, s, 5, invite(t, s, "", Ordinary, time.Hour), "")
	if revoked, err := s.Revoke(laptop.ID); err != nil || len(revoked) != 3 || revoked[0].ID != laptop.ID {
		t.Errorf("revoked %+v, %v", revoked, err)
	}

	admit(t, s, 1, nil, protocol.ErrRevoked.Code)
	admit(t, s, 1, invite(t, s, "", Ordinary, time.Hour), protocol.ErrRevoked.Code)
	admit(t, s, 3, secret, protocol.ErrRevoked.Code)
	admit(t, s, 3, unused, protocol.ErrRevoked.Code)
	admit(t, s, 3, unusedOfTablet, protocol.ErrRevoked.Code)
	admit(t, s, 2, nil, protocol.ErrRevoked.Code)
	admit(t, s, 4, nil, protocol.ErrRevoked.Code)
	if devices, _ := s.Devices(); len(devices) != 1 || devices[0].ID != other.ID {
		t.Errorf("devices: %+v", devices)
	}
}

func TestConsolesAreAdminsUntilForgotten(t *testing.T) {
	s, _ := open(t)
	admit(t, s, 1, invite(t, s, "", Ordinary, time.Hour), "")
	secret := invite(t, s, "", Console, time.Minute)
	if admit(t, s, 1, secret, "").Admin || !admit(t, s, 2, secret, "").Admin {
		t.Error("only a new key may become a console")
	}
	check(t, s.ForgetConsoles())
	admit(t, s, 2, nil, protocol.ErrNotPaired.Code)
}

func TestAppendIsAllOrNothing(t *testing.T) {
	s, _ := open(t)
	c := protocol.Conversation{ID: "c", Title: "before"}
	check(t, s.Append(c, 2, []json.RawMessage{[]byte(`"two"`)}))
	c.Title = "after"
	if s.Append(c, 1, []json.RawMessage{[]byte(`"one"`), []byte(`"two again"`)}) == nil {
		t.Fatal("a number was given twice")
	}
	if stored, events, err := s.Conversation("c"); err != nil || stored.Title != "before" || len(events) != 1 {
		t.Errorf("got %+v, %s, %v", stored, events, err)
	}
}

func TestDeletionErasesTheText(t *testing.T) {
	s, path := open(t)
	check(t, s.Append(protocol.Conversation{ID: "c", Title: "xyzzy"}, 1, []json.RawMessage{[]byte(strings.Repeat("xyzzy ", 5000))}))
	check(t, s.DeleteConversation("c"))
	if bytes.Contains(onDisk(t, path), []byte("xyzzy")) {
		t.Error("the text is still on disk")
	}
}

func TestRoutesAreDatedInOrderWhenTheClockGoesBack(t *testing.T) {
	s, _ := open(t)
	first, _ := s.DateRoutes(time.Now())
	if second, err := s.DateRoutes(time.Unix(0, 0)); err != nil || second != first+1 {
		t.Errorf("got %d after %d, %v", second, first, err)
	}
}

func TestFormat1IsMigratedWithItsInviters(t *testing.T) {
	path := filepath.Join(t.TempDir(), "relay.db")
	released, err := os.ReadFile("../../test/testdata/format-1/host/relay.db")
	check(t, errors.Join(err, os.WriteFile(path, released, 0o600)))
	s, err := Open(path)
	check(t, err)
	defer s.Close()

	devices, err := s.Devices()
	if err != nil || len(devices) != 2 || devices[1].Inviter != devices[0].ID {
		t.Fatalf("devices: %+v, %v", devices, err)
	}
	added := admit(t, s, 1, invite(t, s, "", Guest, time.Hour), "")
	if unseen, err := s.UnseenPairings(devices[0].ID); err != nil || len(unseen) != 1 || unseen[0].ID != added.ID {
		t.Errorf("unseen: %+v, %v", unseen, err)
	}
	conversations, err := s.Conversations()
	if err != nil || len(conversations) != 2 {
		t.Fatalf("conversations: %+v, %v", conversations, err)
	}
	if waiting, err := s.WaitingCall(conversations[0].ID); err != nil || waiting != "" {
		t.Errorf("waiting: %q, %v", waiting, err)
	}
	if revoked, err := s.Revoke(devices[0].ID); err != nil || len(revoked) != 2 {
		t.Errorf("revoked: %+v, %v", revoked, err)
	}
}

func TestANewerFormatIsRefusedUntouched(t *testing.T) {
	s, path := open(t)
	_, err := s.db.Exec("PRAGMA user_version = 99")
	check(t, errors.Join(err, s.Close()))
	before := onDisk(t, path)
	if _, err := Open(path); err == nil || !strings.Contains(err.Error(), "update myai-relay") {
		t.Errorf("got %v", err)
	}
	if !bytes.Equal(before, onDisk(t, path)) {
		t.Error("the file changed")
	}
}
