package relay

import (
	"cmp"

	"myai-relay/agentloop/event"
	"myai-relay/relay/protocol"
)

func isTask(c protocol.Conversation) bool { return c.Task.State != "" }

func isClosedTask(c protocol.Conversation) bool {
	return c.Task.State == protocol.TaskMerged || c.Task.State == protocol.TaskDiscarded
}

// taskAfter returns a conversation's task as it is once an event has followed the log.
func taskAfter(task protocol.Task, log []event.Event, payload event.Payload) protocol.Task {
	if start, ok := payload.(*event.TaskStart); ok {
		return protocol.Task{State: protocol.TaskNeedsYou, Worker: start.Worker, Branch: start.Branch, Sent: start.Sent}
	}
	if task.State == "" {
		return task
	}
	switch payload := payload.(type) {
	case *event.User, *event.Assistant:
		task.State, task.Ending = protocol.TaskWorking, ""
	case *event.TurnEnd:
		task.State, task.Ending = stateAfterTurn(payload.Reason, event.CurrentMode(log)), payload.Reason
		if payload.Check != nil { // A turn without a check has changed nothing, so the last result still holds.
			task.Check = *payload.Check
		}
	case *event.TaskEnd:
		task.State = protocol.TaskState(payload.Outcome)
	}
	return task
}

func stateAfterTurn(reason event.EndReason, mode event.Mode) protocol.TaskState {
	switch {
	case reason == event.EndInterrupted:
		return protocol.TaskWorking // See resumeTasks.
	case reason == event.EndStopped, reason == event.EndStepLimit, reason == event.EndAnswered && mode == event.ModePlan:
		return protocol.TaskNeedsYou
	case reason == event.EndAnswered:
		return protocol.TaskReady
	}
	return protocol.TaskFailed
}

// admitTurn refuses a turn that a task may not begin now. The caller holds server.startingTask until the turn has begun.
func (c *conversation) admitTurn(summary protocol.Conversation) error {
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	switch {
	case isClosedTask(summary):
		return protocol.ErrTaskClosed
	case c.closing:
		return protocol.ErrTaskClosing
	}
	running := c.server.runningTasksLocked(summary.Owner)
	if len(running) >= protocol.MaxTasksAtOnce {
		return protocol.ErrWorkerBusy.With(summary.Task.Worker, protocol.MaxTasksAtOnce)
	}
	for _, other := range running {
		if summary.Task.Branch == "" && other.WorkspaceID == summary.WorkspaceID {
			return protocol.ErrFolderBusy.With(summary.WorkspaceName, other.Title)
		}
	}
	return nil
}

func (s *Server) runningTasksLocked(worker string) (running []protocol.Conversation) {
	for _, c := range s.conversations {
		if c.turn != nil && isTask(c.summary) && c.summary.Owner == worker {
			running = append(running, c.summary)
		}
	}
	return running
}

// resumeTasks goes on with the tasks of a worker's workspace that were working when the host last ended.
func (s *Server) resumeTasks(worker, workspace string) {
	all, err := s.store.Conversations()
	for _, summary := range all {
		if summary.Task.State == protocol.TaskWorking && summary.Owner == worker && summary.WorkspaceID == workspace {
			err = cmp.Or(s.withSettled(summary.ID, s.resumeTask), err)
		}
	}
	if err != nil {
		s.log.Warn("Could not go on with a task", "error", err)
	}
}

func (s *Server) resumeTask(c *conversation) error {
	if c.turn != nil || c.deleted || c.summary.Task.State != protocol.TaskWorking || s.ctx.Err() != nil {
		return nil
	}
	return c.commit(change{payloads: c.interrupted(), thenLocked: func() {
		c.beginTurnLocked(s.loop.Run)
		for _, ev := range c.events {
			if message, ok := ev.Payload.(*event.User); ok {
				c.turn.lastSender = message.Device
			}
		}
		c.leaseChangedLocked()
	}})
}
