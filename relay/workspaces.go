package relay

import (
	"cmp"
	"slices"

	"myai-relay/relay/protocol"
)

// An instanceKey names one run of a workspace client. The zero key names none.
type instanceKey struct{ device, id string }

// An instance is a workspace client. It outlasts its connection only while it
// has handed something over. It is guarded by the server's lock.
type instance struct {
	key        instanceKey
	deviceName string
	offer      protocol.OfferParams
	// session is nil while the client is away.
	session *session
	// working is what the client was last told by protocol.Working.
	working bool
}

func (i *instance) sharesAnything() bool { return len(i.offer.HandOvers)+len(i.offer.SharedWith) > 0 }

func (s *Server) sessionOfLocked(key instanceKey) *session {
	if i := s.instances[key]; i != nil {
		return i.session
	}
	return nil
}

func (s *session) offer(params protocol.OfferParams) (protocol.OfferResult, error) {
	result := protocol.OfferResult{Calls: []string{}}
	if params.Instance == "" || params.Workspace.ID == "" {
		return result, protocol.Fail(protocol.ErrBadRequest, "An offer needs an instance and a workspace ID.")
	}
	server, key := s.server, instanceKey{s.device.ID, params.Instance}
	server.mu.Lock()
	defer server.mu.Unlock()
	if s.revoked.Load() {
		return result, nil
	}
	if s.instance != nil && s.instance.key != key {
		server.removeInstanceLocked(s.instance)
	}
	returning := s.instance == nil
	offered := cmp.Or(server.instances[key], &instance{key: key, deviceName: s.device.Name})
	if stale := offered.session; returning && stale != nil {
		stale.instance = nil
		stale.cancel() // The client has given that connection up.
	}
	shared := offered.sharesAnything() || len(params.HandOvers)+len(params.SharedWith) > 0
	offered.offer, offered.session = params, s
	server.instances[key], s.instance = offered, offered

	if returning {
		for _, sent := range server.callsOfLocked(key) {
			s.repeatCallLocked(sent)
		}
		s.sendLocked(protocol.Working.Encode(protocol.WorkingState{Working: offered.working}))
		server.removePredecessorsLocked(offered)
	}
	server.instanceChangedLocked(offered, shared)
	for _, sent := range server.callsOfLocked(key) {
		result.Calls = append(result.Calls, sent.ID)
	}
	return result, nil
}

func (s *session) repeatCallLocked(sent *call) {
	s.sendLocked(protocol.RunCall.Encode(*sent.order))
	if sent.decision != nil {
		s.sendLocked(protocol.Decided.Encode(*sent.decision))
	}
}

// removePredecessorsLocked forgets earlier runs of a client that died without a word.
func (s *Server) removePredecessorsLocked(successor *instance) {
	for _, i := range s.instances {
		if i.session == nil && i.key.device == successor.key.device && i.offer.Workspace.ID == successor.offer.Workspace.ID {
			s.removeInstanceLocked(i)
		}
	}
}

func (s *session) withdraw(protocol.None) error {
	s.server.mu.Lock()
	defer s.server.mu.Unlock()
	if s.instance == nil {
		return nil
	}
	for _, sent := range s.server.callsOfLocked(s.instance.key) {
		if sent.Approval != nil {
			// It has not begun, so the next client can ask again.
			sent.sentTo, sent.Approval = instanceKey{}, nil
		}
	}
	s.server.removeInstanceLocked(s.instance)
	return nil
}

// detachInstanceLocked marks a connection's workspace client as away.
func (s *Server) detachInstanceLocked(ended *session) {
	switch i := ended.instance; {
	case i == nil:
	case i.sharesAnything():
		i.session, ended.instance = nil, nil
		s.instanceChangedLocked(i, i.sharesAnything())
	default:
		s.removeInstanceLocked(i)
	}
}

// removeInstanceLocked ends a client's hand-overs, and the turns that other devices drove through them.
func (s *Server) removeInstanceLocked(i *instance) {
	delete(s.instances, i.key)
	if i.session != nil {
		i.session.instance = nil
	}
	for _, c := range s.conversations {
		if c.turn != nil && c.holder == i.key && i.hasHandedOver(c.id, c.turn.driver) {
			c.turn.stop()
		}
	}
	s.instanceChangedLocked(i, i.sharesAnything())
}

// instanceChangedLocked brings up to date all that depends on a workspace client.
func (s *Server) instanceChangedLocked(i *instance, shared bool) {
	for _, c := range s.conversations {
		if c.summary.Owner == i.key.device {
			c.leaseChangedLocked()
		}
	}
	if !shared {
		return
	}
	for session := range s.sessions {
		if session.wantsShared {
			session.sendLocked(protocol.SharedChanged.Encode(session.sharedLocked()))
		}
		if session.wantsShared || !session.isTrusted() {
			session.tellAccessLocked()
		}
	}
}

func (c *conversation) leaseChangedLocked() {
	c.liveChangedLocked()
	if c.turn != nil {
		c.turn.routeCallsLocked()
		c.server.tellWorkingLocked(c.holder)
	}
}

// giveLeaseLocked makes a client that sent a message the holder. The others may have
// died without a word, so the lease does not fall back to them until they are heard from.
func (c *conversation) giveLeaseLocked(sender *instance) {
	c.holder = sender.key
	for subscription := range c.subscribers {
		i := subscription.session.instance
		subscription.passedOver = i != sender && i.serves(c.summary)
	}
}

// standForLeases undoes that for a client that has shown itself alive.
func (s *session) standForLeases() {
	s.server.mu.Lock()
	defer s.server.mu.Unlock()
	for _, subscription := range s.subscriptions {
		if subscription.passedOver {
			subscription.passedOver = false
			subscription.conversation.leaseChangedLocked()
		}
	}
}

// holderLocked returns the connected client that runs the tools, if any. While
// the holder is away, the lease passes to a client that has the conversation open.
func (c *conversation) holderLocked() *instance {
	if link := c.server.sessionOfLocked(c.holder); link != nil {
		return link.instance
	}
	for subscription := range c.subscribers {
		if i := subscription.session.instance; i.serves(c.summary) && !subscription.passedOver {
			c.holder = i.key
			return i
		}
	}
	return nil
}

// workspaceOnlineLocked reports whether a message from this connection would find someone to run its tools.
func (s *session) workspaceOnlineLocked(c *conversation) bool {
	if i := s.instanceForLocked(c.summary); i != nil && i.session != nil {
		return true
	}
	return c.summary.Owner == "" || c.holderLocked() != nil
}

// tellWorkingLocked lets a laptop stay awake for a turn that may be followed from elsewhere.
func (s *Server) tellWorkingLocked(key instanceKey) {
	i := s.instances[key]
	if i == nil || (!i.working && !i.sharesAnything()) {
		return
	}
	working := false
	for _, c := range s.conversations {
		working = working || c.turn != nil && c.holder == key && (len(i.offer.SharedWith) > 0 ||
			slices.ContainsFunc(i.offer.HandOvers, func(h protocol.HandOver) bool { return h.Conversation == c.id }))
	}
	if working != i.working && i.session != nil {
		i.session.sendLocked(protocol.Working.Encode(protocol.WorkingState{Working: working}))
	}
	i.working = working
}
