// Package tunnels makes a loopback server reachable from elsewhere. It runs
// cloudflared and SSH reverse tunnels side by side, checks each through its
// public address, restarts those that fail, and reports what it sees.
//
// A tunnel is an untrusted pipe: nothing here protects the traffic.
package tunnels

import (
	"context"
	"slices"
	"sync"
	"time"
)

// The built-in providers, as [Options.Providers] names them.
const (
	Cloudflared  = "cloudflared"
	Serveo       = "serveo"
	LocalhostRun = "localhost.run"
)

// DefaultProviders are the free services, which need no account.
var DefaultProviders = []string{Cloudflared, Serveo, LocalhostRun}

// Options are the inputs of [New].
type Options struct {
	// Providers are the built-in providers to run. A tunnel to which Config gives
	// a lasting address runs whether or not it is listed.
	Providers []string
	Config    Config
	// StateDir gets a "tunnels" folder for keys and the downloaded cloudflared.
	StateDir string
	// PageTarget is the host:port that serves the page and /ws. Only cloudflared leads there.
	PageTarget string
	// SocketTarget is the host:port that serves /ws alone. The SSH tunnels lead there.
	SocketTarget string
	// Probe returns nil if url reaches this host. It should give up when ctx ends.
	Probe func(ctx context.Context, url string) error
	// OnChange gets every tunnel's status when Run starts, and whenever anything
	// but a latency changes. Calls come one at a time, and may be slow.
	OnChange func([]Status)
}

// State is where a tunnel stands.
type State string

const (
	// Starting is the first attempt, a download, or the wait for a new name to exist.
	Starting State = "starting"
	// Up means that probes through the public address reach this host.
	Up State = "up"
	// Down is a failure that is being retried.
	Down State = "down"
	// Stopped is a failure that only the user can mend.
	Stopped State = "stopped"
)

// Status describes one tunnel.
type Status struct {
	Name  string
	State State
	// URL is the public address, without a final slash. It is set only while the tunnel is up.
	URL string
	// Detail is one sentence: what a tunnel waits for, or why it failed and what comes next.
	Detail string
	// DetailInFrench says the same. What it quotes of a program or a server is not translated.
	DetailInFrench string
	// Latency is how long the last probe took.
	Latency time.Duration
	// ServesPage says that the tunnel leads to [Options.PageTarget].
	ServesPage bool
	// RevealsIP says that URL spells out this host's IP address.
	RevealsIP bool
	// Download is not zero while cloudflared is being downloaded.
	Download Progress
}

// Progress counts the bytes of a download.
type Progress struct {
	Done, Total int64
}

// A Manager runs a fixed set of tunnels. It is safe for concurrent use.
type Manager struct {
	tunnels  []*tunnel
	onChange func([]Status)
	changed  chan struct{}

	mu       sync.Mutex
	statuses []Status
}

// New checks the options. It touches neither the disk nor the network. Only [Manager.Run] needs Probe and OnChange.
func New(options Options) (*Manager, error) {
	tunnels, err := plan(options)
	if err != nil {
		return nil, err
	}
	m := &Manager{tunnels: tunnels, onChange: options.OnChange, changed: make(chan struct{}, 1)}
	for i, t := range tunnels {
		m.statuses = append(m.statuses, Status{Name: t.name, State: Starting, ServesPage: t.servesPage})
		t.probe = options.Probe
		t.publish = func(status Status) { m.set(i, status) }
	}
	return m, nil
}

// Run keeps the tunnels up until ctx ends, and leaves no child process. Call it once.
func (m *Manager) Run(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	for _, t := range m.tunnels {
		running.Go(func() { t.run(ctx) })
	}
	for ctx.Err() == nil {
		if len(m.tunnels) > 0 {
			m.onChange(m.Statuses())
		}
		select {
		case <-m.changed:
		case <-ctx.Done():
		}
	}
}

// Statuses returns the present status of each tunnel, always in the same order.
func (m *Manager) Statuses() []Status {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.statuses)
}

func (m *Manager) set(i int, status Status) {
	m.mu.Lock()
	defer m.mu.Unlock()
	before := m.statuses[i]
	status.Name, status.ServesPage = before.Name, before.ServesPage
	m.statuses[i] = status
	before.Latency = status.Latency
	if before != status {
		select {
		case m.changed <- struct{}{}:
		default:
		}
	}
}
