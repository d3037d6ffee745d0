package tunnels

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"time"
)

const (
	maxReleaseBytes = 4 << 20
	maxProgramBytes = 256 << 20
	// refreshAfter keeps the downloaded copy well within the year for which Cloudflare supports a release.
	refreshAfter = 90 * 24 * time.Hour
	// releaseTimeout bounds the request that describes the release.
	releaseTimeout = 20 * time.Second
	// badDownloadWait spares the network a large download that would fail again.
	badDownloadWait = time.Hour
	progressEvery   = 200 * time.Millisecond
)

type platform struct{ os, arch string }

var thisPlatform = platform{runtime.GOOS, runtime.GOARCH}

// asset names the file of a release that runs on the platform.
func (p platform) asset() string {
	switch {
	case p.os == "darwin":
		return "cloudflared-darwin-" + p.arch + ".tgz"
	case p == platform{"windows", "arm64"}:
		return "cloudflared-windows-amd64.exe" // Windows emulates it.
	case p.os == "windows":
		return "cloudflared-windows-" + p.arch + ".exe"
	default:
		return "cloudflared-" + p.os + "-" + p.arch
	}
}

// ownCopy returns the cloudflared in dir, and first downloads it if it is missing or old.
func ownCopy(ctx context.Context, dir, releaseURL string, p platform, report func(Progress)) (string, error) {
	program := filepath.Join(dir, "cloudflared")
	if p.os == "windows" {
		program += ".exe"
	}
	info, err := os.Stat(program)
	present := err == nil
	if present && time.Since(info.ModTime()) < refreshAfter {
		return program, nil
	}
	build, err := findBuild(ctx, releaseURL, p)
	if err == nil {
		err = build.install(ctx, program, report)
	}
	if err == nil || present {
		return program, nil // An old copy is better than none.
	}
	if _, worded := errors.AsType[*failure](err); worded {
		return "", err
	}
	return "", fail("cloudflared is not installed and cannot be downloaded (%s)",
		"cloudflared n’est pas installé et ne peut pas être téléchargé (%s)", rootCause(err))
}

// A build is one asset of a release.
type build struct {
	Name string `json:"name"`
	URL  string `json:"browser_download_url"`
	Size int64  `json:"size"`
	// Digest is GitHub's own checksum of the asset. It serves for a release whose notes list none, as some have.
	Digest string `json:"digest"`
	// checksum is the SHA-256 of the program, from the notes. For macOS that is not the asset, but the file inside it.
	checksum string
}

func findBuild(ctx context.Context, releaseURL string, p platform) (build, error) {
	ctx, cancel := context.WithTimeout(ctx, releaseTimeout)
	defer cancel()
	body, err := get(ctx, releaseURL)
	if err != nil {
		return build{}, err
	}
	defer body.Close()
	var release struct {
		Notes  string  `json:"body"`
		Assets []build `json:"assets"`
	}
	if err := json.NewDecoder(io.LimitReader(body, maxReleaseBytes)).Decode(&release); err != nil {
		return build{}, errors.New("the description of the release is unreadable")
	}
	for _, b := range release.Assets {
		if b.Name != p.asset() {
			continue
		}
		listed := regexp.MustCompile(`(?m)^\s*` + regexp.QuoteMeta(b.Name) + `:\s*([0-9a-f]{64})\b`).FindStringSubmatch(release.Notes)
		if listed != nil {
			b.checksum = listed[1]
		} else if b.Digest == "" {
			return build{}, errors.New("the release lists no checksum for " + b.Name)
		}
		return b, nil
	}
	return build{}, stop("Cloudflare publishes no cloudflared for %s/%s; put one on PATH",
		"Cloudflare ne publie pas de cloudflared pour %s/%s ; placez-en un dans le PATH", p.os, p.arch)
}

// install downloads the program. It is neither executable nor at its path until it is verified.
func (b build) install(ctx context.Context, program string, report func(Progress)) error {
	body, err := get(ctx, b.URL)
	if err != nil {
		return err
	}
	defer body.Close()
	defer report(Progress{})
	assetHash, programHash := sha256.New(), sha256.New()
	asset := io.TeeReader(&meter{source: io.LimitReader(body, maxProgramBytes), total: b.Size, report: report}, assetHash)
	content := asset
	if strings.HasSuffix(b.Name, ".tgz") {
		if content, err = unpack(asset); err != nil {
			return err
		}
	}
	return writeWhole(program, 0o700, func(file *os.File) error {
		if _, err := io.Copy(io.MultiWriter(file, programHash), io.LimitReader(content, maxProgramBytes)); err != nil {
			return err
		}
		if _, err := io.Copy(io.Discard, asset); err != nil { // An archive goes on after the program.
			return err
		}
		if !b.matches(assetHash.Sum(nil), programHash.Sum(nil)) {
			return &failure{
				text: say("The downloaded cloudflared does not match its published checksum and was deleted, so install it yourself",
					"Le cloudflared téléchargé ne correspond pas à sa somme de contrôle publiée et a été supprimé : installez-le vous-même"),
				wait: badDownloadWait,
			}
		}
		return nil
	})
}

func (b build) matches(assetSum, programSum []byte) bool {
	if b.checksum != "" {
		return b.checksum == hex.EncodeToString(programSum)
	}
	return b.Digest == "sha256:"+hex.EncodeToString(assetSum)
}

// unpack returns the program inside a .tgz archive.
func unpack(compressed io.Reader) (io.Reader, error) {
	plain, err := gzip.NewReader(compressed)
	if err != nil {
		return nil, err
	}
	archive := tar.NewReader(io.LimitReader(plain, maxProgramBytes))
	for {
		entry, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil, errors.New("the archive holds no cloudflared")
		}
		if err != nil || path.Base(entry.Name) == "cloudflared" {
			return archive, err
		}
	}
}

func get(ctx context.Context, url string) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		_ = response.Body.Close()
		return nil, fmt.Errorf("%s answered %d", request.URL.Host, response.StatusCode)
	}
	return response.Body, nil
}

// A meter reports how much has been read through it.
type meter struct {
	source      io.Reader
	report      func(Progress)
	done, total int64
	reportedAt  time.Time
}

func (m *meter) Read(buffer []byte) (int, error) {
	n, err := m.source.Read(buffer)
	m.done += int64(n)
	if n > 0 && (m.done == m.total || time.Since(m.reportedAt) >= progressEvery) {
		m.reportedAt = time.Now()
		m.report(Progress{Done: m.done, Total: max(m.total, m.done)})
	}
	return n, err
}
