package relay

import (
	"encoding/json"
	"fmt"
	"slices"

	"myai-relay/relay/protocol"
)

// A handler serves one method.
type handler struct {
	method string
	// serve decodes a request and returns its result.
	serve func(*connection, protocol.Envelope) (any, error)
	// slow reports whether a request may take long, and so must not hold up those behind it.
	slow      func(protocol.Envelope) bool
	adminOnly bool
	// waits marks a request that waits for a stopped turn to end. Such requests keep their order, but
	// leave the reading goroutine free for the report that the turn itself is waiting for.
	waits                        bool
	openToGateways, openToGuests bool
}

// newHandlers returns the handler of each method. Each job lists its own.
func newHandlers(s *Server) map[string]handler {
	table := map[string]handler{}
	for _, h := range slices.Concat(deviceRequests{s}.handlers(), hostRequests{s}.handlers(), maintenanceRequests{s}.handlers(), streamRequests{s}.handlers()) {
		table[h.method] = h
	}
	// These jobs reach only the caller's own workspace and the conversations that it may see, so a guest may use them.
	for _, h := range slices.Concat(
		[]handler{command(protocol.Ping, (*connection).ping).forGateways()},
		historyRequests{s}.handlers(),
		subscriptionRequests{s}.handlers(),
		messageRequests{s}.handlers(),
		turnRequests{s}.handlers(),
		modeRequests{s}.handlers(),
		callRequests{s}.handlers(),
		workspaceRequests{s}.handlers(),
		sharingRequests{s}.handlers(),
		[]handler{command(protocol.ReportContext, reportContext)},
		indexRequests{s}.handlers(),
		uploadRequests{s}.handlers(),
		undoRequests{s}.handlers(),
		transferRequests{s}.handlers(),
		taskRequests{s}.handlers(),
	) {
		table[h.method] = h.forGuests()
	}
	return table
}

// bulk serves a method whose requests have a body.
func bulk[P, R any](method protocol.Method[P, R], serve func(*connection, P, []byte) (R, error)) handler {
	return handler{method: string(method), serve: func(s *connection, request protocol.Envelope) (any, error) {
		var params P
		if err := json.Unmarshal(request.Data, &params); err != nil {
			return nil, protocol.ErrBadRequest.With(fmt.Sprintf("%s: %v", method, err))
		}
		return serve(s, params, request.Body)
	}}
}

func query[P, R any](method protocol.Method[P, R], serve func(*connection, P) (R, error)) handler {
	return bulk(method, func(s *connection, params P, _ []byte) (R, error) { return serve(s, params) })
}

func command[P any](method protocol.Method[P, protocol.None], serve func(*connection, P) error) handler {
	return query(method, func(s *connection, params P) (protocol.None, error) { return protocol.None{}, serve(s, params) })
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

func (h handler) waitsForStop() handler {
	h.waits = true
	return h
}

func (h handler) forGuests() handler {
	h.openToGuests = true
	return h
}

func (h handler) forGateways() handler {
	h.openToGateways = true
	return h
}

func (conn *connection) dispatch(request protocol.Envelope) {
	h, known := conn.server.handlers[request.Method]
	answer := func() {
		result, err := h.serve(conn, request)
		conn.reply(request.ID, result, err)
	}
	switch {
	case !known:
		conn.reply(request.ID, nil, protocol.ErrUnknownMethod.With(oneLine(request.Method, protocol.MaxNameBytes)))
	case h.adminOnly && !conn.device.Admin:
		conn.reply(request.ID, nil, protocol.ErrAdminOnly)
	case !h.openToGateways && conn.device.Restricted, !h.openToGuests && conn.device.Guest:
		conn.reply(request.ID, nil, protocol.ErrRestricted)
	case h.slow != nil && h.slow(request):
		conn.slowRequests <- struct{}{}
		conn.server.tasks.Go(func() {
			defer func() { <-conn.slowRequests }()
			answer()
		})
	case h.waits:
		conn.waitingRequests <- answer
	default:
		answer()
	}
}
