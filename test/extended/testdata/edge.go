// Stands in for Cloudflare: the service that creates quick tunnels, and the edge that carries their traffic, on a
// network that drops UDP. It is built in cloudflared's own module, whose packages speak the edge's protocol.
//
// It writes its certificate to the file that its argument names, and prints the flags that lead cloudflared to it.
// It refuses to create tunnels if REFUSE is set.
package main

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	"golang.org/x/net/http2"

	"github.com/cloudflare/cloudflared/connection"
	"github.com/cloudflare/cloudflared/tunnelrpc"
	"github.com/cloudflare/cloudflared/tunnelrpc/pogs"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// connector is the latest connection from cloudflared, on which the edge is the client.
var connector atomic.Pointer[http2.ClientConn]

func main() {
	secure := &tls.Config{Certificates: []tls.Certificate{certificate(os.Args[1])}}
	edge, public := must(tls.Listen("tcp", "127.0.0.1:0", secure)), must(tls.Listen("tcp", "127.0.0.1:0", secure))
	service := must(net.Listen("tcp", "127.0.0.1:0"))
	defer must(net.ListenPacket("udp", edge.Addr().String())).Close()

	go http.Serve(public, http.HandlerFunc(visit))
	go http.Serve(service, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if os.Getenv("REFUSE") != "" {
			http.Error(w, "error code: 1015", http.StatusTooManyRequests)
			return
		}
		fmt.Fprintf(w, `{"success":true,"result":{"id":%q,"name":"n","hostname":%q,"account_tag":"a","secret":"c2VjcmV0"}}`,
			uuid.NewString(), public.Addr())
	}))
	fmt.Printf("flags: --quick-service http://%s --edge %s --cacert %s\n", service.Addr(), edge.Addr(), os.Args[1])
	for {
		go register(must(edge.Accept()))
	}
}

func certificate(file string) tls.Certificate {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{
		Subject:  pkix.Name{CommonName: "stand-in"},
		NotAfter: time.Now().Add(time.Hour), DNSNames: []string{"h2.cftunnel.com"}, IPAddresses: []net.IP{{127, 0, 0, 1}},
	}
	signed := must(x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key))
	must(0, os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}), 0o600))
	return tls.Certificate{Certificate: [][]byte{signed}, PrivateKey: key}
}

type stream struct {
	io.Reader
	io.WriteCloser
}

func register(conn net.Conn) {
	defer conn.Close()
	client, err := (&http2.Transport{DisableCompression: true}).NewClientConn(conn)
	if err != nil {
		return
	}
	connector.Store(client)
	body, toConnector := io.Pipe()
	request := must(http.NewRequest(http.MethodGet, "https://edge/", body))
	request.Header.Set(connection.InternalUpgradeHeader, connection.ControlStreamUpgrade)
	if response, err := client.RoundTrip(request); err == nil {
		_ = tunnelrpc.NewRegistrationServer(registry{}).Serve(context.Background(), stream{response.Body, toConnector})
	}
}

type registry struct{}

func (registry) RegisterConnection(context.Context, pogs.TunnelAuth, uuid.UUID, byte, *pogs.ConnectionOptions) (*pogs.ConnectionDetails, error) {
	return &pogs.ConnectionDetails{UUID: uuid.New(), Location: "loopback"}, nil
}
func (registry) UnregisterConnection(context.Context)                   {}
func (registry) UpdateLocalConfiguration(context.Context, []byte) error { return nil }

// visit carries one request, or one WebSocket, through cloudflared.
func visit(w http.ResponseWriter, r *http.Request) {
	body, toConnector := io.Pipe()
	defer toConnector.Close()
	request := must(http.NewRequest(r.Method, "https://"+r.Host+r.RequestURI, nil))
	request.Header = r.Header.Clone()
	isSocket := r.Header.Get("Upgrade") != ""
	if isSocket {
		request.Body = body
		request.Header.Del("Upgrade")
		request.Header.Del("Connection")
		request.Header.Set(connection.InternalUpgradeHeader, connection.WebsocketUpgrade)
	}
	response, err := connector.Load().RoundTrip(request)
	if err != nil {
		w.WriteHeader(530)
		return
	}
	defer response.Body.Close()
	for _, header := range must(connection.DeserializeHeaders(response.Header.Get(connection.ResponseUserHeaders))) {
		w.Header().Add(header.Name, header.Value)
	}
	if !isSocket || response.StatusCode != http.StatusOK {
		w.WriteHeader(response.StatusCode)
		_, _ = io.Copy(w, response.Body)
		return
	}
	w.WriteHeader(http.StatusSwitchingProtocols)
	visitor, fromVisitor, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer visitor.Close()
	go func() {
		_, _ = io.Copy(toConnector, fromVisitor)
		toConnector.Close()
	}()
	_, _ = io.Copy(visitor, response.Body)
}
