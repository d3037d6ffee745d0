package relay

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"sync"
	"time"

	"myai-relay/agentloop/event"
	"myai-relay/agentloop/problem"
	"myai-relay/relay/protocol"
	"myai-relay/relay/store"
)

// Conversation IDs name folders, so they keep to what every file system takes.
var conversationID = regexp.MustCompile(`^[A-Za-z0-9_-]{8,64}$`)

// A conversation is in memory for as long as anything uses it. One that nobody
// has started yet has no events.
type conversation struct {
	server *Server
	id     string
	load   func() error

	// writing is held to change the log, and to begin or end a turn.
	writing sync.Mutex
	// attaching is held, before writing, while a message's attachments are stored but may still be taken back.
	attaching sync.Mutex
	// closingOnce is held, before writing, to merge or discard a task.
	closingOnce sync.Mutex

	// Changed with both writing and server.mu held, so either is enough to read them.
	summary protocol.Conversation
	events  []event.Event
	encoded []json.RawMessage
	turn    *turn
	deleted bool

	// Guarded by server.mu.
	users       int
	subscribers map[*subscription]struct{}
	// holder is the workspace client that has the lease on the tools.
	holder instanceKey
	// failure says why the last turn could not record its end.
	failure *problem.Problem
	// liveVersion goes up whenever subscribers need a new protocol.Live.
	liveVersion int
	// announced is the listing that devices were last sent.
	announced protocol.Conversation
	// closing says that the worker is merging or discarding the task, so no turn may begin.
	closing bool
}

// acquire loads a conversation and keeps it in memory until it is released.
func (s *Server) acquire(id string) (*conversation, error) {
	if !conversationID.MatchString(id) {
		return nil, protocol.ErrBadRequest.With(fmt.Sprintf("%.80q is not a conversation ID", id))
	}
	s.mu.Lock()
	c := s.conversations[id]
	if c == nil {
		c = &conversation{server: s, id: id, subscribers: map[*subscription]struct{}{}, liveVersion: 1}
		c.load = sync.OnceValue(c.readLog)
		s.conversations[id] = c
	}
	c.users++
	s.mu.Unlock()

	if err := c.load(); err != nil {
		c.release()
		return nil, err
	}
	return c, nil
}

func (c *conversation) release() {
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	c.releaseLocked()
}

func (c *conversation) releaseLocked() {
	if c.users--; c.users == 0 {
		delete(c.server.conversations, c.id)
	}
}

func (c *conversation) readLog() error {
	summary, encoded, err := c.server.store.Conversation(c.id)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	events, err := store.DecodeLog(encoded)
	if err != nil {
		return err
	}

	c.writing.Lock()
	defer c.writing.Unlock()
	c.server.mu.Lock()
	c.summary, c.announced, c.events, c.encoded = summary, summary, events, encoded
	c.server.mu.Unlock()
	// A turn that is open in the log died with an earlier host. On a full disk the
	// conversation must still be readable, and the next turn closes the old one.
	_ = c.commit(change{payloads: c.interrupted()})
	return nil
}

// A change is what one transaction does to a conversation.
type change struct {
	payloads []event.Payload
	// summary, if set, replaces the conversation's.
	summary *protocol.Conversation
	// beginsTurn says that a turn follows, even if no event shows that yet.
	beginsTurn bool
	// thenLocked, if set, runs once the change is on disk, and before any client can see it.
	thenLocked func()
}

// commit stores a change, then shows it. The caller holds c.writing.
func (c *conversation) commit(change change) error {
	summary := c.summary
	if change.summary != nil {
		summary = *change.summary
	}
	now, first := time.Now().UnixMilli(), int64(len(c.events))+1
	events := make([]event.Event, len(change.payloads))
	encoded := make([]json.RawMessage, len(events))
	for i, payload := range change.payloads {
		events[i] = event.Event{Seq: first + int64(i), At: now, Payload: payload}
		var err error
		if encoded[i], err = events[i].MarshalJSON(); err != nil {
			return err
		}
		if _, ok := payload.(*event.User); ok {
			summary.UpdatedAt = now
		}
		summary.Task = taskAfter(summary.Task, c.events, payload)
	}
	if change.beginsTurn && isTask(summary) {
		summary.Task.State, summary.Task.Ending = protocol.TaskWorking, ""
	}
	if len(events) > 0 || summary != c.summary {
		if err := c.server.store.Append(summary, first, encoded); err != nil {
			return err
		}
		c.server.search.Changed(c.id)
	}

	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	c.summary, c.events, c.encoded = summary, append(c.events, events...), append(c.encoded, encoded...)
	if change.thenLocked != nil {
		change.thenLocked()
	}
	c.liveChangedLocked()
	return nil
}

// withSettled runs work on a conversation with c.writing held, once no turn is winding down.
func (s *Server) withSettled(id string, work func(*conversation) error) error {
	c, err := s.acquire(id)
	if err != nil {
		return err
	}
	defer c.release()
	c.lockSettled()
	defer c.writing.Unlock()
	return work(c)
}

// withConversation runs work on a started conversation that the device may act on, with c.writing held.
func (s *Server) withConversation(from *connection, id string, allowed permission, work func(*conversation) error) error {
	return s.withSettled(id, func(c *conversation) error {
		if len(c.events) == 0 || c.deleted {
			return protocol.ErrNoConversation
		}
		if err := from.check(allowed, c); err != nil {
			return err
		}
		return work(c)
	})
}

// lockSettled takes c.writing once no turn is winding down, so that what the
// user does right after Stop is not swept up by it.
func (c *conversation) lockSettled() {
	c.writing.Lock()
	for c.turn != nil && c.turn.ctx.Err() != nil {
		ended := c.turn.ended
		c.writing.Unlock()
		<-ended
		c.writing.Lock()
	}
}
