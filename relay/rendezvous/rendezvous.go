// Package rendezvous lets a device find a host whose addresses have all changed.
//
// The host posts its routes to an ntfy topic for each device. The topic's name
// and an AES-256-GCM key come by HKDF-SHA256 from the X25519 secret of the two
// lasting keys. A message is base64url of a 12-byte nonce and the sealed JSON
// {"routes": [...], "at": ...}. A device ignores a record that is no newer than
// the routes it has, so replaying an old one achieves nothing.
package rendezvous

import (
	"cmp"
	"context"
	"crypto/ecdh"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"time"

	"myai-relay/e2ee"
	"myai-relay/relay/ntfy"
	"myai-relay/relay/protocol"
)

// DefaultServer is the public ntfy service.
const DefaultServer = "https://ntfy.sh"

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

// Options are the inputs of [New].
type Options struct {
	// Server is the URL of an ntfy server.
	Server  string
	HostKey e2ee.Key
	// Devices returns the public keys of the devices that may find the host.
	Devices func() ([][]byte, error)
	// Log is told when publishing starts to fail, and when it works again.
	Log *slog.Logger
	// Transport is nil for the default.
	Transport http.RoundTripper
}

// A Publisher keeps a fresh record on each device's topic. It is safe for concurrent use.
type Publisher struct {
	server  string
	hostKey *ecdh.PrivateKey
	devices func() ([][]byte, error)
	log     *slog.Logger
	ntfy    *ntfy.Publisher
	changed chan struct{}

	mu      sync.Mutex
	current record
	// posted holds the last record of each device, by its key.
	posted map[string]*posting
}

type posting struct {
	at       int64
	postedAt time.Time
	// lasting are the record's tunnels that have been among the routes ever since.
	// While there is one, the device knows a way to the host, whenever it last connected.
	lasting []protocol.Route
}

// New checks the options. It sends nothing.
func New(options Options) (*Publisher, error) {
	server, ok := ntfy.ParseURL(options.Server)
	if !ok {
		return nil, fmt.Errorf("the rendezvous must be off, or an ntfy server's address such as %s, with no password or query", DefaultServer)
	}
	hostKey, _ := ecdh.X25519().NewPrivateKey(options.HostKey.Secret[:]) // Any 32 bytes are a key.
	return &Publisher{
		server:  server.String(),
		hostKey: hostKey,
		devices: options.Devices,
		log:     options.Log,
		ntfy:    ntfy.NewPublisher(budget, options.Transport),
		changed: make(chan struct{}, 1),
		posted:  map[string]*posting{},
	}, nil
}

// TopicURL returns where a device looks for the host, or "" if deviceKey is no X25519 key.
func (p *Publisher) TopicURL(deviceKey []byte) string {
	box, err := deriveMailbox(p.hostKey, deviceKey)
	if err != nil {
		return ""
	}
	return p.server + "/" + box.topic
}

// SetRoutes gives the host's routes and the time that its welcomes give for
// them, which must grow with each change. It does not block.
func (p *Publisher) SetRoutes(routes []protocol.Route, at int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.current = record{slices.Clone(routes), at}
	for _, last := range p.posted {
		last.lasting = tunnelsInBoth(last.lasting, routes)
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
			p.log.Warn("The rendezvous has not got this host's addresses; the host keeps trying.", "server", p.server, "cause", err)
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
		box, err := deriveMailbox(p.hostKey, device)
		if err != nil {
			continue // Such a key has no topic.
		}
		// Nobody subscribes to these topics, so ntfy need not pass them on to Google.
		if err := p.ntfy.Publish(ctx, p.server+"/"+box.topic, box.seal(r), http.Header{"Firebase": {"no"}}); err != nil {
			return err
		}
		p.notePosted(device, r)
	}
	return nil
}

// queue forgets the devices that have gone, and orders the others by the age of their records.
func (p *Publisher) queue(devices [][]byte) [][]byte {
	p.mu.Lock()
	defer p.mu.Unlock()
	kept := make(map[string]*posting, len(devices))
	for _, device := range devices {
		kept[string(device)] = cmp.Or(p.posted[string(device)], &posting{})
	}
	p.posted = kept
	return slices.SortedStableFunc(slices.Values(devices), func(a, b []byte) int {
		return kept[string(a)].postedAt.Compare(kept[string(b)].postedAt)
	})
}

func (p *Publisher) due(device []byte) (record, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	last := p.posted[string(device)]
	expiring := ntfy.Now().Sub(last.postedAt) >= republishAfter
	worthIt := len(last.lasting) == 0 || p.ntfy.Credit() > reserve
	return p.current, len(p.current.Routes) > 0 && (expiring || last.at != p.current.At && worthIt)
}

func (p *Publisher) notePosted(device []byte, r record) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.posted[string(device)] = &posting{r.At, ntfy.Now(), tunnelsInBoth(r.Routes, p.current.Routes)}
}
