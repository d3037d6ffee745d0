package tunnels

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"strconv"
	"sync"

	"golang.org/x/crypto/ssh"
)

const (
	// maxForwards bounds the connections that one SSH tunnel carries at a time. It refuses
	// newcomers, so it stays well above the host's pool of 1,024 strangers, which evicts its oldest.
	maxForwards = 2048
	// maxLineBytes bounds a line that a provider prints.
	maxLineBytes = 64 << 10
)

// sshTunnel is a reverse tunnel, as `ssh -R` makes.
type sshTunnel struct {
	Login
	// table is where the user changes this tunnel's settings.
	table       string
	dir, target string
	bind        forwardRequest
	// url is the public address. If it is empty, a session runs command, or a
	// shell, and the server announces the address there.
	url, command string
	// algorithms are the host key algorithms that last led to the pinned key.
	algorithms []string
}

// forwardRequest is the payload of "tcpip-forward" (RFC 4254, section 7.1).
type forwardRequest struct {
	Host string
	Port uint32
}

func (s *sshTunnel) serve(parent context.Context, news reporter) error {
	var workers sync.WaitGroup
	defer workers.Wait()
	ctx, cancel := context.WithCancelCause(parent)
	defer cancel(nil)

	client, err := s.connect(ctx)
	if err != nil {
		return err
	}
	// Client.Listen would refuse the channels of servers that report an unusual origin.
	channels := client.HandleChannelOpen("forwarded-tcpip")
	workers.Go(func() { s.forwardAll(ctx, channels) })

	if err := s.requestForward(client); err != nil {
		return err
	}
	if s.url != "" {
		news.announce(s.url)
	} else {
		workers.Go(func() { cancel(s.readSession(client, news)) })
	}
	_ = client.Wait() // How the connection ended tells the user nothing more.
	cancel(s.closed(""))
	return context.Cause(ctx)
}

func (s *sshTunnel) closed(lastWords string) error {
	if lastWords != "" {
		return fail("%s ended the tunnel, saying %q", "%s a fermé le tunnel en disant %q", s.Server, lastWords)
	}
	return fail("The connection to %s was closed", "La connexion à %s a été fermée", s.Server)
}

func (s *sshTunnel) requestForward(client *ssh.Client) error {
	granted, _, err := client.SendRequest("tcpip-forward", true, ssh.Marshal(s.bind))
	if err != nil {
		return s.closed("")
	}
	if !granted {
		return fail("%s refused to listen on %s, which may be taken or not allowed for this key",
			"%s a refusé d’écouter sur %s, qui est peut-être pris ou interdit à cette clé",
			s.Server, net.JoinHostPort(s.bind.Host, strconv.Itoa(int(s.bind.Port))))
	}
	return nil
}

// readSession announces each address that the server prints, and returns when
// the tunnel is of no more use.
func (s *sshTunnel) readSession(client *ssh.Client, news reporter) error {
	session, requests, err := client.OpenChannel("session", nil)
	if err != nil {
		return fail("%s opened no session in which to give its address (%s)",
			"%s n’a ouvert aucune session pour donner son adresse (%s)", s.Server, quote(err.Error()))
	}
	go ssh.DiscardRequests(requests)
	// localhost.run never replies to these requests, so none is asked for.
	if s.command == "" {
		_, err = session.SendRequest("shell", false, nil)
	} else {
		_, err = session.SendRequest("exec", false, ssh.Marshal(struct{ Command string }{s.command}))
	}
	if err != nil {
		return s.closed("")
	}

	var mu sync.Mutex
	var lastWords string
	var announced bool
	var readers sync.WaitGroup
	for _, stream := range []io.Reader{session, session.Stderr()} {
		readers.Go(func() {
			eachLine(stream, func(line string) {
				mu.Lock()
				defer mu.Unlock()
				if url, ok := announcedURL(line, hostOf(s.Server)); ok {
					announced = true
					news.announce(url)
				} else if words := quote(line); words != "" {
					lastWords = words
				}
			})
		})
	}
	readers.Wait()
	if announced {
		// Forwarding can outlast the session, and the probes tell whether it does.
		_ = client.Wait()
		return s.closed("")
	}
	return s.closed(lastWords)
}

// eachLine reads to the end. It passes an overlong line in pieces.
func eachLine(stream io.Reader, handle func(line string)) {
	reader := bufio.NewReaderSize(stream, maxLineBytes)
	for {
		line, _, err := reader.ReadLine()
		if err != nil {
			return
		}
		handle(string(line))
	}
}

func (s *sshTunnel) forwardAll(ctx context.Context, channels <-chan ssh.NewChannel) {
	if channels == nil {
		return
	}
	var forwards sync.WaitGroup
	defer forwards.Wait()
	slots := make(chan struct{}, maxForwards)
	for request := range channels {
		select {
		case slots <- struct{}{}:
			forwards.Go(func() {
				defer func() { <-slots }()
				s.forward(ctx, request)
			})
		default:
			_ = request.Reject(ssh.ResourceShortage, "too many connections")
		}
	}
}

// forward joins a channel to the target, whatever address the channel names.
func (s *sshTunnel) forward(ctx context.Context, request ssh.NewChannel) {
	local, err := dial(ctx, s.target)
	if err != nil {
		_ = request.Reject(ssh.ConnectionFailed, "the host is not listening")
		return
	}
	defer local.Close()
	remote, requests, err := request.Accept()
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	go func() {
		_, _ = io.Copy(local, remote)
		_ = local.CloseWrite()
	}()
	// The target never half-closes, so the end of its output ends the channel.
	_, _ = io.Copy(remote, local)
	_ = remote.Close()
}

// A boundConn is a TCP connection that closes when a context ends.
type boundConn struct {
	*net.TCPConn
	release func() bool
}

func (c boundConn) Close() error {
	c.release()
	return c.TCPConn.Close()
}

func dial(ctx context.Context, address string) (boundConn, error) {
	conn, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, "tcp", address)
	if err != nil {
		return boundConn{}, err
	}
	return boundConn{conn.(*net.TCPConn), context.AfterFunc(ctx, func() { _ = conn.Close() })}, nil
}

// rootCause words a network error without the addresses and steps that wrap it.
func rootCause(err error) string {
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		return "no address found for " + quote(dns.Name)
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return quote(err.Error())
}
