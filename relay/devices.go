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
func (s *Server) admit(conn *e2ee.Conn) *connection {
	message, err := conn.Read(protocol.MaxHelloBytes)
	if err != nil {
		return nil
	}
	var hello protocol.HelloParams
	request, err := protocol.Decode(message)
	if err != nil || request.Method != string(protocol.Hello) || json.Unmarshal(request.Data, &hello) != nil {
		return nil
	}

	admitted, welcome, err := s.openConnection(conn, hello)
	_ = conn.Write(encodeReply(request.ID, welcome, err)) // A failed write closes the socket, which ends the connection.
	return admitted
}

func (s *Server) openConnection(conn *e2ee.Conn, hello protocol.HelloParams) (*connection, protocol.Welcome, error) {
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

	opened := newConnection(s, conn, device)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.connections[opened] = struct{}{}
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
	s.broadcastLocked(protocol.Paired.Encode(pairing), (*connection).isTrusted)
	s.mu.Unlock()
	if s.options.OnPaired != nil {
		s.options.OnPaired(pairing)
	}
}

// deviceRequests serves the requests that invite, list and manage devices.
type deviceRequests struct{ *Server }

func (r deviceRequests) handlers() []handler {
	return []handler{
		query(protocol.Invite, r.invite),
		query(protocol.ListDevices, r.listDevices),
		command(protocol.RenameDevice, r.renameDevice),
		command(protocol.RevokeDevice, r.revokeDevice),
		query(protocol.SetNotifications, r.setNotifications),
	}
}

func (r deviceRequests) listDevices(_ *connection, _ protocol.None) ([]protocol.Device, error) {
	stored, err := r.store.Devices()
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	online := r.onlineDevicesLocked()
	devices := make([]protocol.Device, len(stored))
	for i := range stored {
		device := stored[i].Device
		device.LastSeen = max(device.LastSeen, r.lastSeen[device.ID])
		if device.Online = online[device.ID]; device.Online {
			device.LastSeen = time.Now().UnixMilli()
		}
		devices[i] = device
	}
	return devices, nil
}

func (s *Server) onlineDevicesLocked() map[string]bool {
	online := map[string]bool{}
	for conn := range s.connections {
		if !conn.device.Admin {
			online[conn.device.ID] = true
		}
	}
	return online
}

func (r deviceRequests) renameDevice(from *connection, params protocol.Rename) error {
	name := oneLine(params.Name, protocol.MaxNameBytes)
	switch {
	case !from.mayManageDevice(params.ID):
		return protocol.ErrAdminOnly
	case name == "":
		return protocol.ErrNameEmpty
	}
	return explainMissingDevice(r.store.RenameDevice(params.ID, name), params.ID)
}

func (r deviceRequests) revokeDevice(from *connection, params protocol.Ref) error {
	if !from.mayManageDevice(params.ID) {
		return protocol.ErrAdminOnly
	}
	r.admitting.Lock()
	defer r.admitting.Unlock()
	if err := r.store.Revoke(params.ID); err != nil {
		return explainMissingDevice(err, params.ID)
	}

	r.mu.Lock()
	for conn := range r.connections {
		if conn.device.ID == params.ID {
			conn.revokeLocked()
		}
	}
	r.dropDeviceLocked(params.ID)
	r.mu.Unlock()
	return r.indexes.forgetDevice(params.ID)
}

func (r deviceRequests) setNotifications(from *connection, params protocol.NotificationParams) (topic protocol.Notifications, err error) {
	if params.On {
		locate := r.options.Notifications
		if locate == nil || from.device.Admin {
			return topic, protocol.ErrNoNotifications
		}
		topic.URL = locate(from.socket.Peer)
	}
	return topic, explainMissingDevice(r.store.SetNotify(from.device.ID, params.On), from.device.ID)
}

func (from *caller) mayManageDevice(device string) bool {
	return from.device.Admin || from.device.ID == device
}

func explainMissingDevice(err error, id string) error {
	if errors.Is(err, store.ErrNotFound) {
		return protocol.ErrNoDevice.With(oneLine(id, protocol.MaxNameBytes))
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
