package tunnels

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	defaultProbeSeconds = 30
	maxProbeSeconds     = 3600
	officialRelease     = "https://api.github.com/repos/cloudflare/cloudflared/releases/latest"
)

// Config is the [tunnel] table of config.toml. The zero value is the default.
// A path may start with ~, and a relative one starts from the state folder.
type Config struct {
	// ProbeSeconds is the time between two checks of a tunnel that is up.
	ProbeSeconds int               `toml:"probe_seconds"`
	Cloudflared  CloudflaredConfig `toml:"cloudflared"`
	Serveo       ServiceConfig     `toml:"serveo"`
	LocalhostRun ServiceConfig     `toml:"localhost_run"`
	SSH          []ServerConfig    `toml:"ssh"`
}

// CloudflaredConfig is [tunnel.cloudflared].
type CloudflaredConfig struct {
	// Path is the program. By default it is found on PATH, or else downloaded.
	Path string `toml:"path"`
	// ReleaseURL describes the release to download, in the form of GitHub's API.
	ReleaseURL string `toml:"release_url"`
	// TokenFile and URL together select a named tunnel.
	TokenFile string `toml:"token_file"`
	URL       string `toml:"url"`
}

// Login says how to reach an SSH server.
type Login struct {
	// Server is host or host:port.
	Server string `toml:"server"`
	User   string `toml:"user"`
	// HostKey is the server's fingerprint, SHA256:…. Without it the first key seen is pinned.
	HostKey string `toml:"host_key"`
	// KeyFile is a private key without a passphrase. By default the host makes its own.
	KeyFile string `toml:"key_file"`
}

// ServiceConfig is [tunnel.serveo] or [tunnel.localhost_run].
type ServiceConfig struct {
	Login
	// ReservedName is a name that the service keeps for the user's key.
	ReservedName string `toml:"reserved_name"`
}

// ServerConfig is one [[tunnel.ssh]]: a server of the user's own.
type ServerConfig struct {
	Login
	// Name labels the tunnel. By default it is the server's host name.
	Name string `toml:"name"`
	// Bind is the host:port on which the server listens for the tunnel.
	Bind string `toml:"bind"`
	// URL is the public address that leads to Bind. Without it the server must announce one.
	URL string `toml:"url"`
}

// A service is a public SSH tunnel provider.
type service struct {
	name, table        string
	server, hostKey    string
	user, reservedUser string
	command            string
}

// The keys are those of serveo.net/docs and localhost.run/docs/security.
var (
	serveo = service{
		name: Serveo, table: "[tunnel.serveo]",
		server: "serveo.net", hostKey: "SHA256:GnmVK+70U6GqbupoV+gg7LnHHUsW1IjrK0cLqvDJxIk",
		user: "relay", reservedUser: "relay",
	}
	localhostRun = service{
		name: LocalhostRun, table: "[tunnel.localhost_run]",
		server: "localhost.run", hostKey: "SHA256:pG6qrBxubYfWa1Zadu/V0NUgjEDiBds/7e2xzte/QNM",
		user: "nokey", reservedUser: "plan",
		command: "--output json",
	}
)

var fingerprintPattern = regexp.MustCompile(`^SHA256:[A-Za-z0-9+/]{43}$`)

// plan returns the tunnels that the options ask for.
func plan(options Options) ([]*tunnel, error) {
	for _, name := range options.Providers {
		if !slices.Contains(DefaultProviders, name) {
			return nil, fmt.Errorf("there is no tunnel provider %q; choose among %s, or give none alone",
				name, strings.Join(DefaultProviders, ", "))
		}
	}
	config := options.Config
	if config.ProbeSeconds < 0 || config.ProbeSeconds > maxProbeSeconds {
		return nil, fmt.Errorf("[tunnel] in config.toml: probe_seconds must be from 1 to %d", maxProbeSeconds)
	}
	p := planner{Options: options, probeEvery: time.Duration(cmp.Or(config.ProbeSeconds, defaultProbeSeconds)) * time.Second}
	p.check("[tunnel.cloudflared]", p.addCloudflared(config.Cloudflared))
	p.check(serveo.table, p.addService(serveo, config.Serveo))
	p.check(localhostRun.table, p.addService(localhostRun, config.LocalhostRun))
	for _, server := range config.SSH {
		p.check(ownServerTable, p.addServer(server))
	}
	return p.tunnels, p.err
}

const ownServerTable = "[[tunnel.ssh]]"

type planner struct {
	Options
	probeEvery time.Duration
	tunnels    []*tunnel
	err        error
}

// check keeps the first error.
func (p *planner) check(table string, err error) {
	if err != nil && p.err == nil {
		p.err = fmt.Errorf("%s in config.toml: %w", table, err)
	}
}

func (p *planner) addCloudflared(config CloudflaredConfig) error {
	if (config.TokenFile == "") != (config.URL == "") {
		return errors.New("a named tunnel needs both token_file and url")
	}
	if config.URL == "" && !slices.Contains(p.Providers, Cloudflared) {
		return nil
	}
	url, err := configuredURL(config.URL)
	if err != nil {
		return err
	}
	provider := &cloudflared{
		dir:        p.dir(),
		target:     p.PageTarget,
		path:       p.resolve(config.Path),
		releaseURL: cmp.Or(config.ReleaseURL, officialRelease),
		tokenFile:  p.resolve(config.TokenFile),
		url:        url,
	}
	p.tunnels = append(p.tunnels, &tunnel{
		name: Cloudflared, servesPage: true, provider: provider, pace: cloudflaredPace(p.probeEvery),
	})
	return nil
}

func (p *planner) addService(s service, config ServiceConfig) error {
	if config.ReservedName == "" && !slices.Contains(p.Providers, s.name) {
		return nil
	}
	login := config.Login
	login.Server = cmp.Or(login.Server, s.server)
	if hostOf(login.Server) == s.server {
		login.HostKey = cmp.Or(login.HostKey, s.hostKey)
	}
	if config.ReservedName != "" {
		login.User = cmp.Or(login.User, s.reservedUser)
	}
	login.User = cmp.Or(login.User, s.user)
	return p.addSSH(s.name, &sshTunnel{
		Login: login, table: s.table, command: s.command,
		bind: forwardRequest{cmp.Or(config.ReservedName, "localhost"), 80},
	})
}

func (p *planner) addServer(config ServerConfig) error {
	if config.Server == "" || config.User == "" {
		return errors.New("server and user are both needed")
	}
	host, port, ok := splitAddress(cmp.Or(config.Bind, "localhost:80"))
	if !ok {
		return fmt.Errorf("bind is %q, but must be a host and a port, such as localhost:8765", config.Bind)
	}
	url, err := configuredURL(config.URL)
	if err != nil {
		return err
	}
	return p.addSSH(cmp.Or(config.Name, hostOf(config.Server)), &sshTunnel{
		Login: config.Login, table: ownServerTable, url: url, bind: forwardRequest{host, port},
	})
}

func (p *planner) addSSH(name string, provider *sshTunnel) error {
	if slices.ContainsFunc(p.tunnels, func(t *tunnel) bool { return t.name == name }) {
		return fmt.Errorf("two tunnels are called %q; give one another name", name)
	}
	given := provider.Server
	if _, _, err := net.SplitHostPort(given); err != nil {
		provider.Server = net.JoinHostPort(hostOf(given), "22")
	}
	if host, _, ok := splitAddress(provider.Server); !ok || host == "" || strings.ContainsAny(host, "@/ ") {
		return fmt.Errorf("server is %q, but must be a host or host:port, such as example.com:22", given)
	}
	if provider.HostKey != "" && !fingerprintPattern.MatchString(provider.HostKey) {
		return errors.New("host_key must be a fingerprint, SHA256:…, as ssh-keygen -l prints it")
	}
	provider.KeyFile = p.resolve(provider.KeyFile)
	provider.dir, provider.target = p.dir(), p.SocketTarget
	p.tunnels = append(p.tunnels, &tunnel{name: name, provider: provider, pace: sshPace(p.probeEvery)})
	return nil
}

func (p *planner) dir() string { return filepath.Join(p.StateDir, "tunnels") }

func (p *planner) resolve(path string) string {
	if rest, ok := strings.CutPrefix(filepath.ToSlash(path), "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(p.StateDir, path)
}

// hostOf returns the host of "host" or "host:port".
func hostOf(server string) string {
	if host, _, err := net.SplitHostPort(server); err == nil {
		return host
	}
	return strings.Trim(server, "[]")
}

func splitAddress(address string) (host string, port uint32, ok bool) {
	host, digits, _ := net.SplitHostPort(address)
	number, err := strconv.ParseUint(digits, 10, 16)
	return host, uint32(number), err == nil && number > 0
}
