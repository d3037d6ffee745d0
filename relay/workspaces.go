package relay

import (
	"cmp"
	"slices"

	"myai-relay/agentloop/event"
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
	// connection is nil while the client is away.
	connection *connection
	// working is what the client was last told by protocol.Working.
	working bool
}

func (i *instance) sharesAnything() bool { return len(i.offer.HandOvers)+len(i.offer.SharedWith) > 0 }

func (s *Server) connectionOfLocked(key instanceKey) *connection {
	if i := s.instances[key]; i != nil {
		return i.connection
	}
	return nil
}

// workspaceRequests serves what a workspace client says about itself.
type workspaceRequests struct{ *Server }

func (r workspaceRequests) handlers() []handler {
	return []handler{
		query(protocol.Offer, r.offer),
		command(protocol.Withdraw, r.withdraw),
	}
}

func (r workspaceRequests) offer(from *connection, params protocol.OfferParams) (protocol.OfferResult, error) {
	result := protocol.OfferResult{Calls: []string{}}
	if params.Instance == "" || params.Workspace.ID == "" {
		return result, protocol.ErrBadRequest.With("an offer needs an instance and a workspace ID")
	}
	if err := checkOfferedTools(params); err != nil {
		return result, err
	}
	if from.device.Guest { // A guest's workspace is for that guest alone.
		params.HandOvers, params.SharedWith = nil, nil
	}
	key := instanceKey{from.device.ID, params.Instance}
	r.mu.Lock()
	defer r.mu.Unlock()
	if from.revoked.Load() {
		return result, nil
	}
	if from.instance != nil && from.instance.key != key {
		r.removeInstanceLocked(from.instance)
	}
	returning := from.instance == nil
	offered := cmp.Or(r.instances[key], &instance{key: key, deviceName: from.device.Name})
	if stale := offered.connection; returning && stale != nil {
		stale.instance = nil
		stale.cancel() // The client has given that connection up.
	}
	// A client that arrives with no hand-over is news too: messages may wait for its word.
	shared := returning || offered.sharesAnything() || len(params.HandOvers)+len(params.SharedWith) > 0
	offered.offer, offered.connection = params, from
	r.instances[key], from.instance = offered, offered

	if returning {
		for t, sent := range r.callsOfLocked(key) {
			t.tellModeLocked()
			from.repeatCallLocked(sent)
		}
		from.sendLocked(protocol.Working.Encode(protocol.WorkingState{Working: offered.working}))
		r.removePredecessorsLocked(offered)
		if params.Worker {
			r.tasks.Go(func() { r.resumeTasks(key.device, params.Workspace.ID) })
		}
	}
	r.instanceChangedLocked(offered, shared)
	for _, sent := range r.callsOfLocked(key) {
		result.Calls = append(result.Calls, sent.ID)
	}
	return result, nil
}

func (conn *connection) repeatCallLocked(sent *call) {
	conn.sendLocked(protocol.RunCall.Encode(*sent.order))
	if sent.decision != nil {
		conn.sendLocked(protocol.Decided.Encode(*sent.decision))
	}
}

// removePredecessorsLocked forgets earlier runs of a client that died without a word. A device
// runs one worker, so an earlier one is dead even if its connection has yet to time out.
func (s *Server) removePredecessorsLocked(successor *instance) {
	for _, i := range s.instances {
		if i == successor || i.key.device != successor.key.device || i.offer.Worker != successor.offer.Worker {
			continue
		}
		isSame := i.offer.Workspace.ID == successor.offer.Workspace.ID
		if isSame && (i.connection == nil || i.offer.Worker) || i.connection == nil && successor.isInbox() {
			s.removeInstanceLocked(i) // A worker's inbox connects first, and its folders may not be the ones that it had.
		}
	}
}

func (r workspaceRequests) withdraw(from *connection, _ protocol.None) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if from.instance == nil {
		return nil
	}
	for _, sent := range r.callsOfLocked(from.instance.key) {
		if sent.notBegun {
			sent.sentTo, sent.Approval = instanceKey{}, nil // The next client asks again.
		}
	}
	r.removeInstanceLocked(from.instance)
	return nil
}

// detachInstanceLocked marks a connection's workspace client as away.
func (s *Server) detachInstanceLocked(ended *connection) {
	switch i := ended.instance; {
	case i == nil:
	case i.sharesAnything():
		i.connection, ended.instance = nil, nil
		s.instanceChangedLocked(i, i.sharesAnything())
	default:
		s.removeInstanceLocked(i)
	}
}

// removeInstanceLocked ends a client's hand-overs, and the turns that other devices drove through them.
// A task waits for the next worker instead.
func (s *Server) removeInstanceLocked(i *instance) {
	delete(s.instances, i.key)
	if i.connection != nil {
		i.connection.instance = nil
	}
	for _, c := range s.conversations {
		if c.turn != nil && c.holder == i.key && !i.offer.Worker && i.hasHandedOver(c.id, c.turn.lastSender) {
			c.turn.stop()
		}
	}
	s.instanceChangedLocked(i, i.sharesAnything())
}

// instanceChangedLocked brings up to date all that depends on a workspace client.
func (s *Server) instanceChangedLocked(i *instance, shared bool) {
	for _, c := range s.conversations {
		if c.summary.Owner == i.key.device || c.summary.WorkspaceID == i.offer.Workspace.ID {
			c.leaseChangedLocked()
		}
	}
	if !shared {
		return
	}
	for conn := range s.connections {
		if conn.wantsShared {
			conn.sendLocked(protocol.SharedChanged.Encode(conn.sharedLocked()))
		}
		if conn.wantsShared || conn.device.Restricted {
			conn.tellAccessLocked()
		}
	}
}

func (c *conversation) leaseChangedLocked() {
	c.tellModeLocked()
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
		i := subscription.connection.instance
		subscription.awaitsPing = i != sender && i.serves(c.summary)
	}
}

// markAliveForLeases undoes that for a client that has shown itself alive.
func (conn *connection) markAliveForLeases() {
	conn.server.mu.Lock()
	defer conn.server.mu.Unlock()
	for _, subscription := range conn.subscriptions {
		if subscription.awaitsPing {
			subscription.awaitsPing = false
			subscription.conversation.leaseChangedLocked()
		}
	}
}

// holderLocked returns the connected client that runs the tools, if any. While
// the holder is away, the lease passes to a client that has the conversation open.
func (c *conversation) holderLocked() *instance {
	if isTask(c.summary) {
		for _, i := range c.server.instances {
			if i.connection != nil && i.serves(c.summary) {
				c.holder = i.key
				return i
			}
		}
		return nil
	}
	if client := c.server.connectionOfLocked(c.holder); client != nil {
		return client.instance
	}
	for subscription := range c.subscribers {
		if i := subscription.connection.instance; i.serves(c.summary) && !subscription.awaitsPing {
			c.holder = i.key
			return i
		}
	}
	return nil
}

func (t *turn) Offer() *event.Workspace {
	t.server.mu.Lock()
	defer t.server.mu.Unlock()
	holder := t.holderLocked()
	if holder == nil {
		return nil
	}
	if !holder.offer.Worker {
		return new(holder.offer.Workspace)
	}
	if worktree, isOpen := holder.offer.Tasks[t.id]; isOpen {
		return &worktree
	}
	return nil
}

// workspaceOnlineLocked reports whether a message from this connection would find someone to run its tools.
func (from *caller) workspaceOnlineLocked(c *conversation) bool {
	if i := from.instanceForLocked(c.summary); i != nil && i.connection != nil {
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
	if working != i.working && i.connection != nil {
		i.connection.sendLocked(protocol.Working.Encode(protocol.WorkingState{Working: working}))
	}
	i.working = working
}
