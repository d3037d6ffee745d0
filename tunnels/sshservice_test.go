package tunnels

import (
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/crypto/ssh"
)

// Banners as users report them, with the links that are not the tunnel's.
const (
	serveoBanner = "To reserve a name, visit https://console.serveo.net/ssh/keys?add=x\r\n" +
		"\x1b[32mForwarding HTTP traffic from %s\x1b[0m\r\n"
	localhostRunBanner = "Follow https://twitter.com/localhost_run and see https://admin.localhost.run/\n" +
		"a1b2.lhr.life tunneled with tls termination, %s\nhttps://localhost.run/docs/\n"
)

// An sshService has the habits of the public services: it refuses keys but admits
// an empty keyboard-interactive round, never answers a session's requests, and
// gives forwarded channels an origin that is no IP address.
type sshService struct {
	address string
	// banner is printed with each new address. If it is empty, the session says farewell and ends.
	banner, farewell string
	refuseLogin      bool
	refuseForward    bool

	keys    atomic.Pointer[[]ssh.Signer]
	logins  atomic.Int32
	current atomic.Pointer[visit]
}

// A visit is one client's connection.
type visit struct {
	*ssh.ServerConn
	bind    forwardRequest
	command string
	banner  string
	session ssh.Channel
	// stalled makes the public address accept connections and carry nothing.
	stalled atomic.Bool
}

func newHostKeys() *[]ssh.Signer {
	_, edKey, _ := ed25519.GenerateKey(nil)
	ecKey := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	return &[]ssh.Signer{must(ssh.NewSignerFromKey(edKey)), must(ssh.NewSignerFromKey(ecKey))}
}

func (s *sshService) start(t *testing.T) *sshService {
	listener := listen()
	t.Cleanup(func() { _ = listener.Close() })
	s.address = listener.Addr().String()
	s.keys.Store(newHostKeys())
	go acceptAll(listener, s.serve)
	return s
}

func (s *sshService) fingerprint(i int) string {
	return ssh.FingerprintSHA256((*s.keys.Load())[i].PublicKey())
}

func (s *sshService) config() ServiceConfig {
	return ServiceConfig{Login: Login{Server: s.address}}
}

func acceptAll(listener net.Listener, serve func(net.Conn)) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer conn.Close()
			serve(conn)
		}()
	}
}

func (s *sshService) serve(conn net.Conn) {
	config := &ssh.ServerConfig{
		PublicKeyCallback: func(ssh.ConnMetadata, ssh.PublicKey) (*ssh.Permissions, error) {
			s.logins.Add(1)
			return nil, errors.New("unknown key")
		},
		KeyboardInteractiveCallback: func(_ ssh.ConnMetadata, ask ssh.KeyboardInteractiveChallenge) (*ssh.Permissions, error) {
			var questions []string
			if s.refuseLogin {
				questions = []string{"Password:"}
			}
			_, err := ask("", "", questions, make([]bool, len(questions)))
			return nil, err
		},
	}
	for _, key := range *s.keys.Load() {
		config.AddHostKey(key)
	}
	link, channels, requests, err := ssh.NewServerConn(conn, config)
	if err != nil {
		return
	}
	v := &visit{ServerConn: link, banner: s.banner}
	if request := <-requests; request != nil {
		_ = ssh.Unmarshal(request.Payload, &v.bind)
		_ = request.Reply(!s.refuseForward, nil)
	}
	if opening := <-channels; opening != nil && v.acceptSession(opening) {
		s.current.Store(v)
		if s.banner != "" {
			v.rename()
		} else if s.farewell != "" {
			_, _ = io.WriteString(v.session.Stderr(), s.farewell)
			_ = v.session.Close()
		}
	}
	_ = link.Wait()
}

func (v *visit) acceptSession(opening ssh.NewChannel) bool {
	session, requests, err := opening.Accept()
	if err != nil {
		return false
	}
	request := <-requests
	if request == nil {
		return false
	}
	var exec struct{ Command string }
	_ = ssh.Unmarshal(request.Payload, &exec)
	v.session, v.command = session, exec.Command
	return true
}

// rename announces a new public address, a byte at a time.
func (v *visit) rename() string {
	public := listen()
	go acceptAll(public, v.forward)
	go func() {
		_ = v.Wait()
		_ = public.Close()
	}()
	url := "http://" + public.Addr().String()
	for _, b := range fmt.Appendf(nil, v.banner, url) {
		_, _ = v.session.Write([]byte{b})
	}
	return url
}

func (v *visit) forward(conn net.Conn) {
	if v.stalled.Load() {
		_, _ = io.Copy(io.Discard, conn)
		return
	}
	channel, requests, err := v.OpenChannel("forwarded-tcpip", ssh.Marshal(struct {
		Host       string
		Port       uint32
		Origin     string
		OriginPort uint32
	}{"another-name", 443, "not-an-ip", 0}))
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	var copying sync.WaitGroup
	copying.Go(func() {
		_, _ = io.Copy(channel, conn)
		_ = channel.Close()
	})
	_, _ = io.Copy(conn, channel)
	_ = conn.Close()
	copying.Wait()
}
