package main

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"

	"myai-relay/relay/protocol"
	"myai-relay/router"
	"myai-relay/tunnels"
)

// extensionFile lies beside the program, in a release archive and in a checkout's dist folder alike.
const extensionFile = "myai-relay.vsix"

func extensionPath() (string, error) {
	program, err := os.Executable()
	if err == nil {
		program, err = filepath.EvalSymlinks(program)
	}
	return filepath.Join(filepath.Dir(program), extensionFile), err
}

// pageHandler serves the phone page and the extension. Both are public, and neither holds anything of this host's.
func pageHandler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/", router.Handler())
	mux.HandleFunc("GET /"+extensionFile, func(w http.ResponseWriter, r *http.Request) {
		path, err := extensionPath()
		if err != nil {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/vsix")
		w.Header().Set("Content-Disposition", "attachment")
		w.Header().Set("Cache-Control", "no-cache")
		http.ServeFile(w, r, path)
	})
	return mux
}

func (h *host) Extension() protocol.Extension {
	extension := protocol.Extension{Links: []string{}}
	path, err := extensionPath()
	if err != nil {
		return extension
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return extension
	}
	extension.File, extension.SHA256 = extensionFile, fmt.Sprintf("%x", sha256.Sum256(data))
	addresses := slices.Clone(advertised(h.settings, h.address()))
	for _, tunnel := range h.tunnels.Statuses() {
		if tunnel.State == tunnels.Up && tunnel.ServesPage {
			addresses = append(addresses, tunnel.URL)
		}
	}
	for _, address := range addresses {
		extension.Links = append(extension.Links, address+"/"+extensionFile)
	}
	return extension
}

func (h *host) DiskUsage() protocol.DiskUsage { return h.state.usage() }

func (h *host) Pause() { h.stop(errPaused) }
