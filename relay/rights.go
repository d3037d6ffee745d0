package relay

import (
	"slices"

	"myai-relay/relay/protocol"
)

// A permission says whether a connection may do something to a conversation.
// It needs the server's lock held. Every device may read every conversation.
type permission func(*session, *conversation) bool

// isWorkspace holds for the client that has the conversation's folder open.
func isWorkspace(s *session, c *conversation) bool { return c.servedBy(s.instance) }

// mayAct covers whatever reaches the model or the tools. Not even an admin has
// it in a workspace conversation that was not handed over.
func mayAct(s *session, c *conversation) bool {
	return c.summary.Owner == "" || s.instanceForLocked(c) != nil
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
	case s.device.ID == c.summary.Owner:
		return protocol.Fail(protocol.ErrForbidden,
			"This conversation works in the folder %q: open that folder to go on, or start a new chat.", c.summary.WorkspaceName)
	}
	return protocol.Fail(protocol.ErrNotHandedOver, "This conversation belongs to a workspace on another device, which has not handed it over.")
}

// servedBy reports whether a workspace client could run the conversation's tools.
func (c *conversation) servedBy(i *instance) bool {
	return i != nil && i.key.device == c.summary.Owner && i.offer.Workspace.ID == c.summary.WorkspaceID
}

// instanceForLocked returns the workspace client through which the connection
// acts on a conversation: its own, or one that handed the conversation to it.
func (s *session) instanceForLocked(c *conversation) *instance {
	if c.servedBy(s.instance) {
		return s.instance
	}
	for _, candidate := range s.server.instances {
		if c.servedBy(candidate) && candidate.hasHandedOver(c.id, s.device.ID) {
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
