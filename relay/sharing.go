package relay

import (
	"cmp"
	"slices"
	"time"

	"myai-relay/agentloop/event"
	"myai-relay/relay/protocol"
)

const (
	// browseTimeout is how long a workspace client has to read a folder or a file.
	browseTimeout = 20 * time.Second
	// prepareTimeout is how long a first message waits for the project's hooks. A gateway gives up after a minute.
	prepareTimeout = 50 * time.Second
)

var (
	errNotShared    = protocol.Fail(protocol.ErrForbidden, "That workspace is closed, or not shared with this device: open and share it first.")
	errNotAnswering = protocol.Fail(protocol.ErrBusy, "That workspace is not answering: try again when it is online.")
)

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
func (s *session) workspaceNamed(name string) (workspace event.Workspace, owner string, err error) {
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
	link, _, err := s.linkToShared(params.Instance)
	if err != nil {
		return protocol.Browsed{}, err
	}
	report, answered := order[protocol.BrowseReport](link, browseTimeout, func(id int64) []byte {
		return protocol.BrowseAsked.Encode(protocol.BrowseOrder{ID: id, Device: s.device.ID, Path: params.Path})
	})
	switch {
	case !answered:
		return protocol.Browsed{}, errNotAnswering
	case report.Refusal != "":
		return protocol.Browsed{}, protocol.Fail(protocol.ErrForbidden, "%s", report.Refusal)
	}
	return report.Browsed, nil
}

// prepareShared lets a shared workspace bring its instructions up to date before a conversation starts
// in it. If it is away or slow, the conversation starts with those that it last offered.
func (s *session) prepareShared(c *conversation, params protocol.SendParams) {
	if !namesSharedWorkspace(params.Start) {
		return
	}
	link, offer, err := s.linkToShared(params.Start.Instance)
	s.server.mu.Lock()
	begun := len(c.events) > 0
	s.server.mu.Unlock()
	if err == nil && offer.Prepares && !begun {
		order[protocol.PrepareReport](link, prepareTimeout, func(id int64) []byte {
			return protocol.Preparing.Encode(protocol.PrepareOrder{ID: id, Device: s.device.ID, Conversation: params.Conversation})
		})
	}
}

func namesSharedWorkspace(start *protocol.NewConversation) bool {
	return start != nil && start.Instance != "" && start.Instance != protocol.OwnInstance
}

// linkToShared returns the connection of a workspace client that is shared with this device, and its offer.
func (s *session) linkToShared(name string) (*session, protocol.OfferParams, error) {
	s.server.mu.Lock()
	defer s.server.mu.Unlock()
	switch shared := s.sharedInstanceLocked(name); {
	case shared == nil:
		return nil, protocol.OfferParams{}, errNotShared
	case shared.session == nil:
		return nil, protocol.OfferParams{}, errNotAnswering
	default:
		return shared.session, shared.offer, nil
	}
}

// order pushes what encode makes of a new ID to a workspace client, and waits for its report.
func order[Report any](link *session, timeout time.Duration, encode func(id int64) []byte) (report Report, answered bool) {
	id, reports := link.lastOrderID.Add(1), make(chan any, 1)
	link.orders.Store(id, reports)
	defer link.orders.Delete(id)
	link.send(encode(id))
	select {
	case reported := <-reports:
		report, answered = reported.(Report)
	case <-link.ctx.Done():
	case <-time.After(timeout):
	}
	return report, answered
}

func (s *session) reportBrowsed(report protocol.BrowseReport) error {
	return s.settleOrder(report.ID, report)
}

func (s *session) reportPrepared(report protocol.PrepareReport) error {
	return s.settleOrder(report.ID, report)
}

func (s *session) settleOrder(id int64, report any) error {
	if reports, ok := s.orders.LoadAndDelete(id); ok {
		reports.(chan any) <- report
	}
	return nil
}
