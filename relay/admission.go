package relay

import (
	"cmp"
	"encoding/base64"
	"encoding/json"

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
	if welcome.Indexed, err = s.indexes.workspacesOf(device.ID); err != nil {
		s.log.Warn("Could not list @codebase", "error", err)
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
