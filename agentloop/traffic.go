package agentloop

import (
	"context"
	"slices"
	"sync"
	"time"

	"myai-relay/agentloop/event"
)

// warmFor is how long a conversation is taken to be in use, and so worth its place in the server's cache.
const warmFor = 5 * time.Minute

// traffic follows who is using the model server. It holds nobody back: only the
// server knows how many requests it can serve at once, and it takes them in
// order. A turn asks anew for each step, so conversations take turns.
// The zero value is ready for use.
type traffic struct {
	mu       sync.Mutex
	turns    int
	idle     chan struct{} // closed when turns falls to zero
	requests []*ticket     // oldest first
	warming  bool
	lastID   string // the conversation whose prompt the server read last
	lastUsed time.Time
}

// A ticket is one request in flight.
type ticket struct {
	conversation Conversation
	queued       bool
}

func (t *traffic) beginTurn() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.turns++; t.turns == 1 {
		t.idle = make(chan struct{})
	}
}

func (t *traffic) endTurn() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.turns--; t.turns == 0 {
		close(t.idle)
		t.idle = nil
	}
}

func (t *traffic) waitIdle(ctx context.Context) error {
	for {
		t.mu.Lock()
		idle := t.idle
		t.mu.Unlock()
		if idle == nil {
			return ctx.Err()
		}
		select {
		case <-idle:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// join records a request. If show is set, its conversation shows as queued
// until the requests ahead of it have ended or its own reply has begun.
func (t *traffic) join(conversation Conversation, show bool) *ticket {
	t.mu.Lock()
	defer t.mu.Unlock()
	request := &ticket{conversation, show && len(t.requests) > 0}
	t.requests = append(t.requests, request)
	if request.queued {
		conversation.SetPhase(event.PhaseQueued, nil)
	} else if show {
		conversation.SetPhase(event.PhaseReading, nil)
	}
	return request
}

func (t *traffic) replyBegan(request *ticket) {
	t.mu.Lock()
	defer t.mu.Unlock()
	request.queued = false
	request.conversation.SetPhase(event.PhaseWriting, nil)
}

func (t *traffic) leave(request *ticket) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.lastID, t.lastUsed = request.conversation.ID(), time.Now()
	t.requests = slices.DeleteFunc(t.requests, func(other *ticket) bool { return other == request })
	if len(t.requests) > 0 && t.requests[0].queued {
		t.requests[0].queued = false
		t.requests[0].conversation.SetPhase(event.PhaseReading, nil)
	}
}

// beginWarming reports whether the server's cache is free for a conversation.
func (t *traffic) beginWarming(id string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.warming || t.turns > 0 || (t.lastID != id && time.Since(t.lastUsed) < warmFor) {
		return false
	}
	t.warming = true
	return true
}

func (t *traffic) endWarming() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.warming = false
}

func (t *traffic) forgetCache() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.lastUsed = time.Time{}
}
