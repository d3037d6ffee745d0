package relay

import (
	"slices"

	"myai-relay/relay/protocol"
)

// A permission says whether a connection may do something to a conversation.
// It needs the server's lock held.
type permission func(*session, *conversation) bool

// isTrusted is false for a gateway, whose messages a third party can read.
func (s *session) isTrusted() bool { return !s.device.Restricted }

// maySeeLocked holds for every trusted device. A conversation that nobody has started holds nothing to hide.
func (s *session) maySeeLocked(c protocol.Conversation) bool {
	return s.isTrusted() || c.ID == "" || c.Creator == s.device.ID || s.instanceForLocked(c) != nil
}

// isWorkspace holds for the client that has the conversation's folder open.
func isWorkspace(s *session, c *conversation) bool { return s.instance.serves(c.summary) }

// mayAct covers whatever reaches the model or the tools. Not even an admin has
// it in a workspace conversation that was not handed over.
func mayAct(s *session, c *conversation) bool {
	if c.summary.Owner == "" {
		return s.maySeeLocked(c.summary)
	}
	return s.instanceForLocked(c.summary) != nil
}

// mayTidy covers stopping, renaming and deleting.
func mayTidy(s *session, c *conversation) bool {
	return s.device.Admin || s.device.ID == c.summary.Owner || mayAct(s, c)
}

func (s *session) check(allowed permission, c *conversation) error {
	s.server.mu.Lock()
	defer s.server.mu.Unlock()
	switch {
	case allowed(s, c):
		return nil
	case !s.maySeeLocked(c.summary):
		return errNoConversation
	case s.device.ID == c.summary.Owner:
		return protocol.Fail(protocol.ErrForbidden,
			"This conversation works in the folder %q: open that folder to go on, or start a new chat.", c.summary.WorkspaceName)
	}
	return protocol.Fail(protocol.ErrNotHandedOver, "This conversation belongs to a workspace on another device, which has not handed it over.")
}

// serves reports whether a workspace client could run a conversation's tools. A nil one cannot.
func (i *instance) serves(c protocol.Conversation) bool {
	return i != nil && i.key.device == c.Owner && i.offer.Workspace.ID == c.WorkspaceID
}

// instanceForLocked returns the workspace client through which the connection
// acts on a conversation: its own, or one that handed the conversation to it.
func (s *session) instanceForLocked(c protocol.Conversation) *instance {
	if s.instance.serves(c) {
		return s.instance
	}
	for _, candidate := range s.server.instances {
		if candidate.serves(c) && candidate.hasHandedOver(c.ID, s.device.ID) {
			return candidate
		}
	}
	return nil
}

func (i *instance) hasHandedOver(conversation, device string) bool {
	return slices.Contains(i.offer.SharedWith, device) ||
		slices.Contains(i.offer.HandOvers, protocol.HandOver{Conversation: conversation, Device: device})
}

// voidDeviceLocked ends all that a revoked device was given, offered or had set going.
func (s *Server) voidDeviceLocked(device string) {
	for _, c := range s.conversations {
		if c.turn != nil && (c.turn.driver == device || c.summary.Owner == device) {
			c.turn.stop()
		}
	}
	void := protocol.HandOversVoid.Encode(protocol.Ref{ID: device})
	for _, i := range s.instances {
		if i.key.device == device {
			s.removeInstanceLocked(i)
		} else if i.session != nil {
			i.session.sendLocked(void)
		}
	}
}
