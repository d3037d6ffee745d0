package relay

import (
	"cmp"
	"context"
	"slices"
	"time"

	"myai-relay/agentloop"
	"myai-relay/agentloop/event"
	"myai-relay/agentloop/problem"
	"myai-relay/relay/protocol"
)

// A turn belongs to the host, and outlives any connection. It is the
// [agentloop.Conversation] that the loop works on.
type turn struct {
	*conversation
	ctx  context.Context
	stop context.CancelFunc
	// ended is closed once the conversation is free for another turn.
	ended   chan struct{}
	beganAt time.Time

	// Guarded by server.mu.
	// lastSender is the device that spoke last.
	lastSender string
	phase      event.Phase
	cause      *problem.Problem
	streams    []*stream
	calls      []*call
	// busy says that the turn is counted in server.busyTurns.
	busy bool
	// warned says that the turn was told of another program's request for a model.
	warned bool
}

type turnWork func(context.Context, agentloop.Conversation) error

// commitAndRun commits a change, and begins a turn unless one is running. The caller holds c.writing.
func (c *conversation) commitAndRun(from *connection, next change, work turnWork) error {
	if summary := *cmp.Or(next.summary, &c.summary); c.turn == nil && isTask(summary) {
		c.server.startingTask.Lock()
		defer c.server.startingTask.Unlock()
		if err := c.admitTurn(summary); err != nil {
			return err
		}
	}
	if next.beginsTurn = true; c.turn == nil && len(c.events) > 0 {
		next.payloads = append(c.interrupted(), next.payloads...)
	}
	next.thenLocked = func() {
		if c.turn == nil {
			c.beginTurnLocked(work)
		}
		c.turn.lastSender = from.device.ID
		c.turn.skipQuestionsLocked()
		if instance := from.instanceForLocked(c.summary); instance != nil {
			c.giveLeaseLocked(instance)
		}
		c.leaseChangedLocked()
	}
	return c.commit(next)
}

func (c *conversation) beginTurnLocked(work turnWork) {
	t := &turn{conversation: c, ended: make(chan struct{}), beganAt: time.Now(), phase: event.PhaseReading}
	t.ctx, t.stop = context.WithCancel(c.server.ctx)
	c.turn, c.failure = t, nil
	c.users++
	c.server.tasks.Go(func() {
		defer c.release()
		defer t.stop()
		t.run(work)
	})
}

func (t *turn) run(work turnWork) {
	err := work(t.ctx, t)
	// A message that came too late for the last step has kept the turn open.
	for err == nil && !t.hasEnded() {
		err = t.server.loop.Run(t.ctx, t)
	}
	if t.hasEnded() {
		return
	}

	t.writing.Lock()
	defer t.writing.Unlock()
	if !t.deleted {
		t.server.log.Error("A turn could not be saved", "error", err)
	}
	_ = t.commit(change{thenLocked: func() { // With nothing to store, it cannot fail.
		t.failure = failure(err)
		t.endLocked()
	}})
}

func (t *turn) hasEnded() bool { return isClosed(t.ended) }

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

func (t *turn) endLocked() {
	t.turn = nil
	close(t.ended)
	t.setBusyLocked(false)
	t.server.tellWorkingLocked(t.holder)
	if t.ctx.Err() == nil {
		t.server.options.Notifier.TurnEnded(time.Since(t.beganAt))
	}
}

func (t *turn) setBusyLocked(busy bool) {
	if busy == t.busy {
		return
	}
	t.busy = busy
	server := t.server
	wasBusy := server.busyTurns > 0
	if busy {
		server.busyTurns++
		server.stopFillsLocked()
	} else {
		server.busyTurns--
	}
	if isBusy := server.busyTurns > 0; isBusy != wasBusy && server.options.OnBusy != nil {
		server.options.OnBusy(isBusy)
	}
}

func (t *turn) ID() string { return t.id }

func (t *turn) Events() []event.Event {
	t.server.mu.Lock()
	defer t.server.mu.Unlock()
	return slices.Clip(t.events)
}

func (t *turn) Append(payloads ...event.Payload) error {
	if last := len(payloads) - 1; last >= 0 && event.Is[*event.TurnEnd](event.Event{Payload: payloads[last]}) {
		payloads = slices.Concat(payloads[:last], t.commitWork(), payloads[last:])
	}
	t.writing.Lock()
	defer t.writing.Unlock()
	if t.deleted {
		return protocol.ErrNoConversation
	}
	return t.commit(change{payloads: payloads, thenLocked: func() {
		for _, payload := range payloads {
			t.noteLocked(payload)
			if _, ends := payload.(*event.TurnEnd); ends && (t.ctx.Err() != nil || !event.Unanswered(t.events)) {
				t.endLocked()
			}
		}
	}})
}

// noteLocked ends the live state that an event replaces.
func (t *turn) noteLocked(payload event.Payload) {
	switch payload := payload.(type) {
	case *event.Assistant, *event.Argument, *event.TurnEnd:
		t.dropStreamsLocked("")
	case *event.ToolResult:
		t.dropCallLocked(payload.Call)
	case *event.Subagent:
		t.noteLocked(payload.Event.Payload)
	}
}

func (t *turn) Stream(kind event.StreamKind, text string) {
	t.server.mu.Lock()
	defer t.server.mu.Unlock()
	t.streamLocked(kind, "", text)
}

func (t *turn) streamLocked(kind event.StreamKind, call, text string) {
	index := slices.IndexFunc(t.streams, func(s *stream) bool { return s.kind == kind && s.call == call })
	if index < 0 {
		index, t.streams = len(t.streams), append(t.streams, &stream{kind: kind, call: call})
		t.liveVersion++
	}
	t.streams[index].append(text)
	t.wakeSubscribersLocked()
}

// dropStreamsLocked ends a call's output or, without a call, the model's text and thinking.
func (t *turn) dropStreamsLocked(call string) {
	t.streams = slices.DeleteFunc(t.streams, func(s *stream) bool { return s.call == call })
}

func (t *turn) SetPhase(phase event.Phase, cause *problem.Problem) {
	t.server.mu.Lock()
	defer t.server.mu.Unlock()
	if phase == event.PhaseIdle || (phase == t.phase && cause == t.cause) {
		return // Only the end of the turn makes a conversation idle.
	}
	if phase == event.PhaseRetrying {
		t.dropStreamsLocked("")
	}
	t.phase, t.cause = phase, cause
	t.liveChangedLocked()
}

func (t *turn) phaseLocked() event.Phase {
	if t.waitsForWorkspaceLocked() {
		return event.PhaseWorkspaceAway
	}
	return t.phase
}
