package tunnels

import (
	"fmt"
	"slices"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/crypto/ssh"
)

func planned(t *testing.T, text string, providers ...string) ([]*tunnel, error) {
	t.Helper()
	var file struct{ Tunnel Config }
	if err := toml.Unmarshal([]byte(text), &file); err != nil {
		t.Fatal(err)
	}
	return plan(Options{Providers: providers, Config: file.Tunnel})
}

func TestWhichTunnelsRun(t *testing.T) {
	const own = "[[tunnel.ssh]]\nserver = 'vps.test:2222'\nuser = 'me'\n"
	for _, c := range []struct {
		config          string
		providers, want []string
	}{
		{"", nil, nil},
		{"", DefaultProviders, DefaultProviders},
		{"", []string{Serveo, Serveo}, []string{Serveo}},
		{"[tunnel.serveo]\nserver = 'other.test'\n[tunnel.cloudflared]\npath = 'x'", nil, nil},
		{"[tunnel.localhost_run]\nreserved_name = 'mine'\n" + own, nil, []string{LocalhostRun, "vps.test"}},
	} {
		var names []string
		for _, tunnel := range must(planned(t, c.config, c.providers...)) {
			names = append(names, tunnel.name)
		}
		if !slices.Equal(names, c.want) {
			t.Errorf("%q with %v runs %v", c.config, c.providers, names)
		}
	}
}

func TestBuiltInPinBelongsToItsServer(t *testing.T) {
	for server, want := range map[string]Login{
		"":               {Server: "serveo.net:22", User: "relay", HostKey: serveo.hostKey},
		"serveo.net:443": {Server: "serveo.net:443", User: "relay", HostKey: serveo.hostKey},
		"::1":            {Server: "[::1]:22", User: "relay"},
	} {
		tunnels := must(planned(t, fmt.Sprintf("tunnel.serveo.server = %q", server), Serveo))
		if got := tunnels[0].provider.(*sshTunnel).Login; got != want {
			t.Errorf("%q gave %+v", server, got)
		}
	}
}

func TestBuiltInPinsAreThePublishedKeys(t *testing.T) {
	for s, published := range map[service]string{
		serveo:       "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIGX8CMtRKSA58fmA3I6oat6+7Z6VUwGbzYUE5FVrA3g1",
		localhostRun: "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAILVqOuSMnyeGDVO1lG6EaG5In/dXABCchhmHKkuRU2s9",
	} {
		key, _, _, _, err := ssh.ParseAuthorizedKey([]byte(published))
		if err != nil || ssh.FingerprintSHA256(key) != s.hostKey || key.Type() != hostKeyAlgorithms[0][0] {
			t.Errorf("%s: the first key asked for is not the pinned one (%v)", s.name, err)
		}
	}
}

func TestBadConfiguration(t *testing.T) {
	const own = "[[tunnel.ssh]]\nserver = 'vps.test'\nuser = 'me'\n"
	for config, want := range map[string]string{
		"tunnel.probe_seconds = -1":                     "probe_seconds must be",
		"tunnel.cloudflared.token_file = 't'":           "both token_file and url",
		"tunnel.serveo.server = 'me@serveo.net'":        "[tunnel.serveo] in config.toml: server is",
		"tunnel.serveo.server = 'ssh://serveo.net'":     "server is",
		"tunnel.serveo.server = 'serveo.net:99999'":     "server is",
		"tunnel.serveo.host_key = 'ssh-rsa AAAAB3NzaC'": "must be a fingerprint",
		"[[tunnel.ssh]]\nserver = 'vps.test'":           "server and user",
		own + "bind = '8080'":                           "bind is",
		own + "url = 'relay.example.com'":               "url is",
		own + own:                                       "two tunnels are called",
	} {
		_, err := planned(t, config, DefaultProviders...)
		wantText(t, fmt.Sprint(err), want)
	}
	_, err := planned(t, "", "ngrok")
	wantText(t, fmt.Sprint(err), `"ngrok"`, "cloudflared, serveo, localhost.run")
}
