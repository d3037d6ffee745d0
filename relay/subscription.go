package relay

import (
	"encoding/json"
	"unicode/utf8"

	"myai-relay/agentloop/event"
	"myai-relay/relay/protocol"
)

const (
	// updateBatchBytes is roughly how many bytes of events one update carries.
	updateBatchBytes = 256 << 10
	// maxLiveOutputBytes is how much of a running command's output is kept for screens.
	maxLiveOutputBytes = 32 << 10
)

// A stream is text that is still being written.
type stream struct {
	kind event.StreamKind
	call string
	text []byte
	// dropped counts the bytes of output that came before text.
	dropped int
}

func (s *stream) append(text string) {
	s.text = append(s.text, text...)
	if s.kind != event.StreamOutput || len(s.text) < 2*maxLiveOutputBytes {
		return
	}
	cut := len(s.text) - maxLiveOutputBytes
	for !utf8.RuneStart(s.text[cut]) {
		cut++
	}
	s.text, s.dropped = append(s.text[:0], s.text[cut:]...), s.dropped+cut
}

// A subscription records how much of a conversation one connection has been sent.
// It is guarded by the server's lock.
type subscription struct {
	connection   *connection
	conversation *conversation
	events       int
	// head goes with the first update of a subscription that skips events.
	head        []json.RawMessage
	liveVersion int
	cursors     []cursor
	// awaitsPing is set from when another client takes the lease until this one pings.
	awaitsPing bool
}

type cursor struct {
	stream *stream
	// id is the connection's name for the stream.
	id     int
	offset int
}

// take returns the text that the cursor has not passed yet, and passes it.
func (c *cursor) take() string {
	text := c.stream.text[max(c.offset-c.stream.dropped, 0):]
	c.offset = c.stream.dropped + len(c.stream.text)
	return string(text)
}

// subscriptionRequests begins and ends subscriptions.
type subscriptionRequests struct{ *Server }

func (r subscriptionRequests) handlers() []handler {
	return []handler{
		command(protocol.Subscribe, r.subscribe).forGateways(),
		query(protocol.ReadEarlier, r.readEarlier).forGateways(),
		command(protocol.Unsubscribe, r.unsubscribe).forGateways(),
	}
}

func (r subscriptionRequests) subscribe(from *connection, params protocol.SubscribeParams) error {
	c, err := r.acquire(params.Conversation)
	if err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := c.checkSubscriberLocked(from, params); err != nil {
		c.releaseLocked()
		return err
	}
	from.unsubscribeLocked(c.id)
	subscription := &subscription{connection: from, conversation: c, events: int(params.After)}
	if params.After == 0 && params.Turns > 0 {
		subscription.events, subscription.head = c.tailLocked(len(c.events), params.Turns)
	}
	from.subscriptions[c.id], c.subscribers[subscription] = subscription, struct{}{}
	from.wake()
	if from.instance.serves(c.summary) {
		c.leaseChangedLocked()
	}
	return nil
}

// checkSubscriberLocked refuses a client that may not see the log, or that holds events which the log does not.
func (c *conversation) checkSubscriberLocked(from *connection, params protocol.SubscribeParams) error {
	switch last := params.After; {
	case c.deleted || !from.maySeeLocked(c.summary) || last < 0 || last > 0 && len(c.events) == 0:
		return protocol.ErrNoConversation
	case last > int64(len(c.events)) || last > 0 && params.At != 0 && params.At != c.events[last-1].At:
		return protocol.ErrLogReplaced
	}
	return nil
}

func (r subscriptionRequests) unsubscribe(from *connection, params protocol.Ref) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	from.unsubscribeLocked(params.ID)
	return nil
}

func (conn *connection) unsubscribeLocked(id string) {
	if subscription := conn.subscriptions[id]; subscription != nil {
		delete(conn.subscriptions, id)
		delete(subscription.conversation.subscribers, subscription)
		subscription.conversation.releaseLocked()
	}
}

func (c *conversation) liveChangedLocked() {
	c.liveVersion++
	c.wakeSubscribersLocked()
	c.announceLocked()
}

func (c *conversation) wakeSubscribersLocked() {
	for subscription := range c.subscribers {
		subscription.connection.wake()
	}
}

// dueMessages is what one subscription is due. It is encoded once the lock is released.
type dueMessages struct {
	update *protocol.Update
	// log is the whole log, from which follows what is withheld of the update's events.
	log     []event.Event
	isOwner bool
	deltas  []protocol.Stream
}

func (p dueMessages) appendEncoded(messages [][]byte) [][]byte {
	if p.update != nil {
		p.withhold()
		messages = append(messages, protocol.Updated.Encode(*p.update))
	}
	for _, delta := range p.deltas {
		messages = append(messages, protocol.EncodeDelta(delta.ID, delta.Text))
	}
	return messages
}

func (p dueMessages) withhold() {
	if len(p.update.Events) == 0 {
		return
	}
	rules := withholdingOf(p.log, p.isOwner)
	for i := range p.update.Events {
		if ev := rules.apply(p.log[int(p.update.After)+i]); ev.Withheld {
			p.update.Events[i], _ = ev.MarshalJSON() // It holds less than an event that was encoded.
		}
	}
}

func (s *subscription) advanceLocked() dueMessages {
	c := s.conversation
	if s.liveVersion == c.liveVersion {
		var deltas []protocol.Stream
		for i := range s.cursors {
			if text := s.cursors[i].take(); text != "" {
				deltas = append(deltas, protocol.Stream{ID: s.cursors[i].id, Text: text})
			}
		}
		return dueMessages{deltas: deltas}
	}

	first := s.events
	for size := 0; s.events < len(c.encoded) && size < updateBatchBytes; s.events++ {
		size += len(c.encoded[s.events])
	}
	update := &protocol.Update{Conversation: c.id, After: int64(first), Events: append([]json.RawMessage{}, c.encoded[first:s.events]...)}
	update.Head, s.head = s.head, nil
	if s.events < len(c.encoded) {
		s.connection.wake()
	} else {
		update.Live, s.liveVersion = s.liveLocked(), c.liveVersion
	}
	return dueMessages{update: update, log: c.events, isOwner: s.connection.mayReadSecrets(c.summary)}
}

func (s *subscription) liveLocked() *protocol.Live {
	c := s.conversation
	live := &protocol.Live{
		Phase:           event.PhaseIdle,
		Mode:            event.CurrentMode(c.events),
		Problem:         c.failure,
		Streams:         []protocol.Stream{},
		Calls:           []protocol.LiveCall{},
		MayAct:          mayAct(&s.connection.caller, c),
		WorkspaceOnline: s.connection.workspaceOnlineLocked(c),
	}
	if !live.MayAct {
		live.AccessUnknown = s.connection.accessUnknownLocked(c.summary)
		live.Refusal = s.connection.earlierPairingLocked(c.summary)
	}
	known := s.cursors
	s.cursors = nil
	if c.turn == nil {
		return live
	}
	live.Phase, live.Problem = c.turn.phaseLocked(), c.turn.cause
	for _, call := range c.turn.calls {
		shown := call.LiveCall
		shown.Queued = call.order != nil && call.sentTo == instanceKey{}
		if call.decision != nil {
			shown.Answered = call.decision.Hash
		}
		live.Calls = append(live.Calls, shown)
	}
	for _, stream := range c.turn.streams {
		cursor := s.cursorFor(stream, known)
		live.Streams = append(live.Streams, protocol.Stream{ID: cursor.id, Kind: stream.kind, Call: stream.call, Text: cursor.take()})
		s.cursors = append(s.cursors, cursor)
	}
	return live
}

func (s *subscription) cursorFor(stream *stream, known []cursor) cursor {
	for _, cursor := range known {
		if cursor.stream == stream {
			return cursor
		}
	}
	s.connection.lastStreamID++
	return cursor{stream: stream, id: s.connection.lastStreamID}
}
