package relay

import (
	"context"
	"fmt"
	"time"

	"myai-relay/agentloop/event"
	"myai-relay/agentloop/problem"
	"myai-relay/relay/protocol"
)

// statusModelTimeout keeps a hung model server from hiding the rest of the status.
const statusModelTimeout = 3 * time.Second

// hostRequests serves the requests about the host itself: its status, its models and its page.
type hostRequests struct{ *Server }

func (r hostRequests) handlers() []handler {
	return []handler{
		query(protocol.ReadPage, r.readPage).forGuests(),
		query(protocol.GetStatus, r.status).inBackground().forAdmins(),
		query(protocol.ListModels, r.listModels).inBackground().forGateways().forGuests(),
		command(protocol.UnloadModel, r.unloadModel).inBackground().forAdmins(),
	}
}

func (r hostRequests) status(from *connection, _ protocol.None) (protocol.HostStatus, error) {
	status := protocol.HostStatus{Version: r.options.Version, ModelServer: r.loop.Server(), Tunnels: []protocol.TunnelStatus{}}
	ctx, cancel := context.WithTimeout(from.ctx, statusModelTimeout)
	defer cancel()
	var err error
	if _, status.Model, err = r.loop.Models(ctx); err != nil {
		known := problem.From(err)
		status.ModelError, status.ModelCause = known.Message, &known.Cause
	}
	if r.options.Status != nil {
		r.options.Status(&status)
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	status.Routes, status.Workers = r.reach.Routes, from.workersLocked()
	status.DevicesOnline = len(r.onlineDevicesLocked())
	for _, c := range r.conversations {
		if c.turn != nil {
			status.TurnsRunning++
		}
	}
	return status, nil
}

func (r hostRequests) listModels(from *connection, _ protocol.None) (protocol.ModelList, error) {
	models, preferred, err := r.loop.Models(from.ctx)
	if len(models) > 0 {
		err = nil // There is no usable default, but the user can still pick one.
	}
	return protocol.ModelList{Models: append([]event.ModelInfo{}, models...), Default: preferred}, err
}

func (r hostRequests) unloadModel(from *connection, params protocol.Ref) error {
	return r.loop.Unload(from.ctx, params.ID)
}

func (r hostRequests) readPage(_ *connection, params protocol.Ref) (protocol.PageFile, error) {
	data, err := r.options.ReadPage(params.ID)
	if err != nil {
		return protocol.PageFile{}, protocol.ErrBadRequest.With(fmt.Sprintf("the page has no file %.80q", params.ID))
	}
	return protocol.PageFile{Data: data}, nil
}
