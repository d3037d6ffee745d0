package main

import (
	"context"

	"myai-relay/e2ee"
	"myai-relay/relay"
	"myai-relay/relay/awake"
	"myai-relay/relay/notify"
	"myai-relay/relay/ntfy"
	"myai-relay/relay/protocol"
	"myai-relay/relay/rendezvous"
	"myai-relay/relay/store"
)

// publishers tell others where the host is, that the
// user is needed, and that the machine must stay awake.
type publishers struct {
	// rendezvous and notifier are nil when they are off.
	rendezvous *rendezvous.Publisher
	notifier   *notify.Notifier
}

// newPublishers makes what the settings ask for, and hooks it into the server's options.
func newPublishers(settings config, options *relay.Options) publishers {
	var p publishers
	options.OnBusy = awake.New(options.Log).Set
	if settings.Rendezvous != "" {
		p.rendezvous = rendezvous.New(ntfy.Options{
			Server: settings.Rendezvous, HostKey: options.Key, Log: options.Log,
			Devices: deviceKeys(options.Store, func(device store.Device) bool { return !device.Restricted }),
		})
		options.Rendezvous = p.rendezvous.TopicURL
		announce := options.OnPaired
		options.OnPaired = func(pairing protocol.Pairing) {
			p.rendezvous.DevicesChanged()
			announce(pairing)
		}
	}
	if settings.Notifications != "" {
		p.notifier = notify.New(ntfy.Options{
			Server: settings.Notifications, HostKey: options.Key, Log: options.Log,
			Devices: deviceKeys(options.Store, func(device store.Device) bool { return device.Notify }),
		})
		options.Notifier, options.Notifications = p.notifier, p.notifier.TopicURL
	}
	return p
}

// deviceKeys reads the store each time, so that a revoked device is never sent another message.
func deviceKeys(paired *store.Store, wanted func(store.Device) bool) func() ([]e2ee.PublicKey, error) {
	return func() (keys []e2ee.PublicKey, err error) {
		devices, err := paired.Devices()
		for _, device := range devices {
			if wanted(device) {
				keys = append(keys, e2ee.PublicKey(device.Key))
			}
		}
		return keys, err
	}
}

func (p publishers) setRoutes(routes protocol.RouteList) {
	if p.rendezvous != nil {
		p.rendezvous.SetRoutes(routes)
	}
}

func (p publishers) run(ctx context.Context) {
	if p.notifier != nil {
		defer p.notifier.Close()
	}
	if p.rendezvous != nil {
		p.rendezvous.Run(ctx)
	}
	<-ctx.Done()
}
