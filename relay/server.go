// Package relay is the host's server: it admits devices, keeps conversations,
// runs their turns, and routes tool calls to workspace clients.
//
// All live state is guarded by one lock, Server.mu, which is never held across
// I/O. A Locked suffix marks what needs it held.
package relay

import (
	"context"
	"log/slog"
	"net/http"
	"path/filepath"
	"sync"
	"time"

	"myai-relay/agentloop"
	"myai-relay/e2ee"
	"myai-relay/relay/protocol"
	"myai-relay/relay/store"
)

// Options are what a Server is made of. The hooks are optional, and must not block.
type Options struct {
	Key e2ee.Key
	// AdminKey is the device that the host's subcommands are.
	AdminKey e2ee.PublicKey
	Store    *store.Store
	Loop     *agentloop.Loop
	// StateDir holds uploads, attachments and indexes.
	StateDir string
	// Name is the name of this machine.
	Name    string
	Version string
	Log     *slog.Logger
	// GatewaysMayDecide lets restricted devices answer the approvals of what was handed to them.
	GatewaysMayDecide bool
	// ReadPage returns a file of the phone page.
	ReadPage func(name string) ([]byte, error)

	// Status adds what only the program knows, such as its tunnels.
	Status func(*protocol.HostStatus)
	// Rendezvous returns the URL at which a device finds the host's routes.
	Rendezvous func(device e2ee.PublicKey) string
	// Notifications returns the URL at which a device's notifications are published.
	Notifications func(device e2ee.PublicKey) string
	OnPaired      func(protocol.Pairing)
	// OnBusy reports whether any turn is at work, each time that changes.
	OnBusy       func(busy bool)
	Notifier     Notifier
	Installation Installation
}

// A Notifier hears what the user may want a notification for. Its methods must not block.
type Notifier interface {
	// Waiting reports an approval or a question. Settled may come for any call, and more than once.
	Waiting(call string)
	Settled(call string)
	// TurnEnded reports a turn that nobody stopped.
	TurnEnded(lasted time.Duration)
}

// noNotifier is the Notifier of a host that sends no notifications.
type noNotifier struct{}

func (noNotifier) Waiting(string)          {}
func (noNotifier) Settled(string)          {}
func (noNotifier) TurnEnded(time.Duration) {}

// A Server is safe for concurrent use.
type Server struct {
	options    Options
	store      *store.Store
	search     *store.Search
	loop       *agentloop.Loop
	log        *slog.Logger
	unpaired   unpairedSockets
	uploads    uploads
	thumbnails thumbnailer
	indexes    *indexes
	handlers   map[string]handler

	// ctx ends, with agentloop.ErrShutdown, when the server closes.
	ctx      context.Context
	shutDown context.CancelCauseFunc
	// tasks counts connections, turns and other goroutines that use the store.
	tasks sync.WaitGroup

	// admitting keeps a revocation from slipping between a device's admission and its connection.
	admitting sync.RWMutex
	// startingTask is held, after a conversation's writing lock, from the count of a worker's turns until one more has begun.
	startingTask sync.Mutex

	mu            sync.Mutex
	listeners     []*http.Server
	reach         Reach
	routesAt      int64
	connections   map[*connection]struct{}
	conversations map[string]*conversation
	instances     map[instanceKey]*instance
	streams       map[streamKey]*directStream
	streamUse     map[string]protocol.StreamUse
	// lastSeen holds what the store has not been told yet.
	lastSeen map[string]int64
	// busyTurns counts the turns that are not waiting for an absent workspace.
	busyTurns      int
	cancelTimeout  time.Duration
	contextTimeout time.Duration
	streamLinger   time.Duration
	streamGrace    time.Duration
}

// New returns a server that is not listening yet.
func New(options Options) (*Server, error) {
	if err := options.Store.ForgetConsoles(); err != nil {
		return nil, err
	}
	if options.Notifier == nil {
		options.Notifier = noNotifier{}
	}
	s := &Server{
		options:        options,
		store:          options.Store,
		search:         store.NewSearch(options.Store, filepath.Join(options.StateDir, "search.db")),
		loop:           options.Loop,
		log:            options.Log,
		uploads:        uploads{dir: filepath.Join(options.StateDir, "uploads")},
		thumbnails:     newThumbnailer(),
		connections:    map[*connection]struct{}{},
		conversations:  map[string]*conversation{},
		instances:      map[instanceKey]*instance{},
		streams:        map[streamKey]*directStream{},
		streamUse:      map[string]protocol.StreamUse{},
		streamLinger:   protocol.StreamLingerSeconds * time.Second,
		streamGrace:    defaultStreamGrace,
		cancelTimeout:  defaultCancelTimeout,
		contextTimeout: defaultContextTimeout,
		lastSeen:       map[string]int64{},
	}
	s.ctx, s.shutDown = context.WithCancelCause(context.Background())
	s.indexes, s.handlers = newIndexes(s), newHandlers(s)
	s.tasks.Go(s.runHousekeeping)
	return s, nil
}

// Close marks running turns as interrupted and drops every connection. The store stays open.
func (s *Server) Close() {
	s.mu.Lock()
	s.shutDown(agentloop.ErrShutdown)
	listeners := s.listeners
	s.mu.Unlock()

	for _, listener := range listeners {
		listener.Close()
	}
	s.unpaired.closeAll()
	s.tasks.Wait()
	s.indexes.close()
	s.search.Close()
	s.saveLastSeen()
}

// beginTask counts a goroutine that the server did not start. It fails once the server is closing.
func (s *Server) beginTask() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() != nil {
		return false
	}
	s.tasks.Add(1)
	return true
}
