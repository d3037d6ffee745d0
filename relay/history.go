package relay

import (
	"os"
	"path/filepath"
	"slices"

	"myai-relay/relay/protocol"
)

const maxTitleBytes = 100

func (s *session) listConversations(protocol.None) ([]protocol.Conversation, error) {
	server := s.server
	server.mu.Lock()
	s.wantsList = true
	server.mu.Unlock()
	list, err := server.store.Conversations()
	if err != nil {
		return nil, err
	}
	server.mu.Lock()
	defer server.mu.Unlock()
	for i := range list {
		if c := server.conversations[list[i].ID]; c != nil && len(c.events) > 0 {
			list[i] = c.listingLocked()
		}
	}
	return slices.DeleteFunc(list, func(c protocol.Conversation) bool { return !s.maySeeLocked(c) }), nil
}

func (s *session) renameConversation(params protocol.Rename) error {
	title := oneLine(params.Name, maxTitleBytes)
	if title == "" {
		return protocol.Fail(protocol.ErrBadRequest, "A conversation needs a title: type one.")
	}
	return s.alter(params.ID, mayTidy, func(c *conversation) error {
		summary := c.summary
		summary.Title = title
		return c.commit(change{summary: &summary})
	})
}

func (s *session) deleteConversation(params protocol.Ref) error {
	return s.alter(params.ID, mayTidy, func(c *conversation) error {
		server := s.server
		if err := server.store.DeleteConversation(c.id); err != nil {
			return err
		}
		server.mu.Lock()
		c.deleted = true
		if c.turn != nil {
			c.turn.stop()
		}
		server.broadcastLocked(protocol.ConversationDeleted.Encode(params), func(s *session) bool {
			return (s.wantsList && s.maySeeLocked(c.summary)) || s.subscriptions[c.id] != nil
		})
		for subscription := range c.subscribers {
			subscription.session.unsubscribeLocked(c.id)
		}
		server.mu.Unlock()

		server.projects.forgetConversation(c)
		return os.RemoveAll(c.folder())
	})
}

// folder holds the files that belong to the conversation, and goes with it. It may not exist.
func (c *conversation) folder() string {
	return filepath.Join(c.server.options.StateDir, "attachments", c.id)
}
