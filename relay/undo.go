package relay

import (
	"reflect"
	"time"

	"myai-relay/agentloop/event"
	"myai-relay/relay/protocol"
)

// changesTimeout is how long a workspace client has to review or restore files.
const changesTimeout = 2 * time.Minute

// undoRequests serves Undo, Redo, Rewind and the review of changes.
type undoRequests struct{ *Server }

func (r undoRequests) handlers() []handler {
	return []handler{
		command(protocol.ReportUndo, r.reportUndo).waitsForStop(),
		command(protocol.ReportChanges, r.reportChanges),
		command(protocol.Rewind, r.rewind).waitsForStop(),
		query(protocol.AskChanges, r.askChanges).inBackground(),
	}
}

func (r undoRequests) reportUndo(from *connection, params protocol.UndoReport) error {
	return r.withConversation(from, params.Conversation, isWorkspace, func(c *conversation) error {
		params.Restored = append([]string{}, params.Restored...)
		if last, ok := c.events[len(c.events)-1].Payload.(*event.Undo); ok && reflect.DeepEqual(*last, params.Undo) {
			return nil // The reply to the first report was lost.
		}
		return c.commit(change{payloads: []event.Payload{&params.Undo}})
	})
}

func (r undoRequests) askChanges(from *connection, params protocol.ChangesParams) (protocol.Changes, error) {
	var client *connection
	var hasBranch bool
	err := r.withConversation(from, params.Conversation, mayAct, func(c *conversation) error {
		r.mu.Lock()
		defer r.mu.Unlock()
		if workspace := from.instanceForLocked(c.summary); workspace != nil {
			client = workspace.connection
		}
		if client == nil {
			return protocol.ErrWorkspaceSilent
		}
		hasBranch = c.summary.Task.Branch != ""
		return nil
	})
	if err != nil {
		return protocol.Changes{}, err
	}
	report, answered := askWorkspace[protocol.ChangesReport](client, changesTimeout, func(id int64) []byte {
		return protocol.ChangesAsked.Encode(protocol.ChangesOrder{ID: id, Device: from.device.ID, ChangesParams: params})
	})
	switch {
	case report.Refusal != nil:
		return protocol.Changes{}, report.Refusal
	case !answered || report.Changes == nil:
		return protocol.Changes{}, protocol.ErrWorkspaceSilent
	}
	if hasBranch && params.Confirm != "" {
		// The branch must not keep what was undone. If this fails, the worker commits before its next merge or fetch.
		askWorkspace[protocol.TaskReport](client, commitTimeout, func(id int64) []byte {
			commit := protocol.TaskParams{Conversation: params.Conversation, Action: protocol.TaskCommit}
			return protocol.TaskAsked.Encode(protocol.TaskOrder{ID: id, TaskParams: commit, Turns: []int64{}})
		})
	}
	return *report.Changes, nil
}

func (r undoRequests) reportChanges(from *connection, report protocol.ChangesReport) error {
	from.reports.deliver(report.ID, report)
	return nil
}

func (r undoRequests) rewind(from *connection, params protocol.RewindParams) error {
	return turnRequests(r).whenIdle(from, params.TurnParams, func(c *conversation) error {
		withdrawn, err := c.withdrawal(params.From)
		if err != nil {
			return err
		}
		return c.commit(withdrawn)
	})
}
