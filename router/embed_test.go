package router

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func request(t *testing.T, method, target string, header http.Header) *httptest.ResponseRecorder {
	t.Helper()
	r := httptest.NewRequestWithContext(t.Context(), method, target, nil)
	r.Header = header
	w := httptest.NewRecorder()
	Handler().ServeHTTP(w, r)
	return w
}

func TestServesEveryFileOfThePage(t *testing.T) {
	var contents struct{ Files []string }
	if err := json.Unmarshal(request(t, "GET", "/contents.json", nil).Body.Bytes(), &contents); err != nil {
		t.Fatal(err)
	}
	for _, name := range append(contents.Files, "worker.js") {
		want, err := ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		if !bytes.Equal(request(t, "GET", "/"+name, nil).Body.Bytes(), want) {
			t.Errorf("%s: wrong content without compression", name)
		}
		response := request(t, "GET", "/"+name, http.Header{"Accept-Encoding": {"gzip, br"}})
		reader, err := gzip.NewReader(response.Body)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if got, _ := io.ReadAll(reader); !bytes.Equal(got, want) || response.Header().Get("Content-Type") == "" {
			t.Errorf("%s: wrong content, or no type", name)
		}
		lasting := strings.Contains(response.Header().Get("Cache-Control"), "immutable")
		hashed := name != "worker.js" && (strings.HasSuffix(name, ".js") || strings.HasSuffix(name, ".css"))
		if lasting != hashed {
			t.Errorf("%s: Cache-Control is %q", name, response.Header().Get("Cache-Control"))
		}
	}
}

func TestPolicyIsStrict(t *testing.T) {
	got := request(t, "GET", "/router.html", nil).Header().Get("Content-Security-Policy")
	for _, want := range []string{"default-src 'none';", "script-src 'self';", "img-src 'self';", "frame-ancestors 'none'"} {
		if !strings.Contains(got, want) {
			t.Errorf("%q lacks %q", got, want)
		}
	}
	if strings.Contains(got, "unsafe") {
		t.Errorf("%q allows something unsafe", got)
	}
}

func TestStatuses(t *testing.T) {
	etag := request(t, "GET", "/router.html", nil).Header().Get("ETag")
	for _, c := range []struct {
		method, target, etag string
		want                 int
	}{
		{"GET", "/router.html", etag, http.StatusNotModified},
		{"GET", "/router.html", `W/"old"`, http.StatusOK},
		{"GET", "/", "", http.StatusFound},
		{"GET", "/headers.json", "", http.StatusNotFound},
		{"GET", "/page/", "", http.StatusNotFound},
		{"POST", "/router.html", "", http.StatusMethodNotAllowed},
	} {
		if got := request(t, c.method, c.target, http.Header{"If-None-Match": {c.etag}}).Code; got != c.want {
			t.Errorf("%s %s: got %d, want %d", c.method, c.target, got, c.want)
		}
	}
}
