package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"myai-relay/agentloop"
	"myai-relay/e2ee"
	"myai-relay/relay"
	"myai-relay/relay/protocol"
	"myai-relay/relay/store"
	"myai-relay/router"
	"myai-relay/tunnels"
)

// lanPollInterval is how soon a new local network address is noticed.
const lanPollInterval = 15 * time.Second

func serveCommand(state *stateDir) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the host (the default)",
		Example: `  myai-relay                          open the tunnels and show a QR code
  myai-relay --tunnels none --lan     stay on the local network
  myai-relay --openai http://127.0.0.1:8080/v1`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return state.explain(serve(cmd.Context(), *state, cmd.Flags()))
		},
	}
	new(defaultConfig()).bindFlags(cmd.Flags())
	providers := cobra.FixedCompletions(append([]string{"none"}, tunnels.DefaultProviders...), cobra.ShellCompDirectiveNoFileComp)
	_ = cmd.RegisterFlagCompletionFunc("tunnels", providers) // The flag exists.
	return cmd
}

// A host is the running program: the server, and all that keeps it reachable.
type host struct {
	state     stateDir
	settings  config
	key       e2ee.Key
	startedAt time.Time
	// listener serves the page and the WebSocket. socketListener serves the WebSocket alone.
	listener, socketListener *net.TCPListener

	store      *store.Store
	backend    agentloop.Backend
	loop       *agentloop.Loop
	server     *relay.Server
	tunnels    *tunnels.Manager
	publishers publishers
	screen     *screen

	// stop ends the run, with its cause.
	stop context.CancelCauseFunc
	// reaching keeps an older set of routes from overtaking a newer one.
	reaching sync.Mutex
}

// serve runs the host until ctx ends. After a restore or a repair it starts afresh, on the same port.
func serve(ctx context.Context, state stateDir, flags *pflag.FlagSet) error {
	var paused *host
	for {
		if err := state.create(); err != nil {
			return err
		}
		if state.awaitMaintenance(ctx)(); ctx.Err() != nil {
			return nil
		}
		settings, err := loadConfig(state, flags)
		if err != nil {
			return err
		}
		address := settings.Listen
		if paused != nil && paused.settings.Listen == address {
			address = paused.address().String()
		}
		h := &host{state: state, settings: settings, startedAt: time.Now(), screen: newScreen()}
		if err := store.WithReserve(state.path(databaseFile), func() error { return h.start(ctx, address) }); !errors.Is(err, errPaused) {
			return err
		}
		h.screen.say("Paused for a restore or a repair.")
		paused = h
	}
}

func (h *host) start(ctx context.Context, address string) error {
	slog.SetDefault(slog.New(screenLog{say: h.screen.say}))
	unlock, err := h.state.lock()
	if err != nil {
		return err
	}
	defer unlock()
	if h.listener, err = listen(address); err != nil {
		return err
	}
	defer h.listener.Close()
	if h.socketListener, err = listen("127.0.0.1:0"); err != nil {
		return err
	}
	defer h.socketListener.Close()
	if h.store, err = h.state.openStore(); err != nil {
		return err
	}
	defer h.store.Close()
	if err := h.assemble(); err != nil {
		return err
	}
	return h.run(ctx)
}

func listen(address string) (*net.TCPListener, error) {
	listener, err := net.Listen("tcp", address)
	const windowsAddressInUse = syscall.Errno(10048)
	if errors.Is(err, syscall.EADDRINUSE) || errors.Is(err, windowsAddressInUse) {
		return nil, fmt.Errorf("the address %s is already in use: stop the program that has it, or choose another port with --listen", address)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot listen on %s (%w): choose another address with --listen", address, errors.Unwrap(err))
	}
	return listener.(*net.TCPListener), nil
}

func (h *host) address() *net.TCPAddr { return h.listener.Addr().(*net.TCPAddr) }

// assemble makes the parts, without starting any.
func (h *host) assemble() error {
	key, adminKey, err := h.state.keys(e2ee.ReadOrCreateKey)
	if err != nil {
		return err
	}
	h.key = key
	if h.backend, err = newBackend(h.state, h.settings); err != nil {
		return err
	}
	h.loop = newLoop(h.backend, h.settings)
	h.tunnels, err = tunnels.New(tunnels.Options{
		Providers:    h.settings.Tunnels,
		Config:       h.settings.Tunnel,
		StateDir:     string(h.state),
		PageTarget:   localAddress(h.address()),
		SocketTarget: h.socketListener.Addr().String(),
		Probe:        h.probe,
		OnChange:     h.tunnelsChanged,
	})
	if err != nil {
		return err
	}
	name, _ := os.Hostname() // It is only a label.
	options := relay.Options{
		Key:      key,
		AdminKey: adminKey.Public,
		Store:    h.store,
		Loop:     h.loop,
		StateDir: string(h.state),
		Name:     strings.TrimSuffix(name, ".local"),
		Version:  version,
		Log:      slog.Default(),
		ReadPage: router.ReadFile,
		Status:   h.addStatus,
		OnPaired: h.screen.paired,

		Installation:      h,
		GatewaysMayDecide: h.settings.Telegram.Approvals,
	}
	h.publishers = newPublishers(h.settings, &options)
	h.server, err = relay.New(options)
	return err
}

func (h *host) run(ctx context.Context) error {
	ctx, fail := context.WithCancelCause(ctx)
	h.stop = fail
	var tasks sync.WaitGroup
	defer tasks.Wait()
	defer h.server.Close()
	defer fail(nil)

	h.updateReach()
	tasks.Go(func() { fail(h.server.Serve(h.listener, pageHandler())) })
	tasks.Go(func() { fail(h.server.Serve(h.socketListener, nil)) })
	if err := os.WriteFile(h.state.path(addressFile), []byte("http://"+localAddress(h.address())), 0o600); err != nil {
		return fmt.Errorf("cannot write to the state folder (%w): check that its disk has room", err)
	}

	h.screen.say("My_AI Relay %s is listening on %s.", version, localAddress(h.address()))
	if h.address().IP.IsUnspecified() {
		h.screen.say("It also listens on that port at every other address of this machine.")
	}
	for _, warning := range reachWarnings(h.settings, h.address()) {
		h.screen.say("Warning: %s", warning)
	}
	tasks.Go(h.store.KeepReserve)
	tasks.Go(func() { h.tunnels.Run(ctx) })
	tasks.Go(func() { h.publishers.run(ctx) })
	tasks.Go(func() { h.greet(ctx) })
	if h.settings.Telegram.Token != "" {
		tasks.Go(func() { h.runTelegram(ctx) })
	}
	if h.settings.LAN {
		tasks.Go(func() { h.followLAN(ctx) })
	}

	<-ctx.Done()
	if errors.Is(context.Cause(ctx), errPaused) {
		return errPaused
	}
	if failure, ok := errors.AsType[*net.OpError](context.Cause(ctx)); ok {
		return fmt.Errorf("the host can no longer accept connections (%w): start it again", failure)
	}
	return nil
}

// greet tells the user which model is in use, then how to pair.
func (h *host) greet(ctx context.Context) {
	h.announceModel(ctx)
	h.showInvitations(ctx)
}

// probe proves that an address leads to this very host: nobody else can answer the handshake.
func (h *host) probe(ctx context.Context, address string) error {
	conn, err := e2ee.Dial(ctx, address, e2ee.GenerateKey(), h.key.Public)
	if err != nil {
		return err
	}
	conn.Close()
	return nil
}

func (h *host) tunnelsChanged(statuses []tunnels.Status) {
	h.updateReach()
	h.screen.tunnelsChanged(statuses)
}

func (h *host) followLAN(ctx context.Context) {
	ticker := time.NewTicker(lanPollInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			h.updateReach()
		}
	}
}

func (h *host) updateReach() {
	h.reaching.Lock()
	defer h.reaching.Unlock()
	direct := advertised(h.settings, h.address())
	reach := computeReach(h.settings.RouterURL, localAddress(h.address()), direct, h.tunnels.Statuses())
	h.publishers.setRoutes(h.server.SetReach(reach))
	h.screen.refreshInvitation()
}

func (h *host) addStatus(status *protocol.HostStatus) {
	status.StartedAt, status.Listen = h.startedAt.UnixMilli(), h.address().String()
	for _, tunnel := range h.tunnels.Statuses() {
		status.Tunnels = append(status.Tunnels, tunnelStatus(tunnel))
	}
}

func tunnelStatus(tunnel tunnels.Status) protocol.TunnelStatus {
	return protocol.TunnelStatus{
		Name:           tunnel.Name,
		State:          string(tunnel.State),
		URL:            tunnel.URL,
		Detail:         tunnel.Detail,
		DetailInFrench: tunnel.DetailInFrench,
		LatencyMillis:  tunnel.Latency.Milliseconds(),
	}
}
