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

// outside is what the host tells the world around it: where it is, that the
// user is needed, and that the machine must stay awake.
type outside struct {
	// rendezvous and notifier are nil when they are off.
	rendezvous *rendezvous.Publisher
	notifier   *notify.Notifier
}

// newOutside makes what the settings ask for, and hooks it into the server's options.
func newOutside(settings config, options *relay.Options) outside {
	var o outside
	options.OnBusy = awake.New(options.Log).Set
	if settings.Rendezvous != "" {
		o.rendezvous = rendezvous.New(ntfy.Options{
			Server: settings.Rendezvous, HostKey: options.Key, Log: options.Log,
			Devices: deviceKeys(options.Store, func(device store.Device) bool { return !device.Restricted }),
		})
		options.Rendezvous = o.rendezvous.TopicURL
		announce := options.OnPaired
		options.OnPaired = func(pairing protocol.Pairing) {
			o.rendezvous.DevicesChanged()
			announce(pairing)
		}
	}
	if settings.Notifications != "" {
		o.notifier = notify.New(ntfy.Options{
			Server: settings.Notifications, HostKey: options.Key, Log: options.Log,
			Devices: deviceKeys(options.Store, func(device store.Device) bool { return device.Notify }),
		})
		options.Notifier, options.Notifications = o.notifier, o.notifier.TopicURL
	}
	return o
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

func (o outside) setRoutes(routes protocol.RouteList) {
	if o.rendezvous != nil {
		o.rendezvous.SetRoutes(routes)
	}
}

func (o outside) run(ctx context.Context) {
	if o.notifier != nil {
		defer o.notifier.Close()
	}
	if o.rendezvous != nil {
		o.rendezvous.Run(ctx)
	}
	<-ctx.Done()
}
