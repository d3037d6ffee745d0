package relay

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"myai-relay/agentloop"
	"myai-relay/agentloop/event"
	"myai-relay/relay/protocol"
)

// commitTimeout is how long the end of a turn waits for the worker's commit.
const commitTimeout = 30 * time.Second

// taskRequests serves the moving of a conversation to a worker, and what devices do with a task's work.
type taskRequests struct{ *Server }

func (r taskRequests) handlers() []handler {
	return []handler{
		query(protocol.ListWorkers, r.listWorkers).forGateways(),
		command(protocol.MoveToWorker, r.move).inBackground(),
		query(protocol.ActOnTask, r.act).inBackground().forGateways(),
		command(protocol.ReportTask, r.report),
	}
}

func (r taskRequests) move(from *connection, params protocol.MoveParams) error {
	var title string
	var moved bool
	isMovable := func(c *conversation) error {
		if title, moved = c.summary.Title, isTask(c.summary); moved {
			return nil // The reply to the first request was lost.
		}
		if c.turn != nil || slices.ContainsFunc(c.eventsAfter(params.After), event.Is[*event.TurnEnd]) {
			return protocol.ErrMoveOutdated
		}
		return from.check(isWorkspace, c)
	}
	if err := r.withConversation(from, params.Conversation, mayAct, isMovable); err != nil || moved {
		return err
	}
	prepared, err := from.prepare(params.Instance, protocol.PrepareOrder{Conversation: params.Conversation, Title: title, Sent: params.Sent})
	if err != nil {
		return err
	}
	if prepared == nil {
		return protocol.ErrNotWorker
	}
	prepared.start.Moved = true
	return r.withConversation(from, params.Conversation, mayAct, func(c *conversation) error {
		if err := isMovable(c); err != nil || moved {
			return err
		}
		next := prepared.begin(c.summary)
		if params.Continue {
			return c.commitAndRun(from, next, r.loop.Run)
		}
		next.thenLocked = c.leaseChangedLocked
		return c.commit(next)
	})
}

var taskOutcomes = map[protocol.TaskAction]event.TaskOutcome{
	protocol.TaskMerge:   event.OutcomeMerged,
	protocol.TaskApplied: event.OutcomeMerged,
	protocol.TaskDiscard: event.OutcomeDiscarded,
}

func (r taskRequests) act(from *connection, params protocol.TaskParams) (result protocol.TaskResult, err error) {
	outcome, closes := taskOutcomes[params.Action]
	switch {
	case !closes && params.Action != protocol.TaskDiff:
		return result, protocol.ErrBadRequest.With("a task's actions are diff, merge, discard and applied")
	case closes && from.device.Restricted && !r.options.GatewaysMayDecide:
		return result, protocol.ErrGatewayMayNotClose
	}
	c, err := r.acquire(params.Conversation)
	if err != nil {
		return result, err
	}
	defer c.release()
	if closes {
		c.closingOnce.Lock()
		defer c.closingOnce.Unlock()
		defer c.setClosing(false)
	}

	var end *event.TaskEnd
	err = r.withConversation(from, c.id, mayAct, func(c *conversation) error {
		end = lastOf[*event.TaskEnd](c.events)
		switch {
		case !isTask(c.summary):
			return protocol.ErrNotTask
		case closes && end != nil && end.Outcome != outcome:
			return protocol.ErrTaskClosed
		case closes && c.turn != nil:
			return protocol.ErrTaskRunning
		case closes:
			c.setClosing(true)
		}
		return nil
	})
	if err != nil {
		return result, err
	}
	if closes && end != nil {
		return protocol.TaskResult{Commit: end.Commit, Into: end.Into}, nil // It is a repeat.
	}
	report, err := c.askWorker(from.device.ID, params, changesTimeout)
	if err != nil || !closes {
		return report.TaskResult, err
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	if c.deleted {
		return report.TaskResult, nil
	}
	end = &event.TaskEnd{Outcome: outcome, Device: from.device.ID, Commit: report.Commit, Into: report.Into}
	return report.TaskResult, c.commit(change{payloads: []event.Payload{end}})
}

func (c *conversation) setClosing(closing bool) {
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	c.closing = closing
}

// askWorker passes an action to the task's worker. Its refusal is the error.
func (c *conversation) askWorker(device string, params protocol.TaskParams, timeout time.Duration) (report protocol.TaskReport, err error) {
	order := protocol.TaskOrder{Device: device, TaskParams: params, Turns: []int64{}}
	var client *connection
	c.server.mu.Lock()
	if holder := c.holderLocked(); holder != nil {
		client = holder.connection
	}
	worker, events := c.summary.Task.Worker, slices.Clip(c.events)
	c.server.mu.Unlock()
	for _, ev := range events {
		switch payload := ev.Payload.(type) {
		case *event.TaskStart:
			order.Turns = order.Turns[:0]
		case *event.User:
			order.Turns, order.Message = append(order.Turns, ev.Seq), titleOf(payload)
		}
	}

	answered := false
	if client != nil {
		report, answered = askWorkspace[protocol.TaskReport](client, timeout, func(id int64) []byte {
			order.ID = id
			return protocol.TaskAsked.Encode(order)
		})
	}
	switch {
	case !answered:
		return report, protocol.ErrWorkerSilent.With(worker)
	case report.Refusal != nil:
		return report, report.Refusal
	}
	return report, nil
}

// commitWork has a task's worker commit, so that whoever sees the turn end finds its work on the branch.
// It returns what the user must be told. A worker that is away commits on its return.
func (t *turn) commitWork() []event.Payload {
	t.server.mu.Lock()
	branch := t.summary.Task.Branch
	t.server.mu.Unlock()
	if branch == "" || errors.Is(context.Cause(t.ctx), agentloop.ErrShutdown) {
		return nil
	}
	report, _ := t.askWorker("", protocol.TaskParams{Conversation: t.id, Action: protocol.TaskCommit}, commitTimeout)
	if remark := cmp.Or(report.Refusal, report.Remark); remark != nil {
		return []event.Payload{event.NewNotice(remark)}
	}
	return nil
}

func (r taskRequests) report(from *connection, report protocol.TaskReport) error {
	from.reports.deliver(report.ID, report)
	return nil
}

// lastOf returns the last event of a kind, or nil.
func lastOf[T event.Payload](events []event.Event) (last T) {
	for _, ev := range slices.Backward(events) {
		if payload, ok := ev.Payload.(T); ok {
			return payload
		}
	}
	return last
}
