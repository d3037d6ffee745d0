package relay

import (
	"encoding/json"
	"slices"

	"myai-relay/relay/protocol"
)

// A handler serves one method.
type handler struct {
	method string
	// serve decodes a request and returns its result.
	serve func(*session, protocol.Envelope) (any, error)
	// slow reports whether a request may take long, and so must not hold up those behind it.
	slow      func(protocol.Envelope) bool
	adminOnly bool
	// openToGateways admits restricted devices.
	openToGateways bool
}

var handlers = byMethod(slices.Concat(projectHandlers, []handler{
	command(protocol.Ping, (*session).ping).forGateways(),
	query(protocol.Invite, (*session).invite),
	query(protocol.ListDevices, (*session).listDevices),
	command(protocol.RenameDevice, (*session).renameDevice),
	command(protocol.RevokeDevice, (*session).revokeDevice),
	query(protocol.SetNotifications, (*session).setNotifications),
	query(protocol.ReadPage, (*session).readPage),
	query(protocol.GetStatus, (*session).status).inBackground().forAdmins(),
	query(protocol.ListModels, (*session).listModels).inBackground().forGateways(),
	command(protocol.UnloadModel, (*session).unloadModel).inBackground().forAdmins(),

	query(protocol.ListConversations, (*session).listConversations).forGateways(),
	command(protocol.RenameConversation, (*session).renameConversation).forGateways(),
	command(protocol.DeleteConversation, (*session).deleteConversation),
	command(protocol.Subscribe, (*session).subscribe).forGateways(),
	command(protocol.Unsubscribe, (*session).unsubscribe).forGateways(),
	command(protocol.Send, (*session).sendMessage).inBackgroundIf(maySendSlowly).forGateways(),
	command(protocol.Stop, (*session).stop).forGateways(),
	command(protocol.Continue, (*session).continueTurn).forGateways(),
	command(protocol.Retry, (*session).retry).forGateways(),
	command(protocol.RetrySide, (*session).retrySide),
	command(protocol.Compact, (*session).compact).forGateways(),
	command(protocol.SetModel, (*session).setModel).forGateways(),
	command(protocol.Warm, (*session).warm),
	command(protocol.Answer, (*session).answer).forGateways(),
	bulk(protocol.Upload, (*session).upload).forGateways(),

	query(protocol.Offer, (*session).offer),
	command(protocol.Withdraw, (*session).withdraw),
	command(protocol.ReportApproval, (*session).reportApproval),
	command(protocol.ReportOutput, (*session).reportOutput),
	command(protocol.ReportResult, (*session).reportResult),
	command(protocol.ReportUndo, (*session).reportUndo),
	command(protocol.ReportBrowsed, (*session).reportBrowsed),
	command(protocol.ReportPrepared, (*session).reportPrepared),
	query(protocol.ListCommands, (*session).listCommands),
	query(protocol.Browse, (*session).browse).inBackground().forGateways(),
	query(protocol.ListShared, (*session).listShared).forGateways(),
	command(protocol.Decide, (*session).decide).forGateways(),
}))

func byMethod(all []handler) map[string]handler {
	table := map[string]handler{}
	for _, h := range all {
		table[h.method] = h
	}
	return table
}

// bulk serves a method whose requests have a body.
func bulk[P, R any](method protocol.Method[P, R], serve func(*session, P, []byte) (R, error)) handler {
	return handler{method: string(method), serve: func(s *session, request protocol.Envelope) (any, error) {
		var params P
		if err := json.Unmarshal(request.Data, &params); err != nil {
			return nil, protocol.Fail(protocol.ErrBadRequest, "The %s request is malformed: %v.", method, err)
		}
		return serve(s, params, request.Body)
	}}
}

func query[P, R any](method protocol.Method[P, R], serve func(*session, P) (R, error)) handler {
	return bulk(method, func(s *session, params P, _ []byte) (R, error) { return serve(s, params) })
}

func command[P any](method protocol.Method[P, protocol.None], serve func(*session, P) error) handler {
	return query(method, func(s *session, params P) (protocol.None, error) { return protocol.None{}, serve(s, params) })
}

func (h handler) inBackground() handler {
	return h.inBackgroundIf(func(protocol.Envelope) bool { return true })
}

func (h handler) inBackgroundIf(slow func(protocol.Envelope) bool) handler {
	h.slow = slow
	return h
}

func (h handler) forAdmins() handler {
	h.adminOnly = true
	return h
}

func (h handler) forGateways() handler {
	h.openToGateways = true
	return h
}

// maySendSlowly holds for a message that has uploads to read, or may have a shared workspace to wait for.
func maySendSlowly(request protocol.Envelope) bool {
	var params struct {
		Start       *protocol.NewConversation
		Attachments []struct{ Upload string }
	}
	_ = json.Unmarshal(request.Data, &params) // The handler reports a malformed request.
	return namesSharedWorkspace(params.Start) ||
		slices.ContainsFunc(params.Attachments, func(a struct{ Upload string }) bool { return a.Upload != "" })
}

var errAdminOnly = protocol.Fail(protocol.ErrForbidden, "Only the host's console and command line can do this: run it on the host.")

func (s *session) dispatch(request protocol.Envelope) {
	h, known := handlers[request.Method]
	answer := func() {
		result, err := h.serve(s, request)
		s.reply(request.ID, result, err)
	}
	switch {
	case !known:
		s.reply(request.ID, nil, protocol.Fail(protocol.ErrBadRequest,
			"The host does not know the request %.40q: update myai-relay on the host.", request.Method))
	case h.adminOnly && !s.device.Admin:
		s.reply(request.ID, nil, errAdminOnly)
	case !h.openToGateways && !s.isTrusted():
		s.reply(request.ID, nil, protocol.Fail(protocol.ErrForbidden, "A gateway cannot do this: use a paired device."))
	case h.slow != nil && h.slow(request):
		s.slowRequests <- struct{}{}
		s.server.tasks.Go(func() {
			defer func() { <-s.slowRequests }()
			answer()
		})
	default:
		answer()
	}
}
