package relay

import (
	"cmp"
	"slices"

	"myai-relay/agentloop/problem"
	"myai-relay/relay/protocol"
)

// A caller is the device at the other end of a connection. Its methods say what that device may do.
type caller struct {
	server *Server
	// device is as it was when the connection opened.
	device protocol.Device
	// instance is the workspace client that the device offered on this connection, if any. It is guarded by server.mu.
	instance *instance
}

// A permission says whether a caller may do something to a conversation.
// It needs the server's lock held.
type permission func(*caller, *conversation) bool

// isTrusted is false for a gateway, whose messages a third party can read, and for a guest.
func (from *caller) isTrusted() bool { return !from.device.Restricted && !from.device.Guest }

// maySeeLocked holds for every trusted device. A conversation that nobody has started holds nothing to hide.
func (from *caller) maySeeLocked(c protocol.Conversation) bool {
	return from.isTrusted() || c.ID == "" || c.Creator == from.device.ID || from.instanceForLocked(c) != nil
}

// mayReadSecrets holds for the device whose workspace read them. A worker has no screen, and a task may have begun elsewhere.
func (from *caller) mayReadSecrets(c protocol.Conversation) bool {
	return from.device.ID == c.Owner && !isTask(c)
}

// isWorkspace holds for the client that has the conversation's folder open.
func isWorkspace(from *caller, c *conversation) bool { return from.instance.serves(c.summary) }

// mayAct covers whatever reaches the model or the tools. Not even an admin has
// it in a workspace conversation that was not handed over.
func mayAct(from *caller, c *conversation) bool {
	if c.summary.Owner == "" {
		return from.maySeeLocked(c.summary)
	}
	return from.instanceForLocked(c.summary) != nil
}

// mayManage covers stopping, renaming and deleting.
func mayManage(from *caller, c *conversation) bool {
	return from.device.Admin || from.device.ID == c.summary.Owner || mayAct(from, c)
}

func (from *caller) check(allowed permission, c *conversation) error {
	from.server.mu.Lock()
	defer from.server.mu.Unlock()
	switch {
	case allowed(from, c):
		return nil
	case !from.maySeeLocked(c.summary):
		return protocol.ErrNoConversation
	case from.accessUnknownLocked(c.summary):
		return protocol.ErrWorkspaceAway
	case isTask(c.summary):
		return protocol.ErrWorkerNotShared.With(c.summary.Task.Worker)
	case from.device.ID == c.summary.Owner:
		return protocol.ErrOtherFolder.With(c.summary.WorkspaceName)
	}
	return cmp.Or(from.earlierPairingLocked(c.summary), protocol.ErrNotHandedOver)
}

// earlierPairingLocked tells a workspace client how to get back a conversation that it began under another key.
func (from *caller) earlierPairingLocked(c protocol.Conversation) *problem.Problem {
	if from.instance == nil || from.instance.offer.Workspace.ID != c.WorkspaceID || from.device.ID == c.Owner {
		return nil
	}
	return protocol.ErrEarlierPairing.With(c.Owner, from.device.ID)
}

// accessUnknownLocked reports whether the one client that could say if this device may act is not connected.
func (from *caller) accessUnknownLocked(c protocol.Conversation) bool {
	if c.Owner == "" || c.Owner == from.device.ID || !from.isTrusted() || from.device.Admin || from.earlierPairingLocked(c) != nil {
		return false
	}
	for _, i := range from.server.instances {
		if i.connection != nil && i.serves(c) {
			return false
		}
	}
	return true
}

// serves reports whether a workspace client could run a conversation's tools. A nil one cannot.
func (i *instance) serves(c protocol.Conversation) bool {
	return i != nil && i.key.device == c.Owner && i.offer.Workspace.ID == c.WorkspaceID && i.offer.Worker == isTask(c)
}

// instanceForLocked returns the workspace client through which the connection
// acts on a conversation: its own, or one that handed the conversation to it.
func (from *caller) instanceForLocked(c protocol.Conversation) *instance {
	if from.instance.serves(c) {
		return from.instance
	}
	if from.device.Guest {
		return nil
	}
	for _, candidate := range from.server.instances {
		if candidate.serves(c) && candidate.hasHandedOver(c.ID, from.device.ID) {
			return candidate
		}
	}
	return nil
}

func (i *instance) hasHandedOver(conversation, device string) bool {
	return slices.Contains(i.offer.SharedWith, device) ||
		slices.ContainsFunc(i.offer.HandOvers, func(h protocol.HandOver) bool { return h.Conversation == conversation && h.Device == device })
}

// dropDeviceLocked ends all that a revoked device was given, offered or had set going.
func (s *Server) dropDeviceLocked(device string) {
	for _, c := range s.conversations {
		if c.turn != nil && (c.turn.lastSender == device || c.summary.Owner == device) {
			c.turn.stop()
		}
	}
	s.closeStreamsLocked(device)
	void := protocol.HandOversVoid.Encode(protocol.Ref{ID: device})
	for _, i := range s.instances {
		if i.key.device == device {
			s.removeInstanceLocked(i)
		} else if i.connection != nil {
			i.connection.sendLocked(void)
		}
	}
}
