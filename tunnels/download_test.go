package tunnels

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// A release serves one program as GitHub serves cloudflared.
type release struct {
	platform platform
	program  string
	// damage changes the asset on its way. unlisted leaves its checksum out of the notes.
	damage   func([]byte) []byte
	unlisted bool
	// digested adds GitHub's own checksum of the asset.
	digested  bool
	downloads atomic.Int32
}

// start returns the release's URL.
func (r *release) start(t *testing.T) string {
	name, asset := r.platform.asset(), []byte(r.program)
	if strings.HasSuffix(name, ".tgz") {
		asset = archived(asset)
	}
	notes := fmt.Sprintf("### SHA256 Checksums:\r\n```\r\n%s.deb: %x\r\n", name, sha256.Sum256(nil))
	if !r.unlisted {
		notes += fmt.Sprintf("%s: %x\r\n```", name, sha256.Sum256([]byte(r.program)))
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/latest", func(w http.ResponseWriter, request *http.Request) {
		assets := []build{{Name: name + ".deb"}, {Name: name, URL: "http://" + request.Host + "/asset", Size: int64(len(asset))}}
		if r.digested {
			assets[1].Digest = fmt.Sprintf("sha256:%x", sha256.Sum256(asset))
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"body": notes, "assets": assets})
	})
	mux.HandleFunc("/asset", func(w http.ResponseWriter, _ *http.Request) {
		r.downloads.Add(1)
		content := asset
		if r.damage != nil {
			content = r.damage(asset)
		}
		_, _ = w.Write(content)
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL + "/latest"
}

func archived(program []byte) []byte {
	var buffer bytes.Buffer
	compressor := gzip.NewWriter(&buffer)
	archive := tar.NewWriter(compressor)
	_ = archive.WriteHeader(&tar.Header{Name: "./cloudflared", Size: int64(len(program))})
	_, _ = archive.Write(program)
	_ = archive.Close()
	_ = compressor.Close()
	return buffer.Bytes()
}

func ignoreProgress(Progress) {}

func TestMissingCloudflaredIsDownloadedOnce(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	latest := &release{platform: thisPlatform, program: standInScript(t)}
	options := throughCloudflared(CloudflaredConfig{ReleaseURL: latest.start(t)})
	options.StateDir = filepath.Join(t.TempDir(), "état local")
	for range 2 {
		h := start(t, options)
		wantTarget(t, h.await(Cloudflared, Up).URL, "page")
		h.stop()
	}
	if n := latest.downloads.Load(); n != 1 {
		t.Errorf("downloaded %d times", n)
	}
}

func TestEachPlatformGetsItsBuild(t *testing.T) {
	for p, asset := range map[platform]string{
		{"linux", "arm64"}:   "cloudflared-linux-arm64",
		{"darwin", "arm64"}:  "cloudflared-darwin-arm64.tgz",
		{"windows", "386"}:   "cloudflared-windows-386.exe",
		{"windows", "arm64"}: "cloudflared-windows-amd64.exe",
	} {
		var reports []Progress
		url := (&release{platform: p, program: "program"}).start(t)
		program, err := ownCopy(t.Context(), t.TempDir(), url, p, func(p Progress) { reports = append(reports, p) })
		if content, _ := os.ReadFile(program); err != nil || string(content) != "program" || p.asset() != asset {
			t.Fatalf("%v got %q from %s: %v", p, content, p.asset(), err)
		}
		if last := reports[len(reports)-2]; last.Done == 0 || last.Done != last.Total {
			t.Errorf("%v reported %v", p, reports)
		}
	}
}

func TestReleaseWithoutChecksumsInItsNotes(t *testing.T) {
	for _, p := range []platform{{"linux", "amd64"}, {"darwin", "arm64"}} {
		url := (&release{platform: p, program: "program", unlisted: true, digested: true}).start(t)
		program, err := ownCopy(t.Context(), t.TempDir(), url, p, ignoreProgress)
		if content, _ := os.ReadFile(program); err != nil || string(content) != "program" {
			t.Errorf("%v got %q: %v", p, content, err)
		}
	}
}

func TestUnverifiedDownloadIsNotKept(t *testing.T) {
	linux := platform{"linux", "amd64"}
	for name, c := range map[string]struct {
		release *release
		want    string
	}{
		"altered":        {&release{platform: linux, damage: bytes.ToUpper}, "does not match"},
		"cut short":      {&release{platform: linux, damage: func(b []byte) []byte { return b[:3] }}, "does not match"},
		"wrong digest":   {&release{platform: linux, unlisted: true, digested: true, damage: bytes.ToUpper}, "does not match"},
		"no checksum":    {&release{platform: linux, unlisted: true}, "no checksum"},
		"other platform": {&release{platform: platform{"linux", "arm"}}, "no cloudflared for linux/amd64"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			c.release.program = "program"
			_, err := ownCopy(t.Context(), dir, c.release.start(t), linux, ignoreProgress)
			wantText(t, fmt.Sprint(err), c.want)
			if left := must(os.ReadDir(dir)); len(left) > 0 {
				t.Errorf("left %v", left)
			}
		})
	}
}

func TestOldCopyIsReplacedOnlyByAGoodOne(t *testing.T) {
	linux, dir := platform{"linux", "amd64"}, t.TempDir()
	program := writeFile(t, filepath.Join(dir, "cloudflared"), "old")
	if err := os.Chtimes(program, time.Time{}, time.Now().Add(-2*refreshAfter)); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		damage func([]byte) []byte
		want   string
	}{{bytes.ToUpper, "old"}, {nil, "new"}} {
		url := (&release{platform: linux, program: "new", damage: c.damage}).start(t)
		if got := must(os.ReadFile(must(ownCopy(t.Context(), dir, url, linux, ignoreProgress)))); string(got) != c.want {
			t.Errorf("the program is %q, want %q", got, c.want)
		}
	}
}
