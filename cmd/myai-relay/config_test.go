package main

import (
	"net"
	"os"
	"slices"
	"strings"
	"testing"

	"myai-relay/relay/protocol"
	"myai-relay/tunnels"
)

func settingsFrom(t *testing.T, file string, args ...string) config {
	t.Helper()
	state := stateDir(t.TempDir())
	flags := serveCommand(&state).Flags()
	if err := os.WriteFile(state.path(configFile), []byte(file), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := flags.Parse(args); err != nil {
		t.Fatal(err)
	}
	settings, err := loadConfig(state, flags)
	if err != nil {
		t.Fatal(err)
	}
	return settings
}

func TestDefaults(t *testing.T) {
	c := settingsFrom(t, "")
	if c.Listen != "127.0.0.1:8765" || len(c.Tunnels) != 3 || c.Rendezvous != publicNtfy {
		t.Errorf("got %+v", c)
	}
}

func TestNoTunnelsMeansNoOutsideServiceThatWasNotNamed(t *testing.T) {
	for _, c := range []config{
		settingsFrom(t, "", "--tunnels", "none"), settingsFrom(t, "tunnels = []"),
		settingsFrom(t, `tunnels = ["none"]`), settingsFrom(t, `tunnels = "none"`),
	} {
		if len(c.Tunnels) != 0 || c.Rendezvous != "" || c.Notifications != "" {
			t.Errorf("got %+v", c)
		}
	}
	if c := settingsFrom(t, "", "--tunnels", "none", "--rendezvous", "http://own.example/"); c.Rendezvous != "http://own.example" {
		t.Errorf("got %q", c.Rendezvous)
	}
}

func TestFlagsReplaceWhatTheFileSays(t *testing.T) {
	c := settingsFrom(t, "advertise = [\"https://file.example\"]\nopenai = \"http://file.example\"\nmodel = \"kept\"\nlan = true",
		"--advertise", "wss://a.example/", "--advertise", "http://b.example:1", "--ollama", "http://flag.example")
	if !slices.Equal(c.Advertise, []string{"https://a.example", "http://b.example:1"}) || c.OpenAI != "" || c.Model != "kept" || c.Listen != "0.0.0.0:8765" {
		t.Errorf("got %+v", c)
	}
}

func TestExactlyOnePartyServesThePage(t *testing.T) {
	ssh := tunnels.Status{State: tunnels.Up, URL: "https://ssh.example", RevealsIP: true}
	cloudflared := tunnels.Status{State: tunnels.Up, URL: "https://cf.example", ServesPage: true}
	direct, all := []string{"http://own.example"}, []tunnels.Status{ssh, cloudflared}
	for want, page := range map[string]string{
		"https://site.example": computeReach("https://site.example", "127.0.0.1:1", direct, all).Page,
		"https://cf.example":   computeReach("", "127.0.0.1:1", direct, all).Page,
		"http://own.example":   computeReach("", "127.0.0.1:1", direct, all[:1]).Page,
		"http://127.0.0.1:1":   computeReach("", "127.0.0.1:1", nil, []tunnels.Status{ssh, {State: tunnels.Down, ServesPage: true}}).Page,
	} {
		if page != want {
			t.Errorf("got %s, want %s", page, want)
		}
	}
	want := []protocol.Route{{URL: direct[0], Kind: protocol.RouteDirect}, {URL: ssh.URL, Kind: protocol.RouteRevealing}, {URL: cloudflared.URL, Kind: protocol.RouteTunnel}}
	if routes := computeReach("", "127.0.0.1:1", direct, all).Routes; !slices.Equal(routes, want) {
		t.Errorf("got %v", routes)
	}
}

func TestAnAdvertisedAddressThatMissesTheListenerIsWarnedOf(t *testing.T) {
	c := config{Advertise: []string{"http://desktop.example:8765", "http://localhost:9000"}}
	warnings := reachWarnings(c, &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 8765})
	if len(warnings) != 1 || !strings.Contains(warnings[0], "--listen 0.0.0.0:8765") || reachWarnings(c, &net.TCPAddr{IP: net.IPv4zero}) != nil {
		t.Errorf("got %q", warnings)
	}
}
