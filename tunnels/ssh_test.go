package tunnels

import (
	"bufio"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/rsa"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	"myai-relay/test/ports"
)

func throughServeo(config ServiceConfig) Options {
	return Options{Providers: []string{Serveo}, Config: Config{Serveo: config}}
}

func TestPublicServices(t *testing.T) {
	for _, c := range []struct {
		provider, banner, reserved string
		user, bind, command        string
	}{
		{Serveo, serveoBanner, "", "relay", "localhost", ""},
		{Serveo, serveoBanner, "mine", "relay", "mine", ""},
		{LocalhostRun, localhostRunBanner, "", "nokey", "localhost", "--output json"},
		{LocalhostRun, localhostRunBanner, "mine.lhr.rocks", "plan", "mine.lhr.rocks", "--output json"},
	} {
		t.Run(c.provider+" "+c.reserved, func(t *testing.T) {
			service := (&sshService{banner: c.banner}).start(t)
			var options Options
			config := service.config()
			if config.ReservedName = c.reserved; c.reserved == "" {
				options.Providers = []string{c.provider}
			}
			if c.provider == Serveo {
				options.Config.Serveo = config
			} else {
				options.Config.LocalhostRun = config
			}
			status := start(t, options).await(c.provider, Up)
			wantTarget(t, status.URL, "socket")
			if status.ServesPage || status.RevealsIP || status.Latency <= 0 {
				t.Errorf("status is %+v", status)
			}
			v := service.current.Load()
			if v.User() != c.user || v.bind != (forwardRequest{c.bind, 80}) || v.command != c.command {
				t.Errorf("%s asked for %v and ran %q", v.User(), v.bind, v.command)
			}
		})
	}
}

func TestNameChangesWithinOneConnection(t *testing.T) {
	service := (&sshService{banner: serveoBanner}).start(t)
	h := start(t, throughServeo(service.config()))
	h.await(Serveo, Up)
	url := service.current.Load().rename()
	if status := h.await(Serveo, Up); status.URL != url || service.logins.Load() != 1 {
		t.Errorf("after %d logins the address is %s, want %s", service.logins.Load(), status.URL, url)
	}
}

func TestDeadTunnelIsRestarted(t *testing.T) {
	for _, name := range []string{"cut", "silent"} {
		t.Run(name, func(t *testing.T) {
			service := (&sshService{banner: serveoBanner}).start(t)
			options := throughServeo(service.config())
			// Only a probe of the silent connection has a short time, so no healthy one is late.
			var silent atomic.Pointer[visit]
			options.Probe = func(ctx context.Context, url string) error {
				v := service.current.Load()
				if v == silent.Load() {
					v.stalled.Store(true)
					short, cancel := context.WithTimeout(ctx, 50*time.Millisecond)
					defer cancel()
					ctx = short
				}
				return probe(ctx, url)
			}
			h := start(t, options)
			h.await(Serveo, Up)
			if name == "cut" {
				_ = service.current.Load().Close()
			} else {
				silent.Store(service.current.Load())
			}
			if down := h.await(Serveo, Down); down.URL != "" {
				t.Errorf("a tunnel that is down offers %s", down.URL)
			}
			wantTarget(t, h.await(Serveo, Up).URL, "socket")
			if service.logins.Load() < 2 {
				t.Error("the tunnel was not restarted")
			}
		})
	}
}

func TestOneSilentProviderHoldsUpNoOther(t *testing.T) {
	silent := listen()
	defer silent.Close()
	go acceptAll(silent, func(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) })
	options := throughServeo(ServiceConfig{Login: Login{Server: silent.Addr().String()}})
	options.Providers = append(options.Providers, LocalhostRun)
	options.Config.LocalhostRun = (&sshService{banner: localhostRunBanner}).start(t).config()
	h := start(t, options)
	h.await(LocalhostRun, Up)
	if status := h.Statuses()[0]; status.State != Starting {
		t.Errorf("the silent one is %+v", status)
	}
}

func TestFailuresNameTheirCause(t *testing.T) {
	for want, service := range map[string]*sshService{
		"ssh_key.pub":                       {refuseLogin: true},
		"refused to listen on localhost:80": {refuseForward: true},
		`saying "Too many tunnels"`:         {farewell: "\x1b[31mToo many\a tunnels\x1b[0m\r\n"},
	} {
		t.Run(want, func(t *testing.T) {
			wantText(t, start(t, throughServeo(service.start(t).config())).await(Serveo, Down).Detail, want)
		})
	}
	t.Run("no server", func(t *testing.T) {
		address := ports.Unused()
		h := start(t, throughServeo(ServiceConfig{Login: Login{Server: address}}))
		status := h.await(Serveo, Down)
		wantText(t, status.Detail, "Cannot reach "+address, "refused", "keeps trying")
		wantText(t, status.DetailInFrench, address+" est injoignable", "refused", "continue d’essayer")
	})
}

func TestFirstHostKeyIsPinned(t *testing.T) {
	service := (&sshService{banner: serveoBanner}).start(t)
	options := throughServeo(service.config())
	first := start(t, options)
	first.await(Serveo, Up)
	first.stop()

	old, logins := service.fingerprint(0), service.logins.Load()
	service.keys.Store(newHostKeys())
	options.StateDir = first.stateDir
	wantText(t, start(t, options).await(Serveo, Stopped).Detail, old, service.fingerprint(0), "host_key", "[tunnel.serveo]")
	if service.logins.Load() != logins {
		t.Error("the host logged in to a server with the wrong key")
	}

	// The message's advice works, with a key of any type that the server has.
	options.Config.Serveo.HostKey = service.fingerprint(1)
	start(t, options).await(Serveo, Up)
}

func TestPinOutlastsTheArrivalOfAPreferredKey(t *testing.T) {
	service := (&sshService{banner: serveoBanner}).start(t)
	old := must(ssh.NewSignerFromKey(must(rsa.GenerateKey(rand.Reader, 2048))))
	service.keys.Store(&[]ssh.Signer{old})
	options := throughServeo(service.config())
	first := start(t, options)
	first.await(Serveo, Up)
	first.stop()

	service.keys.Store(new(append(*newHostKeys(), old)))
	options.StateDir = first.stateDir
	start(t, options).await(Serveo, Up)
}

func TestKeyFile(t *testing.T) {
	key := string(must(newPrivateKey()))
	_, secret, _ := ed25519.GenerateKey(nil)
	locked := pem.EncodeToMemory(must(ssh.MarshalPrivateKeyWithPassphrase(secret, "", []byte("x"))))
	for name, c := range map[string]struct {
		content, detail string
		state           State
	}{
		"saved on Windows": {"\uFEFF" + strings.ReplaceAll(key, "\n", "\r\n"), "", Up},
		"passphrase":       {string(locked), "passphrase protected", Stopped},
		"public half":      {"ssh-ed25519 AAAA", "to a private key", Stopped},
	} {
		t.Run(name, func(t *testing.T) {
			options := throughServeo((&sshService{banner: serveoBanner}).start(t).config())
			options.StateDir, options.Config.Serveo.KeyFile = t.TempDir(), "ma clé"
			writeFile(t, filepath.Join(options.StateDir, "ma clé"), c.content)
			wantText(t, start(t, options).await(Serveo, c.state).Detail, c.detail)
		})
	}
}

// startOpenSSH runs a real sshd that admits the public key in the file authorized.
func startOpenSSH(t *testing.T, authorized, forcedCommand string) Login {
	const sshd = "/usr/sbin/sshd"
	if _, err := os.Stat(sshd); err != nil {
		t.Skip("OpenSSH's server is not installed")
	}
	if os.Getuid() == 0 {
		_ = os.MkdirAll("/run/sshd", 0o755) // sshd says so if it misses this folder.
	}
	dir, address := t.TempDir(), ports.Unused()
	config := writeFile(t, filepath.Join(dir, "sshd_config"), fmt.Sprintf(
		"ListenAddress %s\nHostKey %q\nAuthorizedKeysFile %q\nForceCommand %s\n"+
			"PidFile none\nStrictModes no\nUsePAM no\nPasswordAuthentication no\nAllowTcpForwarding remote\n",
		address, writeFile(t, filepath.Join(dir, "host_key"), string(must(newPrivateKey()))), authorized, forcedCommand))
	server := exec.Command(sshd, "-D", "-e", "-f", config)
	log := must(server.StderrPipe())
	kill := must(startTethered(server))
	t.Cleanup(func() {
		kill()
		_ = server.Wait()
	})
	if line, _ := bufio.NewReader(log).ReadString('\n'); !strings.Contains(line, "Server listening") {
		t.Fatalf("sshd says %q", line)
	}
	return Login{Server: address, User: must(user.Current()).Username}
}

func TestOpenSSH(t *testing.T) {
	for _, announced := range []bool{false, true} {
		t.Run(fmt.Sprint("announced=", announced), func(t *testing.T) {
			stateDir, public := t.TempDir(), ports.Unused()
			url := "http://" + public
			login := startOpenSSH(t, filepath.Join(stateDir, "tunnels", "ssh_key.pub"), "echo Forwarding HTTP traffic from "+url)
			server := ServerConfig{Login: login, Name: "vps", Bind: public}
			if !announced {
				server.URL = url + "/"
			}
			h := start(t, Options{StateDir: stateDir, Config: Config{SSH: []ServerConfig{server}}})
			if status := h.await("vps", Up); status.URL != url {
				t.Fatalf("status is %+v", status)
			}
			large := strings.Repeat("0123456789abcdef", 1<<19)
			if answer, err := post(t.Context(), url, large); answer != "socket"+large {
				t.Errorf("%d bytes came back (%v)", len(answer), err)
			}

			idle := must(net.Dial("tcp", public))
			defer idle.Close()
			h.stop()
			eventually(t, func() error { return wantRefused(public) })
		})
	}
}

func wantRefused(address string) error {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return nil
	}
	_ = conn.Close()
	return fmt.Errorf("%s still listens", address)
}

func TestStuckProbeDoesNotHoldUpTheEnd(t *testing.T) {
	probing, released := make(chan struct{}), make(chan struct{})
	defer close(released)
	options := throughServeo((&sshService{banner: serveoBanner}).start(t).config())
	options.Probe = func(context.Context, string) error {
		close(probing)
		<-released
		return nil
	}
	h := start(t, options)
	<-probing
	h.stop()
	if status := h.Statuses()[0]; status.State != Starting {
		t.Errorf("status is %+v", status)
	}
}

func TestIdleStrangersDoNotFillATunnel(t *testing.T) {
	service := (&sshService{banner: serveoBanner}).start(t)
	status := start(t, throughServeo(service.config())).await(Serveo, Up)
	const hostsPool = 1024
	for range hostsPool {
		stranger := must(net.Dial("tcp", strings.TrimPrefix(status.URL, "http://")))
		defer stranger.Close()
		fmt.Fprint(stranger, "POST / HTTP/1.1\r\nHost: relay\r\n\r\n")
		if _, err := stranger.Read(make([]byte, 1)); err != nil {
			t.Fatal(err)
		}
	}
	wantTarget(t, status.URL, "socket")
}
