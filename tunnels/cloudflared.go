package tunnels

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	// rateLimitWait is the pause after Cloudflare refuses to create more tunnels.
	rateLimitWait = 10 * time.Minute
	// maxFailedDials ends an attempt that has never connected. cloudflared itself would try for ever.
	maxFailedDials = 3
)

// cloudflared runs Cloudflare's connector: a quick tunnel, or a named one if url is set.
type cloudflared struct {
	dir, target      string
	path, releaseURL string
	tokenFile, url   string
	// overUDP chooses the transport of the next attempt. TCP comes first, because many networks drop UDP, and
	// cloudflared's own fallback takes longer than the host waits for an address.
	overUDP bool
}

func (c *cloudflared) serve(parent context.Context, news reporter) error {
	program, err := c.locate(parent, news)
	if err != nil {
		return err
	}
	cmd, err := c.command(program)
	if err != nil {
		return err
	}
	output, input, err := os.Pipe()
	if err != nil {
		return err
	}
	defer output.Close()
	cmd.Stdout, cmd.Stderr = input, input
	kill, err := startTethered(cmd)
	_ = input.Close()
	if err != nil {
		return fail("Cannot run %s (%s)", "Impossible de lancer %s (%s)", program, rootCause(err))
	}

	ctx, cancel := context.WithCancel(parent)
	log := cloudflaredLog{url: c.url, announce: news.announce, giveUp: cancel}
	var watchers sync.WaitGroup
	watchers.Go(func() { eachLine(output, log.read) })
	watchers.Go(func() {
		<-ctx.Done()
		kill()
	})
	_ = cmd.Wait() // The log says more than the exit status.
	cancel()
	watchers.Wait()
	if log.url != "" && !log.registered {
		c.overUDP = !c.overUDP
	}
	return log.failure(cmd.ProcessState)
}

func (c *cloudflared) command(program string) (*exec.Cmd, error) {
	// The user's own cloudflared configuration could lead the tunnel to another server.
	config := filepath.Join(c.dir, "cloudflared.yml")
	if _, err := readOrCreate(config, func() ([]byte, error) { return []byte("{}\n"), nil }); err != nil {
		return nil, fail("Cannot write cloudflared's configuration (%v)",
			"Impossible d’écrire la configuration de cloudflared (%v)", err)
	}
	protocol := "http2"
	if c.overUDP {
		protocol = "quic"
	}
	args := []string{"tunnel", "--config", config, "--no-autoupdate", "--protocol", protocol, "--metrics", "127.0.0.1:0"}
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "TUNNEL_") })
	if c.tokenFile != "" {
		token, err := os.ReadFile(c.tokenFile)
		if err != nil {
			return nil, stop("Cannot read the token %s (%s); correct token_file under [tunnel.cloudflared] in config.toml",
				"Impossible de lire le jeton %s (%s) ; corrigez token_file sous [tunnel.cloudflared] dans config.toml",
				c.tokenFile, rootCause(err))
		}
		args = append(args, "run")
		env = append(env, "TUNNEL_TOKEN="+strings.TrimSpace(string(withoutBOM(token))))
	}
	cmd := exec.Command(program, append(args, "--url", "http://"+c.target)...)
	cmd.Env = env
	return cmd, nil
}

// locate returns the program to run, and downloads it if need be.
func (c *cloudflared) locate(ctx context.Context, news reporter) (string, error) {
	if c.path != "" {
		program, err := exec.LookPath(c.path)
		if err != nil {
			return "", stop("Cannot run %s (%s); correct path under [tunnel.cloudflared] in config.toml",
				"Impossible de lancer %s (%s) ; corrigez path sous [tunnel.cloudflared] dans config.toml", c.path, rootCause(err))
		}
		return program, nil
	}
	if program, err := exec.LookPath("cloudflared"); err == nil {
		return program, nil
	}
	return ownCopy(ctx, c.dir, c.releaseURL, thisPlatform, news.downloading)
}

var (
	boxedURLPattern   = regexp.MustCompile(`\|\s+(https?://\S+)\s+\|`)
	logPrefixPattern  = regexp.MustCompile(`^\S+Z (?:(DBG|INF|WRN)|ERR|FTL) `)
	failedDialPattern = regexp.MustCompile(`Unable to establish connection with Cloudflare edge|Failed to dial a quic connection`)
	rateLimitPattern  = regexp.MustCompile(`error code: 1015|429 Too Many Requests|provisioning failed with status 429`)
)

// cloudflaredLog follows what cloudflared prints.
type cloudflaredLog struct {
	announce    func(url string)
	giveUp      func()
	failedDials int
	url         string
	created     bool
	registered  bool
	rateLimited bool
	lastError   string
}

func (l *cloudflaredLog) read(line string) {
	switch {
	case strings.Contains(line, "Your quick Tunnel has been created!"):
		l.created = true
	case l.created && l.url == "":
		if match := boxedURLPattern.FindStringSubmatch(line); match != nil {
			if url, ok := cleanURL(match[1]); ok {
				l.url = url
			}
		}
	case strings.Contains(line, "Registered tunnel connection") && l.url != "":
		l.registered, l.lastError = true, ""
		l.announce(l.url)
	case failedDialPattern.MatchString(line) && !l.registered:
		if l.failedDials++; l.failedDials == maxFailedDials {
			l.giveUp()
		}
	case strings.HasPrefix(line, "See 'cloudflared"): // The complaint came before this line.
	default:
		l.rateLimited = l.rateLimited || rateLimitPattern.MatchString(line)
		prefix := logPrefixPattern.FindStringSubmatch(line)
		if isError := prefix == nil || prefix[1] == ""; isError && strings.TrimSpace(line) != "" {
			l.lastError = logPrefixPattern.ReplaceAllString(line, "")
		}
	}
}

func (l *cloudflaredLog) failure(exit *os.ProcessState) error {
	switch {
	case l.rateLimited:
		return &failure{
			text: say("Cloudflare is refusing new tunnels from this address for a while",
				"Cloudflare refuse pour un temps les nouveaux tunnels depuis cette adresse"),
			wait: rateLimitWait,
		}
	case strings.Contains(l.lastError, "dial tcp"), l.failedDials >= maxFailedDials:
		// The rest of the line changes with each attempt, and says only this.
		return fail("Cannot reach Cloudflare", "Cloudflare est injoignable")
	case l.lastError != "":
		return fail("cloudflared ended, saying %q", "cloudflared s’est arrêté en disant %q", quote(l.lastError))
	default:
		return fail("cloudflared ended (%v)", "cloudflared s’est arrêté (%v)", exit)
	}
}
