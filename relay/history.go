package relay

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"myai-relay/relay/protocol"
)

const (
	maxTitleBytes = 100
	maxTitleChars = 100
)

// asTitle makes a title of a text, and shows where it was cut.
func asTitle(text string) string {
	title := []rune(oneLine(text, utf8.UTFMax*(maxTitleChars+1)))
	if len(title) <= maxTitleChars {
		return string(title)
	}
	return strings.TrimSpace(string(title[:maxTitleChars-1])) + "…"
}

// typedName returns a name that a user typed, on one line. It refuses one that would have to be cut.
func typedName(text string, maxChars int) (string, error) {
	name := oneLine(text, utf8.UTFMax*(maxChars+1))
	if utf8.RuneCountInString(name) > maxChars {
		return "", protocol.ErrNameTooLong.With(maxChars)
	}
	return name, nil
}

// historyRequests serves the list of conversations.
type historyRequests struct{ *Server }

func (r historyRequests) handlers() []handler {
	return []handler{
		query(protocol.ListConversations, r.listConversations).forGateways(),
		query(protocol.SearchConversations, r.searchConversations).inBackground().forGateways(),
		command(protocol.RenameConversation, r.renameConversation).waitsForStop().forGateways(),
		command(protocol.DeleteConversation, r.deleteConversation).waitsForStop(),
	}
}

func (r historyRequests) listConversations(from *connection, _ protocol.None) ([]protocol.Conversation, error) {
	r.mu.Lock()
	from.wantsList = true
	r.mu.Unlock()
	list, err := r.store.Conversations()
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for i := range list {
		if c := r.conversations[list[i].ID]; c != nil && len(c.events) > 0 {
			list[i] = c.listingLocked()
		}
	}
	return slices.DeleteFunc(list, func(c protocol.Conversation) bool { return !from.maySeeLocked(c) }), nil
}

func (r historyRequests) renameConversation(from *connection, params protocol.Rename) error {
	title, err := typedName(params.Name, maxTitleChars)
	if err != nil {
		return err
	}
	if title == "" {
		return protocol.ErrTitleEmpty
	}
	return r.withConversation(from, params.ID, mayManage, func(c *conversation) error {
		summary := c.summary
		summary.Title = title
		return c.commit(change{summary: &summary})
	})
}

func (r historyRequests) deleteConversation(from *connection, params protocol.Ref) error {
	return r.withConversation(from, params.ID, mayManage, func(c *conversation) error {
		if err := r.store.DeleteConversation(c.id); err != nil {
			return err
		}
		r.mu.Lock()
		c.deleted = true
		if c.turn != nil {
			c.turn.stop()
		}
		r.broadcastLocked(protocol.ConversationDeleted.Encode(params), func(to *connection) bool {
			return (to.wantsList && to.maySeeLocked(c.summary)) || to.subscriptions[c.id] != nil
		})
		for subscription := range c.subscribers {
			subscription.connection.unsubscribeLocked(c.id)
		}
		r.mu.Unlock()

		return errors.Join(r.search.Forget(c.id), c.removeFolder())
	})
}

// folder holds the files that belong to the conversation, and goes with it. It may not exist.
func (c *conversation) folder() string { return c.server.conversationFolder(c.id) }

func (s *Server) conversationFolder(id string) string {
	return filepath.Join(s.options.StateDir, "attachments", id)
}

func (c *conversation) removeFolder() error {
	c.server.indexes.forgetConversation(c)
	return os.RemoveAll(c.folder())
}
