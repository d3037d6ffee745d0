package relay

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"myai-relay/relay/passthrough"
	"myai-relay/relay/protocol"
)

// What one device may have under way.
const (
	maxDeviceStreams      = 64
	maxDeviceRequestBytes = 4 * protocol.MaxStreamRequestBytes
	maxStreamIDBytes      = 64
)

// streamRequests serves the requests about streams. Guests and gateways have none of them: a model server's
// answers say how much of a prompt it had cached, from which another person's prompt can be guessed word by word.
type streamRequests struct{ *Server }

func (r streamRequests) handlers() []handler {
	return []handler{
		bulk(protocol.OpenStream, r.open),
		bulk(protocol.WriteStream, r.write),
		command(protocol.AckStream, r.ack),
		command(protocol.CloseStream, r.close),
		query(protocol.ListDirectModels, r.listModels).inBackground(),
		query(protocol.ListStreamUse, r.listUse).inBackground().forAdmins(),
	}
}

func (r streamRequests) open(from *connection, params protocol.StreamOpen, body []byte) (protocol.StreamUploaded, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	key := streamKey{from.device.ID, params.ID}
	d, known := r.streams[key]
	switch {
	case from.revoked.Load():
		return protocol.StreamUploaded{}, protocol.ErrRevoked
	case known && params.Attempt <= d.attempt:
		// This lay unread on a connection that the client has since given up.
		return protocol.StreamUploaded{}, protocol.ErrBadRequest.With("the stream is already open")
	case !known && params.Received != nil:
		return protocol.StreamUploaded{}, protocol.ErrStreamLost
	case !known:
		if err := r.admitLocked(key, params); err != nil {
			return protocol.StreamUploaded{}, err
		}
		d = r.newStreamLocked(key, params)
		d.deviceName = from.device.Name
	}
	d.attempt = params.Attempt
	err := d.attachLocked(from, *cmp.Or(params.Received, new(int64)))
	if err == nil && !known {
		err = d.uploadLocked(body)
	}
	if err != nil {
		d.closeLocked()
	}
	return protocol.StreamUploaded{Bytes: d.uploaded}, err
}

// admitLocked refuses what it can before the body has come.
func (r streamRequests) admitLocked(key streamKey, params protocol.StreamOpen) error {
	if streamWork[params.Kind] == nil || params.Size < 0 || len(key.id) > maxStreamIDBytes ||
		(params.Kind == protocol.StreamHTTP) != (params.HTTP != nil) || r.loop.Direct() == nil {
		return protocol.ErrBadRequest.With(fmt.Sprintf("a stream of kind %.20q cannot be opened like this", params.Kind))
	}
	if params.HTTP != nil {
		if err := passthrough.CheckRoute(*params.HTTP); err != nil {
			return err
		}
	}
	count, size := 1, params.Size
	for _, other := range r.streams {
		if other.key.device == key.device {
			count, size = count+1, size+other.open.Size
		}
	}
	switch {
	case params.Size > protocol.MaxStreamRequestBytes:
		return protocol.ErrStreamTooLarge.With(protocol.MaxStreamRequestBytes >> 20)
	case count > maxDeviceStreams || size > maxDeviceRequestBytes:
		return protocol.ErrTooManyStreams
	case params.Kind == protocol.StreamFill && r.busyTurns > 0:
		return protocol.ErrTurnRunning
	}
	return nil
}

func (r streamRequests) newStreamLocked(key streamKey, params protocol.StreamOpen) *directStream {
	d := &directStream{server: r.Server, key: key, open: params, room: sync.NewCond(&r.mu)}
	d.ctx, d.stop = context.WithCancelCause(r.ctx)
	context.AfterFunc(d.ctx, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		d.room.Broadcast()
	})
	r.streams[key] = d
	return d
}

// uploadLocked adds to the request's body, and begins the work once that is whole.
func (d *directStream) uploadLocked(data []byte) error {
	if d.uploaded+int64(len(data)) > d.open.Size {
		return protocol.ErrBadRequest.With("a stream's body is longer than its size")
	}
	d.request = append(slices.Grow(d.request, int(d.open.Size-d.uploaded)), data...)
	if d.uploaded += int64(len(data)); d.uploaded == d.open.Size {
		body := d.request
		d.request = nil
		d.server.tasks.Go(func() { d.end(streamWork[d.open.Kind](d, body)) })
	}
	return nil
}

// attachedLocked returns nil for a stream that has ended, or that has moved to a newer connection.
func (r streamRequests) attachedLocked(from *connection, id string) *directStream {
	if d := r.streams[streamKey{from.device.ID, id}]; d != nil && d.conn == from {
		return d
	}
	return nil
}

func (r streamRequests) write(from *connection, params protocol.StreamPosition, body []byte) (protocol.None, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch d := r.attachedLocked(from, params.ID); {
	case d == nil:
		return protocol.None{}, protocol.ErrStreamLost
	case params.Offset != d.uploaded || len(body) == 0:
		return protocol.None{}, protocol.ErrBadRequest.With(fmt.Sprintf("a stream's body goes on at byte %d", d.uploaded))
	default:
		return protocol.None{}, d.uploadLocked(body)
	}
}

func (r streamRequests) ack(from *connection, params protocol.StreamPosition) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if d := r.attachedLocked(from, params.ID); d != nil {
		d.ackLocked(params.Offset)
	}
	return nil
}

func (r streamRequests) close(from *connection, params protocol.Ref) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if d := r.streams[streamKey{from.device.ID, params.ID}]; d != nil {
		d.closeLocked()
	}
	return nil
}

func (r streamRequests) listModels(from *connection, _ protocol.None) ([]protocol.DirectModel, error) {
	models, _, err := r.loop.Models(from.ctx)
	listed := []protocol.DirectModel{}
	for _, model := range models {
		if model.Cloud || r.loop.Direct() == nil {
			continue
		}
		if _, window, err := r.loop.Describe(from.ctx, model.Name); err == nil {
			listed = append(listed, protocol.DirectModel{ModelInfo: model, Window: window, Fills: r.loop.Direct().Fills(from.ctx, model.Name)})
		}
	}
	return listed, err
}

// listUse puts the latest first, and leaves out devices that were revoked.
func (r streamRequests) listUse(*connection, protocol.None) ([]protocol.StreamUse, error) {
	devices, err := r.store.Devices()
	r.mu.Lock()
	byDevice := maps.Clone(r.streamUse)
	r.mu.Unlock()
	uses := []protocol.StreamUse{}
	for _, device := range devices {
		if use, ok := byDevice[device.ID]; ok {
			use.Device, use.Name = device.ID, device.Name
			uses = append(uses, use)
		}
	}
	slices.SortFunc(uses, func(a, b protocol.StreamUse) int { return cmp.Compare(b.LastAt, a.LastAt) })
	return uses, err
}

// stopFillsLocked gives the model server to a turn that has begun to work.
func (s *Server) stopFillsLocked() {
	for _, d := range s.streams {
		if d.open.Kind == protocol.StreamFill {
			d.stop(protocol.ErrTurnRunning)
		}
	}
}

func (s *Server) closeStreamsLocked(device string) {
	for key, d := range s.streams {
		if key.device == device {
			d.closeLocked()
		}
	}
}
