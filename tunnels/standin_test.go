package tunnels

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
)

// The environment of the stand-in for cloudflared, which is this test program.
const (
	// failWithVariable is what it prints before it exits with an error.
	failWithVariable = "STAND_IN_FAIL_WITH"
	// listenVariable is the public address of a named tunnel.
	listenVariable = "STAND_IN_LISTEN"
	// blockedVariable is the protocol that the network does not let through.
	blockedVariable = "STAND_IN_BLOCKED"
	standInToken    = "eyJ0b2tlbiI6InRlc3QifQ=="
)

func logLine(level, text string) {
	fmt.Fprintf(os.Stderr, "2026-08-01T10:00:00Z %s %s\n", level, text)
}

func require(condition bool, complaint string) {
	if !condition {
		logLine("ERR", complaint)
		os.Exit(1)
	}
}

// standInCloudflared checks its flags, logs as cloudflared does, and proxies a
// loopback port. A request for /die makes it stop forwarding and stay alive.
func standInCloudflared() {
	flags := flag.NewFlagSet("tunnel", flag.ExitOnError)
	config, protocol := flags.String("config", "", ""), flags.String("protocol", "quic", "")
	metrics, target := flags.String("metrics", "", ""), flags.String("url", "", "")
	noUpdate := flags.Bool("no-autoupdate", false, "")
	_ = flags.Parse(os.Args[2:])
	named := flags.Arg(0) == "run"
	if named {
		_ = flags.Parse(flags.Args()[1:])
	}
	require(*noUpdate && *metrics == "127.0.0.1:0", "wrong flags")
	require(string(must(os.ReadFile(*config))) == "{}\n", "the configuration is not empty")
	require(os.Getenv("TUNNEL_NAME") == "", "TUNNEL_NAME was inherited")
	require(named == (os.Getenv("TUNNEL_TOKEN") == standInToken), "Provided Tunnel token is not valid.")
	require(!strings.Contains(strings.Join(os.Args, " "), standInToken), "the token is an argument")

	logLine("INF", "Thank you for trying Cloudflare Tunnel. See https://www.cloudflare.com/website-terms/")
	if text := os.Getenv(failWithVariable); text != "" {
		fmt.Fprintln(os.Stderr, text)
		os.Exit(1)
	}
	// It listens before it announces, so that no probe fails however slowly it starts.
	listener := must(net.Listen("tcp", cmp.Or(os.Getenv(listenVariable), "127.0.0.1:0")))
	if !named {
		logLine("INF", "+------------------------------------------+")
		logLine("INF", "|  Your quick Tunnel has been created! Visit it at (it may take some time to be reachable):  |")
		logLine("INF", "|  http://"+listener.Addr().String()+"                    |")
		logLine("INF", "+------------------------------------------+")
	}
	require(*protocol != os.Getenv(blockedVariable), "Failed to dial over "+*protocol)
	logLine("INF", "Registered tunnel connection connIndex=0 location=cdg01 protocol=quic")

	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(*target)))
	var dead atomic.Bool
	panic(http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/die" || dead.Load() {
			dead.Store(true)
			w.WriteHeader(530)
			return
		}
		proxy.ServeHTTP(w, r)
	})))
}

// standInHost runs a cloudflared tunnel, prints its address once it listens, and waits to be killed.
func standInHost() {
	must(New(Options{
		Providers: []string{Cloudflared},
		Config:    Config{ProbeSeconds: 1, Cloudflared: CloudflaredConfig{Path: os.Args[2]}},
		StateDir:  os.Args[3], PageTarget: os.Args[4], Probe: probe,
		OnChange: func(statuses []Status) {
			if statuses[0].State == Up {
				fmt.Println(statuses[0].URL)
			}
		},
	})).Run(context.Background())
}
