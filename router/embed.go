// Package router embeds the phone page, which is also the host's console.
// The files in page are built from src by build.mjs, and committed so that
// building the host needs no Node.
package router

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"strconv"
	"strings"
	"sync"
)

//go:embed page
var page embed.FS

// headersJSON is shared with the build, since a static site and the page's cache need the same.
// The types are our own because the system's table may call a script plain text, as Windows' can.
//
//go:embed headers.json
var headersJSON []byte

// ReadFile returns one of the page's files.
func ReadFile(name string) ([]byte, error) {
	return page.ReadFile("page/" + name)
}

// Handler serves the page's files from the root of a site, and nothing else.
func Handler() http.Handler {
	var headers struct {
		Policy string
		Types  map[string]string
	}
	if err := json.Unmarshal(headersJSON, &headers); err != nil {
		panic(err) // The file is part of the program.
	}
	mux := http.NewServeMux()
	mux.Handle("GET /{$}", http.RedirectHandler("router.html", http.StatusFound))
	entries, _ := fs.ReadDir(page, "page") // The compiler has checked that it is there.
	for _, entry := range entries {
		load := sync.OnceValue(func() asset { return newAsset(entry.Name()) })
		mux.HandleFunc("GET /"+entry.Name(), func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Security-Policy", headers.Policy+"; frame-ancestors 'none'")
			w.Header().Set("Content-Type", headers.Types[path.Ext(entry.Name())])
			load().serve(w, r)
		})
	}
	return mux
}

// An asset is a file that is ready to serve. It is made on the first request, to keep the host's start quick.
type asset struct {
	name       string
	plain      []byte
	compressed []byte
	etag       string
}

func newAsset(name string) asset {
	plain, _ := ReadFile(name)
	var compressed bytes.Buffer
	// The level is valid, and a buffer takes every write.
	writer, _ := gzip.NewWriterLevel(&compressed, gzip.BestCompression)
	_, _ = writer.Write(plain)
	_ = writer.Close()
	return asset{name, plain, compressed.Bytes(), fmt.Sprintf(`W/"%.8x"`, sha256.Sum256(plain))}
}

func (a asset) serve(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Vary", "Accept-Encoding")
	header.Set("ETag", a.etag)
	header.Set("Cache-Control", "no-cache")
	if strings.Contains(a.name, "-") { // A hash of the content follows the dash.
		header.Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	if r.Header.Get("If-None-Match") == a.etag {
		w.WriteHeader(http.StatusNotModified)
		return
	}
	body := a.plain
	if strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
		header.Set("Content-Encoding", "gzip")
		body = a.compressed
	}
	header.Set("Content-Length", strconv.Itoa(len(body)))
	_, _ = w.Write(body) // The client has gone.
}
