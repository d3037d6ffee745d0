package relay

import (
	"cmp"
	"slices"
	"time"

	"myai-relay/agentloop"
	"myai-relay/relay/protocol"
)

// browseTimeout is how long a workspace client has to read a folder or a file.
const browseTimeout = 20 * time.Second

var errNotShared = protocol.Fail(protocol.ErrForbidden, "That workspace is closed, or not shared with this device: open and share it first.")

func (s *session) listShared(protocol.None) ([]protocol.SharedWorkspace, error) {
	s.server.mu.Lock()
	defer s.server.mu.Unlock()
	if !s.wantsShared {
		s.wantsShared = true
		s.tellAccessLocked()
	}
	return s.sharedLocked(), nil
}

func (s *session) tellAccessLocked() {
	access := protocol.Access{Handed: []string{}}
	for _, i := range s.server.instances {
		for _, handOver := range i.offer.HandOvers {
			if handOver.Device == s.device.ID {
				access.Handed = append(access.Handed, handOver.Conversation)
			}
		}
	}
	s.sendLocked(protocol.AccessChanged.Encode(access))
}

func (s *session) sharedLocked() []protocol.SharedWorkspace {
	shared := []protocol.SharedWorkspace{}
	for _, i := range s.server.instances {
		if slices.Contains(i.offer.SharedWith, s.device.ID) {
			shared = append(shared, protocol.SharedWorkspace{
				Instance: i.key.id, Name: i.offer.Workspace.Name, Device: i.deviceName, Online: i.session != nil,
			})
		}
	}
	slices.SortFunc(shared, func(a, b protocol.SharedWorkspace) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Instance, b.Instance))
	})
	return shared
}

// sharedInstanceLocked returns the workspace client of that name, if it is shared with this device.
func (s *session) sharedInstanceLocked(name string) *instance {
	for _, i := range s.server.instances {
		if i.key.id == name && slices.Contains(i.offer.SharedWith, s.device.ID) {
			return i
		}
	}
	return nil
}

// workspaceNamed returns a workspace in which the connection may start conversations, and its device.
func (s *session) workspaceNamed(name string) (workspace agentloop.Workspace, owner string, err error) {
	s.server.mu.Lock()
	defer s.server.mu.Unlock()
	named := s.instance
	if name != protocol.OwnInstance {
		named = s.sharedInstanceLocked(name)
	}
	if named == nil {
		return workspace, "", errNotShared
	}
	return named.offer.Workspace, named.key.device, nil
}

func (s *session) listCommands(params protocol.CommandsParams) ([]protocol.Command, error) {
	s.server.mu.Lock()
	defer s.server.mu.Unlock()
	source := s.sharedInstanceLocked(params.Instance)
	if c := s.server.conversations[params.Conversation]; c != nil {
		source = s.instanceForLocked(c.summary)
	}
	if source == nil {
		return []protocol.Command{}, nil
	}
	return append([]protocol.Command{}, source.offer.Commands...), nil
}

// browse passes a request on. The workspace client decides what is shown, and to whom.
func (s *session) browse(params protocol.BrowseParams) (protocol.Browsed, error) {
	offline := protocol.Fail(protocol.ErrBusy, "That workspace is not answering: try again when it is online.")
	reports := make(chan protocol.BrowseReport, 1)
	s.server.mu.Lock()
	shared := s.sharedInstanceLocked(params.Instance)
	if shared == nil || shared.session == nil {
		s.server.mu.Unlock()
		if shared == nil {
			return protocol.Browsed{}, errNotShared
		}
		return protocol.Browsed{}, offline
	}
	link := shared.session
	link.lastBrowseID++
	order := protocol.BrowseOrder{ID: link.lastBrowseID, Device: s.device.ID, Path: params.Path}
	link.browses.Store(order.ID, reports)
	defer link.browses.Delete(order.ID)
	link.sendLocked(protocol.BrowseAsked.Encode(order))
	s.server.mu.Unlock()

	select {
	case report := <-reports:
		if report.Refusal != "" {
			return protocol.Browsed{}, protocol.Fail(protocol.ErrForbidden, "%s", report.Refusal)
		}
		return report.Browsed, nil
	case <-link.ctx.Done():
	case <-time.After(browseTimeout):
	}
	return protocol.Browsed{}, offline
}

func (s *session) reportBrowsed(report protocol.BrowseReport) error {
	if reports, ok := s.browses.LoadAndDelete(report.ID); ok {
		reports.(chan protocol.BrowseReport) <- report
	}
	return nil
}
