package relay

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"strings"
	"time"
	"unicode"

	"myai-relay/e2ee"
	"myai-relay/relay/protocol"
	"myai-relay/relay/store"
)

// commandLine is the device that the host's subcommands are.
var commandLine = protocol.Device{ID: "host", Name: "the host", Admin: true}

// admit reads a connection's hello and answers it. It returns nil for a stranger.
func (s *Server) admit(conn *e2ee.Conn) *session {
	message, err := conn.Read(protocol.MaxHelloBytes)
	if err != nil {
		return nil
	}
	var hello protocol.HelloParams
	request, err := protocol.Decode(message)
	if err != nil || request.Method != string(protocol.Hello) || json.Unmarshal(request.Data, &hello) != nil {
		return nil
	}

	admitted, welcome, err := s.openSession(conn, hello)
	_ = conn.Write(encodeReply(request.ID, welcome, err)) // A failed write closes the connection, which ends the session.
	return admitted
}

func (s *Server) openSession(conn *e2ee.Conn, hello protocol.HelloParams) (*session, protocol.Welcome, error) {
	s.admitting.RLock()
	defer s.admitting.RUnlock()

	stored, invitation, err := s.identify(conn.Peer, hello)
	if err != nil {
		return nil, protocol.Welcome{}, err
	}
	device := stored.Device
	device.Online = true
	welcome := protocol.Welcome{Device: device, Host: s.options.Name, Version: s.options.Version}
	if s.options.Rendezvous != nil && !device.Admin && !device.Restricted {
		welcome.Rendezvous = s.options.Rendezvous(conn.Peer)
	}
	if s.options.Notifications != nil && stored.Notify {
		welcome.Notifications = s.options.Notifications(conn.Peer)
	}
	if invitation != "" {
		s.announce(protocol.Pairing{Device: device, Invitation: invitation})
	}

	opened := newSession(s, conn, device)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sessions[opened] = struct{}{}
	welcome.RouteList = s.routeListLocked()
	return opened, welcome, nil
}

// identify returns the device behind a key, and the ID of the invitation that it has just used, if any.
func (s *Server) identify(key e2ee.PublicKey, hello protocol.HelloParams) (store.Device, string, error) {
	if key == s.options.AdminKey {
		return store.Device{Device: commandLine}, "", nil
	}
	secret, _ := base64.RawURLEncoding.DecodeString(hello.Invitation) // A malformed secret matches nothing.
	return s.store.Admit(key, secret, cmp.Or(oneLine(hello.Name, protocol.MaxNameBytes), "device"))
}

func (s *Server) announce(pairing protocol.Pairing) {
	s.mu.Lock()
	s.broadcastLocked(protocol.Paired.Encode(pairing), (*session).isTrusted)
	s.mu.Unlock()
	if s.options.OnPaired != nil {
		s.options.OnPaired(pairing)
	}
}

func (s *session) listDevices(protocol.None) ([]protocol.Device, error) {
	stored, err := s.server.store.Devices()
	if err != nil {
		return nil, err
	}
	s.server.mu.Lock()
	defer s.server.mu.Unlock()
	online := s.server.onlineDevicesLocked()
	devices := make([]protocol.Device, len(stored))
	for i := range stored {
		device := stored[i].Device
		device.LastSeen = max(device.LastSeen, s.server.lastSeen[device.ID])
		if device.Online = online[device.ID]; device.Online {
			device.LastSeen = time.Now().UnixMilli()
		}
		devices[i] = device
	}
	return devices, nil
}

func (s *Server) onlineDevicesLocked() map[string]bool {
	online := map[string]bool{}
	for session := range s.sessions {
		if !session.device.Admin {
			online[session.device.ID] = true
		}
	}
	return online
}

func (s *session) renameDevice(params protocol.Rename) error {
	name := oneLine(params.Name, protocol.MaxNameBytes)
	switch {
	case !s.mayManage(params.ID):
		return errAdminOnly
	case name == "":
		return protocol.Fail(protocol.ErrBadRequest, "A device needs a name: type one.")
	}
	return explainMissingDevice(s.server.store.RenameDevice(params.ID, name), params.ID)
}

func (s *session) revokeDevice(params protocol.Ref) error {
	if !s.mayManage(params.ID) {
		return errAdminOnly
	}
	server := s.server
	server.admitting.Lock()
	defer server.admitting.Unlock()
	if err := server.store.Revoke(params.ID); err != nil {
		return explainMissingDevice(err, params.ID)
	}

	server.mu.Lock()
	for session := range server.sessions {
		if session.device.ID == params.ID {
			session.revokeLocked()
		}
	}
	server.voidDeviceLocked(params.ID)
	server.mu.Unlock()
	return server.projects.forgetDevice(params.ID)
}

func (s *session) setNotifications(params protocol.NotificationParams) (topic protocol.Notifications, err error) {
	if params.On {
		locate := s.server.options.Notifications
		if locate == nil || s.device.Admin {
			return topic, protocol.Fail(protocol.ErrForbidden,
				"The host has no notification server for this device: set \"notifications\" in its config.toml, and use a paired device.")
		}
		topic.URL = locate(s.conn.Peer)
	}
	return topic, explainMissingDevice(s.server.store.SetNotify(s.device.ID, params.On), s.device.ID)
}

func (s *session) mayManage(device string) bool { return s.device.Admin || s.device.ID == device }

func explainMissingDevice(err error, id string) error {
	if errors.Is(err, store.ErrNotFound) {
		return protocol.Fail(protocol.ErrNotFound, "No paired device has the ID %.40q: \"myai-relay devices\" lists them.", id)
	}
	return err
}

// oneLine makes a name safe to print anywhere: no control or direction character, and limit bytes at most.
func oneLine(text string, limit int) string {
	var line strings.Builder
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
	}) {
		if line.Len() >= limit {
			break
		}
		line.WriteString(word + " ")
	}
	return strings.TrimSpace(strings.ToValidUTF8(line.String()[:min(line.Len(), limit)], ""))
}
