package relay

import (
	"encoding/base64"
	"time"

	"myai-relay/relay/protocol"
)

// packTimeout is how long a worker has to check a whole pack, or to make one.
const packTimeout = 5 * time.Minute

// transferRequests passes git data between a device and a worker that is shared with the device.
type transferRequests struct{ *Server }

func (r transferRequests) handlers() []handler {
	return []handler{
		bulk(protocol.SendPack, r.sendPack).inBackground(),
		query(protocol.FetchPack, r.fetchPack).inBackground(),
		command(protocol.ReportPack, r.reportPack),
	}
}

func (r transferRequests) sendPack(from *connection, params protocol.SendPackParams, piece []byte) (protocol.PackProgress, error) {
	if len(piece) > protocol.UploadChunkBytes {
		return protocol.PackProgress{}, protocol.ErrBadRequest.With("the piece of a pack is too large")
	}
	report, err := from.askForPack(params.Inbox, protocol.PackOrder{Send: &params, Data: base64.StdEncoding.EncodeToString(piece)})
	return report.Progress, err
}

func (r transferRequests) fetchPack(from *connection, params protocol.FetchPackParams) (protocol.FetchedPack, error) {
	if len(params.Known) > protocol.MaxKnownCommits {
		return protocol.FetchedPack{}, protocol.ErrBadRequest.With("too many known commits")
	}
	var inbox string
	err := r.withConversation(from, params.Conversation, mayAct, func(c *conversation) error {
		r.mu.Lock()
		defer r.mu.Unlock()
		inbox = c.summary.Owner + "/" + protocol.InboxID
		return nil
	})
	if err != nil {
		return protocol.FetchedPack{}, err
	}
	report, err := from.askForPack(inbox, protocol.PackOrder{Fetch: &params})
	return report.Fetched, err
}

func (r transferRequests) reportPack(from *connection, report protocol.PackReport) error {
	from.reports.deliver(report.ID, report)
	return nil
}

func (from *caller) askForPack(inbox string, order protocol.PackOrder) (protocol.PackReport, error) {
	worker, err := from.connectionOfShared(inbox)
	if err != nil {
		return protocol.PackReport{}, err
	}
	report, answered := askWorkspace[protocol.PackReport](worker, packTimeout, func(id int64) []byte {
		order.ID, order.Device = id, from.device.ID
		return protocol.PackAsked.Encode(order)
	})
	switch {
	case !answered:
		return report, protocol.ErrWorkspaceSilent
	case report.Refusal != nil:
		return report, report.Refusal
	}
	return report, nil
}
