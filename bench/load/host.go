package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"

	"myai-relay/e2ee"
	"myai-relay/relay/client"
)

// startModel serves Ollama's API. Each token is the time at which it was sent.
func startModel() *httptest.Server {
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if r.URL.Path != "/api/chat" {
			fmt.Fprintln(w, `{"done":true,"models":[{"name":"clock"}],"capabilities":["completion","tools"]}`)
			return
		}
		ticker := time.NewTicker(tokenGap)
		defer ticker.Stop()
		for range tokenCount {
			<-ticker.C
			fmt.Fprintf(w, `{"message":{"role":"assistant","content":"%d,"}}`+"\n", time.Now().UnixMicro())
			w.(http.Flusher).Flush()
		}
		fmt.Fprintln(w, `{"done":true,"done_reason":"stop"}`)
	}))
}

type host struct {
	process  *exec.Cmd
	stderr   bytes.Buffer
	stateDir string
	address  string
	admin    *client.Client
}

func startHost(ctx context.Context, modelURL string) (*host, error) {
	stateDir, err := os.MkdirTemp("", "myai-load-")
	if err != nil {
		return nil, err
	}
	h := &host{stateDir: stateDir}
	h.process = exec.Command("dist/myai-relay", "--state-dir", stateDir, "--tunnels", "none", "--listen", "127.0.0.1:0", "--ollama", modelURL)
	h.process.Stderr = &h.stderr
	stdout, _ := h.process.StdoutPipe()
	if err := h.process.Start(); err != nil {
		return nil, err
	}
	firstLine, _ := bufio.NewReader(stdout).ReadString('\n')
	go func() { _, _ = io.Copy(io.Discard, stdout) }()
	h.address = regexp.MustCompile(`127\.0\.0\.1:\d+`).FindString(firstLine)

	hostKey, _ := e2ee.ReadKey(filepath.Join(stateDir, "host.key")) // Without the keys, dialling fails.
	adminKey, _ := e2ee.ReadKey(filepath.Join(stateDir, "admin.key"))
	if h.admin, err = dial(ctx, client.Options{Address: "http://" + h.address, Host: hostKey.Public, Key: adminKey}); err != nil {
		h.stop()
		return nil, fmt.Errorf("%w: %s", err, &h.stderr)
	}
	return h, nil
}

// stop ends the host, and returns how many goroutines of the program it had.
func (h *host) stop() (goroutines int) {
	_ = h.process.Process.Signal(syscall.SIGQUIT) // It makes Go print every stack.
	_ = h.process.Wait()
	os.RemoveAll(h.stateDir)
	return strings.Count(h.stderr.String(), "\ncreated by ") - strings.Count(h.stderr.String(), "\ncreated by runtime.")
}

func (h *host) memoryMiB(field string) int {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", h.process.Process.Pid))
	_, value, _ := strings.Cut(string(status), field+":")
	kibibytes, _ := strconv.Atoi(strings.Fields(value)[0])
	return kibibytes >> 10
}

func (h *host) holdings() string {
	descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", h.process.Process.Pid))
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", h.process.Process.Pid))
	children := 0
	for _, thread := range threads {
		list, _ := os.ReadFile(thread)
		children += len(bytes.Fields(list))
	}
	return fmt.Sprintf("%d MiB, %d descriptors, %d child processes", h.memoryMiB("VmRSS"), len(descriptors), children)
}

// trickle opens connections that send a request one byte a second, until the returned function is called.
func trickle(address string, count int) (disperse func()) {
	var strangers []net.Conn
	for range count {
		if conn, err := net.Dial("tcp", address); err == nil {
			strangers = append(strangers, conn)
		}
	}
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		for _, char := range []byte("GET /ws HTTP/1.1\r\nHost: stranger\r\n") {
			for _, conn := range strangers {
				_, _ = conn.Write([]byte{char}) // Most have been evicted.
			}
			select {
			case <-ctx.Done():
				return
			case <-time.After(time.Second):
			}
		}
	}()
	return func() {
		cancel()
		for _, conn := range strangers {
			conn.Close()
		}
	}
}
