package relay

import (
	"cmp"
	"maps"
	"slices"

	"myai-relay/agentloop"
	"myai-relay/agentloop/event"
	"myai-relay/relay/protocol"
)

func (i *instance) isInbox() bool { return i.offer.Worker && i.offer.Workspace.ID == protocol.InboxID }

func (r taskRequests) listWorkers(from *connection, _ protocol.None) ([]protocol.Worker, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return from.workersLocked(), nil
}

// workersLocked returns the workers that the device may know of.
func (from *caller) workersLocked() []protocol.Worker {
	workers := []protocol.Worker{}
	for _, inbox := range from.server.instances {
		if !inbox.isInbox() || !from.device.Admin && !from.isSharedLocked(inbox) {
			continue
		}
		device := inbox.key.device
		workers = append(workers, protocol.Worker{
			Device: device, Name: inbox.deviceName, Online: inbox.connection != nil, Inbox: inbox.lastingName(), Mode: inbox.offer.Mode,
			Folders:    from.server.workspacesLocked(func(i *instance) bool { return i.offer.Worker && i.key.device == device }),
			SharedWith: append([]string{}, inbox.offer.SharedWith...),
			Running:    len(from.server.runningTasksLocked(device)),
		})
	}
	slices.SortFunc(workers, func(a, b protocol.Worker) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Device, b.Device))
	})
	return workers
}

func (s *Server) isWorkerLocked(device string) bool {
	for _, i := range s.instances {
		if i.key.device == device && i.offer.Worker && i.connection != nil {
			return true
		}
	}
	return false
}

// checkOfferedTools checks the tools of a workspace, and of each task that a worker has open in it.
func checkOfferedTools(offer protocol.OfferParams) error {
	for _, workspace := range append(slices.Collect(maps.Values(offer.Tasks)), offer.Workspace) {
		if err := agentloop.CheckTools(&workspace); err != nil {
			return protocol.ErrBadRequest.With(err.Error())
		}
	}
	return nil
}

// A preparedTask has its worktree on the worker, and is not in the log yet.
type preparedTask struct {
	start event.TaskStart
	// owner and workspaceID name the worker's workspace.
	owner, workspaceID string
}

// begin returns the change that makes a task of a conversation.
func (p *preparedTask) begin(summary protocol.Conversation) change {
	start := p.start
	start.Workspace.ToolSpecs = nil
	summary.Owner, summary.WorkspaceID, summary.WorkspaceName = p.owner, p.workspaceID, start.Workspace.Name
	summary.Task = taskAfter(summary.Task, nil, &start)
	return change{payloads: []event.Payload{&start}, summary: &summary}
}

// prepare tells a shared workspace that a conversation is about to come to it. A worker must answer, with the task.
// Any other workspace only brings its instructions up to date, and is not waited for if it is away or slow.
func (from *caller) prepare(name string, order protocol.PrepareOrder) (*preparedTask, error) {
	var shared instance
	from.server.mu.Lock()
	if found := from.sharedInstanceLocked(name); found != nil {
		shared = *found
	}
	from.server.mu.Unlock()
	if shared.key.id == "" {
		_, _, err := from.workspaceNamed(name) // It tells a workspace that is away from one that is not shared.
		return nil, cmp.Or[error](err, protocol.ErrWorkspaceAway)
	}

	var report protocol.PrepareReport
	answered := false
	if shared.connection != nil && (shared.offer.Prepares || shared.offer.Worker) {
		report, answered = askWorkspace[protocol.PrepareReport](shared.connection, prepareTimeout, func(id int64) []byte {
			order.ID, order.Device = id, from.device.ID
			return protocol.Preparing.Encode(order)
		})
	}
	switch {
	case !shared.offer.Worker:
		return nil, nil
	case report.Refusal != nil:
		return nil, report.Refusal
	case !answered && (shared.connection == nil || shared.connection.ctx.Err() != nil):
		return nil, protocol.ErrWorkspaceAway
	case report.Task == nil:
		return nil, protocol.ErrWorkerSilent.With(shared.deviceName)
	}
	report.Task.Worker = shared.deviceName
	task := &preparedTask{*report.Task, shared.key.device, shared.offer.Workspace.ID}
	return task, checkOfferedTools(protocol.OfferParams{Workspace: task.start.Workspace})
}
