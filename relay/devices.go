package relay

import (
	"errors"
	"slices"
	"strings"
	"time"
	"unicode"

	"myai-relay/relay/protocol"
	"myai-relay/relay/store"
)

const maxDeviceNameChars = 64

// deviceRequests serves the requests that invite, list and manage devices.
type deviceRequests struct{ *Server }

func (r deviceRequests) handlers() []handler {
	return []handler{
		query(protocol.Invite, r.invite),
		query(protocol.ListDevices, r.listDevices).forGuests(),
		command(protocol.RenameDevice, r.renameDevice).forGuests(),
		query(protocol.RevokeDevice, r.revokeDevice).forGuests(),
		query(protocol.ListFormerDevices, r.listFormerDevices).forAdmins(),
		query(protocol.TransferDevice, r.transferDevice).forAdmins(),
		query(protocol.ListUnseenPairings, r.listUnseenPairings),
		command(protocol.MarkPairingSeen, r.markPairingSeen),
		query(protocol.SetNotifications, r.setNotifications),
	}
}

func (r deviceRequests) listDevices(from *connection, _ protocol.None) ([]protocol.Device, error) {
	stored, err := r.store.Devices()
	if from.device.Guest {
		stored = slices.DeleteFunc(stored, func(d store.Device) bool { return d.ID != from.device.ID })
	}
	return r.withPresence(stored), err
}

func (r deviceRequests) listFormerDevices(*connection, protocol.None) ([]protocol.Device, error) {
	stored, err := r.store.FormerOwners()
	return r.withPresence(stored), err
}

func (r deviceRequests) listUnseenPairings(from *connection, _ protocol.None) ([]protocol.Device, error) {
	stored, err := r.store.UnseenPairings(from.device.ID)
	return r.withPresence(stored), err
}

func (r deviceRequests) markPairingSeen(from *connection, paired protocol.Ref) error {
	return r.store.MarkPairingSeen(from.device.ID, paired.ID)
}

// withPresence adds what the store does not know yet: who is online, and when each was last seen.
func (r deviceRequests) withPresence(stored []store.Device) []protocol.Device {
	r.mu.Lock()
	defer r.mu.Unlock()
	online := r.onlineDevicesLocked()
	devices := make([]protocol.Device, len(stored))
	for i := range stored {
		device := stored[i].Device
		device.LastSeen = max(device.LastSeen, r.lastSeen[device.ID])
		if device.Online = online[device.ID]; device.Online {
			device.LastSeen = time.Now().UnixMilli()
		}
		device.Worker = r.isWorkerLocked(device.ID)
		devices[i] = device
	}
	return devices
}

func (s *Server) onlineDevicesLocked() map[string]bool {
	online := map[string]bool{}
	for conn := range s.connections {
		if !conn.device.Admin {
			online[conn.device.ID] = true
		}
	}
	return online
}

func (r deviceRequests) renameDevice(from *connection, params protocol.Rename) error {
	name, err := typedName(params.Name, maxDeviceNameChars)
	if err != nil {
		return err
	}
	switch {
	case !from.mayManageDevice(params.ID):
		return protocol.ErrAdminOnly
	case name == "":
		return protocol.ErrNameEmpty
	}
	return explainMissingDevice(r.store.RenameDevice(params.ID, name), params.ID)
}

func (r deviceRequests) revokeDevice(from *connection, params protocol.Ref) ([]protocol.Device, error) {
	if !from.mayManageDevice(params.ID) {
		return nil, protocol.ErrAdminOnly
	}
	r.admitting.Lock()
	defer r.admitting.Unlock()
	revoked, err := r.store.Revoke(params.ID)
	if err != nil {
		return nil, explainMissingDevice(err, params.ID)
	}
	for _, device := range revoked {
		r.cutOff(device.ID)
	}
	for _, device := range revoked {
		err = errors.Join(err, r.indexes.forgetDevice(device.ID))
	}
	return r.withPresence(revoked), err
}

// cutOff ends the connections of a device that the store has just revoked.
func (r deviceRequests) cutOff(device string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for conn := range r.connections {
		if conn.device.ID == device {
			conn.revokeLocked()
		}
	}
	r.dropDeviceLocked(device)
}

func (r deviceRequests) transferDevice(_ *connection, params protocol.Transfer) (protocol.Transferred, error) {
	r.admitting.Lock()
	defer r.admitting.Unlock()
	moved, err := r.store.Transfer(params.From, params.To)
	if errors.Is(err, store.ErrNotSuccessor) {
		return protocol.Transferred{}, protocol.ErrNotSuccessor.With(oneLine(params.To, protocol.MaxNameBytes))
	}
	if err != nil {
		return protocol.Transferred{}, explainMissingDevice(err, params.From)
	}
	r.cutOff(params.From)
	for _, id := range moved {
		err = errors.Join(err, r.showTransfer(id, params))
	}
	return protocol.Transferred{Conversations: len(moved)}, errors.Join(err, r.indexes.forgetDevice(params.From))
}

// showTransfer brings a conversation in memory up to date with the store, and tells the devices that list it.
func (r deviceRequests) showTransfer(id string, transfer protocol.Transfer) error {
	return r.withSettled(id, func(c *conversation) error {
		r.mu.Lock()
		defer r.mu.Unlock()
		for _, device := range []*string{&c.summary.Owner, &c.summary.Creator} {
			if *device == transfer.From {
				*device = transfer.To
			}
		}
		c.announceLocked()
		c.leaseChangedLocked()
		return nil
	})
}

func (r deviceRequests) setNotifications(from *connection, params protocol.NotificationParams) (topic protocol.Notifications, err error) {
	if params.On {
		locate := r.options.Notifications
		if locate == nil || from.device.Admin {
			return topic, protocol.ErrNoNotifications
		}
		topic.URL = locate(from.socket.Peer)
	}
	return topic, explainMissingDevice(r.store.SetNotify(from.device.ID, params.On), from.device.ID)
}

func (from *caller) mayManageDevice(device string) bool {
	return from.device.Admin || from.device.ID == device
}

func explainMissingDevice(err error, id string) error {
	if errors.Is(err, store.ErrNotFound) {
		return protocol.ErrNoDevice.With(oneLine(id, protocol.MaxNameBytes))
	}
	return err
}

// oneLine makes a name safe to print anywhere: no control or direction character, and limit bytes at most.
func oneLine(text string, limit int) string {
	var line strings.Builder
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
	}) {
		if line.Len() >= limit {
			break
		}
		line.WriteString(word + " ")
	}
	return strings.TrimSpace(strings.ToValidUTF8(line.String()[:min(line.Len(), limit)], ""))
}
