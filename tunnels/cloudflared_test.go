package tunnels

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"myai-relay/test/ports"
)

func throughCloudflared(config CloudflaredConfig) Options {
	return Options{Providers: []string{Cloudflared}, Config: Config{Cloudflared: config}}
}

func standIn() CloudflaredConfig { return CloudflaredConfig{Path: must(os.Executable())} }

// standInScript runs the stand-in as its child, as the wrappers of some package managers do.
func standInScript(t *testing.T) string {
	if runtime.GOOS == "windows" {
		t.Skip("needs a shell script")
	}
	return fmt.Sprintf("#!/bin/sh\n'%s' \"$@\"\nexit $?\n", standIn().Path)
}

func wantGone(t *testing.T, url string) {
	t.Helper()
	eventually(t, func() error { return wantRefused(strings.TrimPrefix(url, "http://")) })
}

func TestQuickTunnel(t *testing.T) {
	t.Setenv("TUNNEL_NAME", "the user's other tunnel")
	h := start(t, throughCloudflared(standIn()))
	status := h.await(Cloudflared, Up)
	wantTarget(t, status.URL, "page")
	if !status.ServesPage {
		t.Errorf("status is %+v", status)
	}
	h.stop()
	wantGone(t, status.URL)
}

func TestEitherTransportMayBeBlocked(t *testing.T) {
	t.Run("UDP costs no attempt", func(t *testing.T) {
		t.Setenv(blockedVariable, "quic")
		provider := &cloudflared{dir: t.TempDir(), path: standIn().Path, target: ports.Unused()}
		ctx, announced := context.WithCancel(t.Context())
		defer announced()
		if err := provider.serve(ctx, reporter{announce: func(string) { announced() }}); ctx.Err() == nil {
			t.Error(err)
		}
	})
	t.Run("TCP costs one", func(t *testing.T) {
		t.Setenv(blockedVariable, "http2")
		h := start(t, throughCloudflared(standIn()))
		wantText(t, h.await(Cloudflared, Down).Detail, "http2")
		wantTarget(t, h.await(Cloudflared, Up).URL, "page")
	})
}

func TestProcessThatOutlivesItsNameIsRestarted(t *testing.T) {
	h := start(t, throughCloudflared(standIn()))
	old := h.await(Cloudflared, Up).URL
	_, _ = post(t.Context(), old+"/die", "")
	wantText(t, h.await(Cloudflared, Down).Detail, "does not reach this host", "530")
	wantTarget(t, h.await(Cloudflared, Up).URL, "page")
	wantGone(t, old)
}

func TestNamedTunnel(t *testing.T) {
	address, config := ports.Unused(), standIn()
	t.Setenv(listenVariable, address)
	config.URL = "http://" + address
	config.TokenFile = writeFile(t, filepath.Join(t.TempDir(), "token"), "\uFEFF"+standInToken+"\r\n")
	if status := start(t, Options{Config: Config{Cloudflared: config}}).await(Cloudflared, Up); status.URL != config.URL {
		t.Errorf("status is %+v", status)
	}
}

func TestCloudflaredFailures(t *testing.T) {
	for output, want := range map[string]string{
		`failed to request quick Tunnel: Post "https://api.trycloudflare.com/tunnel": dial tcp: lookup failed`:    "Cannot reach Cloudflare",
		"2026-08-01T10:00:00Z ERR Error unmarshaling QuickTunnel response: error code: 1015\nfailed to unmarshal": "refusing new tunnels",
		"Provided Tunnel token is not valid.\nSee 'cloudflared tunnel run --help'.":                               "token is not valid",
		strings.Repeat("2026-08-01T10:00:00Z ERR Failed to dial a quic connection\n", maxFailedDials):             "Cannot reach",
		"quick tunnel provisioning failed with status 429":                                                        "Cloudflare is refusing",
		"2026-08-01T10:00:00Z ERR Something new\n2026-08-01T10:00:00Z INF Metrics server stopped":                 `saying "Something new"`,
	} {
		t.Run(want, func(t *testing.T) {
			t.Setenv(failWithVariable, output)
			wantText(t, start(t, throughCloudflared(standIn())).await(Cloudflared, Down).Detail, want)
		})
	}
	t.Run("wrong path", func(t *testing.T) {
		h := start(t, throughCloudflared(CloudflaredConfig{Path: "absent"}))
		wantText(t, h.await(Cloudflared, Stopped).Detail, "absent", "correct path")
	})
}

func TestNoChildOutlivesAKilledHost(t *testing.T) {
	dir := t.TempDir()
	wrapper := writeFile(t, filepath.Join(dir, "wrapper"), standInScript(t))
	host := exec.Command(standIn().Path, "host", wrapper, dir, answering(t, "page"))
	output := must(host.StdoutPipe())
	if err := host.Start(); err != nil {
		t.Fatal(err)
	}
	defer time.AfterFunc(patientWait, func() { _ = host.Process.Kill() }).Stop()
	url, err := bufio.NewReader(output).ReadString('\n')
	_ = host.Process.Kill()
	_ = host.Wait()
	if err != nil {
		t.Fatal(err)
	}
	wantGone(t, strings.TrimSpace(url))
}
