// Package rendezvous lets a device find a host whose addresses have all changed.
//
// The host posts its routes to an ntfy topic for each device. The topic's name
// and an AES-256-GCM key come from the two lasting keys: see [ntfy.Topics].
// A message is base64url of a 12-byte nonce and the sealed JSON
// {"routes": [...], "at": ...}. A device ignores a record that is no newer than
// the routes it has, so replaying an old one achieves nothing.
package rendezvous

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"time"

	"myai-relay/e2ee"
	"myai-relay/relay/ntfy"
	"myai-relay/relay/protocol"
)

const (
	// settleTime lets changes that come together share one record.
	settleTime = 2 * time.Second
	// republishAfter leaves three hours for retries before ntfy forgets a record, at twelve.
	republishAfter = 9 * time.Hour
	// reviewEvery is how often failed and ageing records are looked at.
	reviewEvery = time.Minute
	// reserve is the credit kept for records without which a device could lose the host.
	reserve = 20
)

var budget = ntfy.Budget{Burst: 40, PerDay: 60}

// A Publisher keeps a fresh record on each device's topic. It is safe for concurrent use.
type Publisher struct {
	topics  ntfy.Topics
	devices func() ([]e2ee.PublicKey, error)
	log     *slog.Logger
	ntfy    *ntfy.Publisher
	changed chan struct{}

	mu      sync.Mutex
	current record
	// posted holds the last record of each device.
	posted map[e2ee.PublicKey]*posting
}

type posting struct {
	at       int64
	postedAt time.Time
	// lasting are the record's tunnels that have been among the routes ever since.
	// While there is one, the device knows a way to the host, whenever it last connected.
	lasting []protocol.Route
}

// New returns a Publisher that sends nothing before [Publisher.Run].
func New(options ntfy.Options) *Publisher {
	return &Publisher{
		topics:  options.Topics(label),
		devices: options.Devices,
		log:     options.Log,
		ntfy:    ntfy.NewPublisher(budget, options.Transport),
		changed: make(chan struct{}, 1),
		posted:  map[e2ee.PublicKey]*posting{},
	}
}

// TopicURL returns where a device looks for the host.
func (p *Publisher) TopicURL(device e2ee.PublicKey) string { return p.topics.URL(device) }

// SetRoutes gives the routes as the host's welcomes give them. Their time must
// grow with each change. It does not block.
func (p *Publisher) SetRoutes(list protocol.RouteList) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.current = record{list.Routes, list.RoutesAt}
	for _, last := range p.posted {
		last.lasting = tunnelsInBoth(last.lasting, list.Routes)
	}
	p.wake()
}

// DevicesChanged says that a device was paired. A revoked one is dropped with or without it.
func (p *Publisher) DevicesChanged() { p.wake() }

func (p *Publisher) wake() {
	select {
	case p.changed <- struct{}{}:
	default:
	}
}

// tunnelsInBoth leaves direct routes out: a device may be on another network.
func tunnelsInBoth(some, others []protocol.Route) []protocol.Route {
	return slices.DeleteFunc(slices.Clone(some), func(route protocol.Route) bool {
		return route.Kind == protocol.RouteDirect || !slices.Contains(others, route)
	})
}

// Run publishes until ctx ends. Call it once.
func (p *Publisher) Run(ctx context.Context) {
	failing := false
	for p.rest(ctx) {
		err := p.publishDue(ctx)
		switch {
		case ctx.Err() != nil:
		case err != nil && !failing:
			p.log.Warn("The rendezvous has not got this host's addresses; the host keeps trying.", "server", p.topics.Server, "cause", err)
		case err == nil && failing:
			p.log.Info("The rendezvous works again.")
		}
		failing = err != nil
	}
}

// rest waits for the next review or a settled change. It returns false when ctx ends.
func (p *Publisher) rest(ctx context.Context) bool {
	select {
	case <-ctx.Done():
	case <-time.After(reviewEvery):
	case <-p.changed:
		select {
		case <-ctx.Done():
		case <-time.After(settleTime):
		}
	}
	return ctx.Err() == nil
}

// publishDue serves first the devices that have waited longest, in case the credit runs out.
func (p *Publisher) publishDue(ctx context.Context) error {
	devices, err := p.devices()
	if err != nil {
		return err
	}
	for _, device := range p.queue(devices) {
		r, due := p.due(device)
		if !due {
			continue
		}
		// Nobody subscribes to these topics, so ntfy need not pass them on to Google.
		if err := p.ntfy.Publish(ctx, p.topics.URL(device), seal(p.topics.Key(device), r), http.Header{"Firebase": {"no"}}); err != nil {
			return err
		}
		p.notePosted(device, r)
	}
	return nil
}

// queue forgets the devices that have gone, and orders the others by the age of their records.
func (p *Publisher) queue(devices []e2ee.PublicKey) []e2ee.PublicKey {
	p.mu.Lock()
	defer p.mu.Unlock()
	kept := make(map[e2ee.PublicKey]*posting, len(devices))
	for _, device := range devices {
		kept[device] = cmp.Or(p.posted[device], &posting{})
	}
	p.posted = kept
	return slices.SortedStableFunc(slices.Values(devices), func(a, b e2ee.PublicKey) int {
		return kept[a].postedAt.Compare(kept[b].postedAt)
	})
}

func (p *Publisher) due(device e2ee.PublicKey) (record, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	last := p.posted[device]
	expiring := ntfy.Now().Sub(last.postedAt) >= republishAfter
	worthIt := len(last.lasting) == 0 || p.ntfy.Credit() > reserve
	return p.current, len(p.current.Routes) > 0 && (expiring || last.at != p.current.At && worthIt)
}

func (p *Publisher) notePosted(device e2ee.PublicKey, r record) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.posted[device] = &posting{r.At, ntfy.Now(), tunnelsInBoth(r.Routes, p.current.Routes)}
}
