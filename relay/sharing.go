package relay

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"myai-relay/agentloop/event"
	"myai-relay/agentloop/problem"
	"myai-relay/relay/protocol"
)

const (
	// browseTimeout is how long a workspace client has to read a folder or a file.
	browseTimeout = 20 * time.Second
	// prepareTimeout is how long a first message waits for the project's hooks, or for a worktree. A gateway gives up after a minute.
	prepareTimeout = 50 * time.Second
)

// sharingRequests serves the devices with which a workspace is shared.
type sharingRequests struct{ *Server }

func (r sharingRequests) handlers() []handler {
	return []handler{
		command(protocol.ReportBrowsed, r.reportBrowsed),
		command(protocol.ReportPrepared, r.reportPrepared),
		query(protocol.ListCommands, r.listCommands),
		query(protocol.Browse, r.browse).inBackground().forGateways(),
		query(protocol.ListShared, r.listShared).forGateways(),
	}
}

func (r sharingRequests) listShared(from *connection, _ protocol.None) ([]protocol.SharedWorkspace, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !from.wantsShared {
		from.wantsShared = true
		from.tellAccessLocked()
	}
	return from.sharedLocked(), nil
}

func (conn *connection) tellAccessLocked() {
	access := protocol.Access{Handed: []string{}}
	for _, i := range conn.server.instances {
		for _, handOver := range i.offer.HandOvers {
			if handOver.Device == conn.device.ID && !conn.device.Guest {
				access.Handed = append(access.Handed, handOver.Conversation)
				if handOver.At > access.LatestAt {
					access.Latest, access.LatestAt = handOver.Conversation, handOver.At
				}
			}
		}
	}
	conn.sendLocked(protocol.AccessChanged.Encode(access))
}

func (from *caller) sharedLocked() []protocol.SharedWorkspace {
	return from.server.workspacesLocked(from.isSharedLocked)
}

// workspacesLocked lists those that are wanted. A worker's inbox is no folder, and is left out.
func (s *Server) workspacesLocked(wanted func(*instance) bool) []protocol.SharedWorkspace {
	shared := []protocol.SharedWorkspace{}
	for _, i := range s.instances {
		if wanted(i) && !i.isInbox() {
			shared = append(shared, protocol.SharedWorkspace{
				ID: i.lastingName(), Folder: folderOf(i.offer.Workspace),
				Instance: i.key.id, Name: i.offer.Workspace.Name, Device: i.deviceName, Online: i.connection != nil,
				Worker: i.offer.Worker,
			})
		}
	}
	slices.SortFunc(shared, func(a, b protocol.SharedWorkspace) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Instance, b.Instance))
	})
	return shared
}

func (from *caller) isSharedLocked(i *instance) bool {
	return !from.device.Guest && slices.Contains(i.offer.SharedWith, from.device.ID)
}

// sharedInstanceLocked returns the workspace client of that name, if it is shared with this device.
func (from *caller) sharedInstanceLocked(name string) *instance {
	var found *instance
	for _, i := range from.server.instances {
		if (i.key.id == name || i.lastingName() == name) && from.isSharedLocked(i) && (found == nil || i.connection != nil) {
			found = i
		}
	}
	return found
}

// lastingName names the workspace through every run of its client.
func (i *instance) lastingName() string { return i.key.device + "/" + i.offer.Workspace.ID }

// isAwayLocked reports whether a name is the lasting one of a workspace that has no client connected.
func (s *Server) isAwayLocked(name string) bool {
	for _, i := range s.instances {
		if i.lastingName() == name && i.connection != nil {
			return false
		}
	}
	return strings.Contains(name, "/")
}

func folderOf(workspace event.Workspace) string {
	if len(workspace.Folders) == 0 {
		return ""
	}
	return workspace.Folders[0]
}

// workspaceNamed returns a workspace in which the connection may start conversations, and its device.
func (from *caller) workspaceNamed(name string) (workspace event.Workspace, owner string, err error) {
	from.server.mu.Lock()
	defer from.server.mu.Unlock()
	named := from.instance
	if name != protocol.OwnInstance {
		named = from.sharedInstanceLocked(name)
	}
	if named == nil && from.isTrusted() && from.server.isAwayLocked(name) {
		return workspace, "", protocol.ErrWorkspaceAway
	}
	if named == nil {
		return workspace, "", protocol.ErrNotShared
	}
	return named.offer.Workspace, named.key.device, nil
}

func (r sharingRequests) listCommands(from *connection, params protocol.CommandsParams) ([]protocol.Command, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	source := from.sharedInstanceLocked(params.Instance)
	if c := r.conversations[params.Conversation]; c != nil {
		source = from.instanceForLocked(c.summary)
	}
	if source == nil {
		return []protocol.Command{}, nil
	}
	return append([]protocol.Command{}, source.offer.Commands...), nil
}

// browse passes a request on. The workspace client decides what is shown, and to whom.
func (r sharingRequests) browse(from *connection, params protocol.BrowseParams) (protocol.Browsed, error) {
	client, err := from.connectionOfShared(params.Instance)
	if err != nil {
		return protocol.Browsed{}, err
	}
	report, answered := askWorkspace[protocol.BrowseReport](client, browseTimeout, func(id int64) []byte {
		return protocol.BrowseAsked.Encode(protocol.BrowseOrder{ID: id, Device: from.device.ID, Path: params.Path})
	})
	switch {
	case !answered:
		return protocol.Browsed{}, protocol.ErrWorkspaceSilent
	case report.Refusal != nil:
		return protocol.Browsed{}, cmp.Or(problem.Of(*report.Refusal), protocol.ErrPathNotShown)
	}
	return report.Browsed, nil
}

func namesSharedWorkspace(start *protocol.NewConversation) bool {
	return start != nil && start.Instance != "" && start.Instance != protocol.OwnInstance
}

// connectionOfShared returns the connection of a workspace client that is shared with this device.
func (from *caller) connectionOfShared(name string) (*connection, error) {
	from.server.mu.Lock()
	defer from.server.mu.Unlock()
	switch shared := from.sharedInstanceLocked(name); {
	case shared == nil:
		return nil, protocol.ErrNotShared
	case shared.connection == nil:
		return nil, protocol.ErrWorkspaceSilent
	default:
		return shared.connection, nil
	}
}

func (r sharingRequests) reportBrowsed(from *connection, report protocol.BrowseReport) error {
	from.reports.deliver(report.ID, report)
	return nil
}

func (r sharingRequests) reportPrepared(from *connection, report protocol.PrepareReport) error {
	from.reports.deliver(report.ID, report)
	return nil
}
