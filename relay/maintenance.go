package relay

import (
	"cmp"
	"slices"

	"myai-relay/relay/disk"
	"myai-relay/relay/protocol"
)

// listedConversations is how many of the largest conversations the console is shown.
const listedConversations = 5

// An Installation is what only the program knows of the place where it runs.
type Installation interface {
	// DiskUsage leaves the conversations to the server.
	DiskUsage() protocol.DiskUsage
	Extension() protocol.Extension
	// Pause must not block.
	Pause()
}

// maintenanceRequests serves the upkeep of the host. A server without an [Installation] has none.
type maintenanceRequests struct{ *Server }

func (r maintenanceRequests) handlers() []handler {
	installation := r.options.Installation
	if installation == nil {
		return nil
	}
	return []handler{
		query(protocol.GetDiskUsage, r.diskUsage).inBackground().forAdmins(),
		query(protocol.GetExtension, func(*connection, protocol.None) (protocol.Extension, error) {
			return installation.Extension(), nil
		}).inBackground().forAdmins(),
		command(protocol.PauseHost, func(*connection, protocol.None) error {
			installation.Pause()
			return nil
		}).forAdmins(),
	}
}

func (r maintenanceRequests) diskUsage(*connection, protocol.None) (protocol.DiskUsage, error) {
	usage := r.options.Installation.DiskUsage()
	logs, err := r.store.ConversationSizes()
	largest := make([]protocol.DiskConversation, len(logs))
	for i, log := range logs {
		largest[i] = protocol.DiskConversation{ID: log.ID, Title: log.Title, Bytes: log.Bytes + disk.Size(r.conversationFolder(log.ID))}
	}
	slices.SortFunc(largest, func(a, b protocol.DiskConversation) int { return cmp.Compare(b.Bytes, a.Bytes) })
	usage.Conversations = largest[:min(len(largest), listedConversations)]
	return usage, err
}
