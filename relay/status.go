package relay

import (
	"context"
	"time"

	"myai-relay/agentloop"
	"myai-relay/agentloop/event"
	"myai-relay/relay/protocol"
)

// statusModelTimeout keeps a hung model server from hiding the rest of the status.
const statusModelTimeout = 3 * time.Second

func (s *session) status(protocol.None) (protocol.HostStatus, error) {
	server := s.server
	status := protocol.HostStatus{Version: server.options.Version, ModelServer: server.loop.Server(), Tunnels: []protocol.TunnelStatus{}}
	ctx, cancel := context.WithTimeout(s.ctx, statusModelTimeout)
	defer cancel()
	var err error
	if _, status.Model, err = server.loop.Models(ctx); err != nil {
		status.ModelError = agentloop.Sentence(err)
	}
	if server.options.Status != nil {
		server.options.Status(&status)
	}

	server.mu.Lock()
	defer server.mu.Unlock()
	status.Routes = server.reach.Routes
	status.DevicesOnline = len(server.onlineDevicesLocked())
	for _, c := range server.conversations {
		if c.turn != nil {
			status.TurnsRunning++
		}
	}
	return status, nil
}

func (s *session) listModels(protocol.None) (protocol.ModelList, error) {
	models, preferred, err := s.server.loop.Models(s.ctx)
	if len(models) > 0 {
		err = nil // There is no usable default, but the user can still pick one.
	}
	return protocol.ModelList{Models: append([]event.ModelInfo{}, models...), Default: preferred}, modelFailure(err)
}

func (s *session) unloadModel(params protocol.Ref) error {
	return modelFailure(s.server.loop.Unload(s.ctx, params.ID))
}

func (s *session) readPage(params protocol.Ref) (protocol.PageFile, error) {
	data, err := s.server.options.ReadPage(params.ID)
	if err != nil {
		return protocol.PageFile{}, protocol.Fail(protocol.ErrNotFound, "The host's page has no file %.80q.", params.ID)
	}
	return protocol.PageFile{Data: data}, nil
}

func modelFailure(err error) error {
	if err == nil {
		return nil
	}
	return protocol.Fail(protocol.ErrModelServer, "%s", agentloop.Sentence(err))
}
