package tunnels

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

// A provider opens one kind of tunnel.
type provider interface {
	// serve carries traffic until ctx ends or the tunnel breaks, and says why it
	// ended. It has released everything, and sends no more news, when it returns.
	serve(ctx context.Context, news reporter) error
}

// A reporter takes a provider's news. Its functions may be called from any goroutine.
type reporter struct {
	// announce gives the public address, and again whenever it changes.
	announce func(url string)
	// downloading reports progress. The zero value ends the download.
	downloading func(Progress)
}

// A wording is one text in both of the product's languages.
type wording struct{ english, french string }

// say fills two formats that take the same arguments.
func say(english, french string, args ...any) wording {
	return wording{fmt.Sprintf(english, args...), fmt.Sprintf(french, args...)}
}

func (w wording) then(english, french string) wording {
	return wording{w.english + english, w.french + french}
}

func (w wording) status(state State) Status {
	return Status{State: state, Detail: w.english, DetailInFrench: w.french}
}

// A failure is an error that is worded for the user, as a clause without a full stop.
type failure struct {
	text wording
	// final stops the tunnel. The text then ends with what the user can do.
	final bool
	// wait is the least time before the next attempt.
	wait time.Duration
}

func (f *failure) Error() string { return f.text.english }

func fail(english, french string, args ...any) error {
	return &failure{text: say(english, french, args...)}
}

func stop(english, french string, args ...any) error {
	return &failure{text: say(english, french, args...), final: true}
}

// pace holds the times that suit one provider.
type pace struct {
	// announceWithin bounds the wait for an address.
	announceWithin time.Duration
	// dnsDelay is the time that a new trycloudflare.com name needs to exist. An
	// earlier lookup would have the resolver deny the name for half an hour.
	dnsDelay time.Duration
	// probeEvery applies while probes succeed, and reprobeAfter once one has failed.
	probeEvery, reprobeAfter, probeTimeout time.Duration
	// patience is how long probes may fail before the tunnel is restarted.
	patience time.Duration
	// The pause before a restart doubles from minBackoff to maxBackoff.
	minBackoff, maxBackoff time.Duration
}

const (
	// failuresUntilDown keeps one lost probe from withdrawing a good address.
	failuresUntilDown = 2
	// healthyProbes is how many probes must succeed for the backoff to start afresh.
	healthyProbes = 3
)

func sshPace(probeEvery time.Duration) pace {
	return pace{
		announceWithin: 30 * time.Second,
		probeEvery:     probeEvery, reprobeAfter: probeEvery / 10, probeTimeout: 10 * time.Second,
		patience:   probeEvery,
		minBackoff: time.Second, maxBackoff: 2 * time.Minute,
	}
}

// cloudflaredPace is slower: cloudflared mends its own connections and keeps its
// name while it does, and Cloudflare limits how often a tunnel may be created.
func cloudflaredPace(probeEvery time.Duration) pace {
	p := sshPace(probeEvery)
	p.announceWithin, p.dnsDelay = 2*time.Minute, 20*time.Second
	p.patience = 4 * probeEvery
	p.minBackoff, p.maxBackoff = 5*time.Second, 5*time.Minute
	return p
}

// A tunnel keeps one provider running.
type tunnel struct {
	name       string
	servesPage bool
	provider   provider
	pace       pace
	probe      func(ctx context.Context, url string) error
	publish    func(Status)
}

func (t *tunnel) run(ctx context.Context) {
	backoff := t.pace.minBackoff
	for {
		a := attempt{tunnel: t}
		err := a.run(ctx)
		if ctx.Err() != nil {
			return
		}
		var cause *failure
		if !errors.As(err, &cause) {
			cause = &failure{text: say("The tunnel failed (%s)", "Le tunnel a échoué (%s)", quote(err.Error()))}
		}
		if cause.final {
			t.publish(cause.text.then(", then restart the host.", ", puis redémarrez l’hôte.").status(Stopped))
			return
		}
		t.publish(cause.text.then("; the host keeps trying.", " ; l’hôte continue d’essayer.").status(Down))
		if a.successes >= healthyProbes {
			backoff = t.pace.minBackoff
		}
		pause := max(backoff, cause.wait)
		select {
		case <-time.After(pause + rand.N(pause/2)):
		case <-ctx.Done():
			return
		}
		backoff = min(2*backoff, t.pace.maxBackoff)
	}
}

// An attempt is one run of a provider, from its start until it fails.
type attempt struct {
	*tunnel
	url         string
	downloading bool
	up          bool
	successes   int
	// failures counts the probes that have failed in a row since failingSince.
	failures     int
	failingSince time.Time
}

func (a *attempt) run(parent context.Context) error {
	ctx, cancel := context.WithCancelCause(parent)
	urls, downloads := make(chan string), make(chan Progress)
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		cancel(a.provider.serve(ctx, reporter{announce: sender(ctx, urls), downloading: sender(ctx, downloads)}))
	}()
	defer func() { <-ended }()

	timer := time.NewTimer(a.pace.announceWithin)
	defer timer.Stop()
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case progress := <-downloads:
			a.showDownload(progress)
			timer.Reset(a.pace.announceWithin)
		case url := <-urls:
			if url != a.url {
				timer.Reset(a.adopt(url))
			}
		case <-timer.C:
			next, err := a.check(ctx)
			if err != nil {
				cancel(err)
				return context.Cause(ctx)
			}
			timer.Reset(next)
		}
	}
}

func sender[T any](ctx context.Context, channel chan<- T) func(T) {
	return func(value T) {
		select {
		case channel <- value:
		case <-ctx.Done():
		}
	}
}

func (a *attempt) showDownload(progress Progress) {
	status := Status{State: Starting, Download: progress}
	if a.downloading = progress != (Progress{}); a.downloading {
		status.Detail, status.DetailInFrench = "Downloading cloudflared.", "Téléchargement de cloudflared."
	}
	a.publish(status)
}

// adopt takes a new address, and returns the time until its first probe.
func (a *attempt) adopt(url string) time.Duration {
	a.url, a.failures = url, 0
	if strings.HasSuffix(url, ".trycloudflare.com") {
		a.publish(say("Waiting for the new name to reach DNS.", "En attente du nouveau nom dans le DNS.").status(Starting))
		return a.pace.dnsDelay
	}
	return 0
}

// check probes the address. It returns the time until the next probe, or why to restart.
func (a *attempt) check(ctx context.Context) (time.Duration, error) {
	if a.downloading {
		return 0, fail("The download of cloudflared stalled",
			"Le téléchargement de cloudflared n’avance plus")
	}
	if a.url == "" {
		return 0, fail("%s gave no address within %s", "%s n’a donné aucune adresse en %s", a.name, a.pace.announceWithin)
	}
	began := time.Now()
	err := a.probeWithin(ctx, a.url)
	if ctx.Err() != nil {
		return 0, context.Cause(ctx)
	}
	if err == nil {
		a.up, a.failures = true, 0
		a.successes++
		a.publish(Status{State: Up, URL: a.url, Latency: time.Since(began), RevealsIP: revealsIP(a.url)})
		return a.pace.probeEvery, nil
	}

	if a.failures++; a.failures == 1 {
		a.failingSince = began
	}
	cause := say("The tunnel's address does not reach this host (%s)",
		"L’adresse du tunnel ne mène pas à cet hôte (%s)", quote(err.Error()))
	if a.failures > failuresUntilDown && time.Since(a.failingSince) >= a.pace.patience {
		return 0, &failure{text: cause}
	}
	if a.failures >= failuresUntilDown && a.up {
		a.up = false
		a.publish(cause.then("; the host restarts it if this lasts.", " ; l’hôte le relance si cela dure.").status(Down))
	}
	return a.pace.reprobeAfter, nil
}

// probeWithin does not wait for a probe that overstays: one that is stuck on a
// silent connection must not hold up the host's exit.
func (t *tunnel) probeWithin(ctx context.Context, url string) error {
	ctx, cancel := context.WithTimeout(ctx, t.pace.probeTimeout)
	defer cancel()
	result := make(chan error, 1)
	go func() { result <- t.probe(ctx, url) }()
	select {
	case err := <-result:
		return err
	case <-ctx.Done():
		return fmt.Errorf("no answer within %s", t.pace.probeTimeout)
	}
}
