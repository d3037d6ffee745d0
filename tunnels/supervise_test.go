package tunnels

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

// A script is a provider and a probe that run on a fake clock, and a record of what they saw.
type script struct {
	// run is each attempt, and works tells each probe's result from the time since the start.
	run   func(ctx context.Context, news reporter) error
	works func(elapsed time.Duration) bool

	began            time.Time
	attempts, probes []time.Duration
	states           []State
}

func (s *script) serve(ctx context.Context, news reporter) error {
	s.attempts = append(s.attempts, time.Since(s.began))
	return s.run(ctx, news)
}

func (s *script) probe(context.Context, string) error {
	s.probes = append(s.probes, time.Since(s.began))
	if !s.works(time.Since(s.began)) {
		return errors.New("no tunnel here")
	}
	return nil
}

func (s *script) play(t *testing.T, p func(time.Duration) pace, length time.Duration) *script {
	synctest.Test(t, func(t *testing.T) {
		s.began = time.Now()
		ctx, cancel := context.WithTimeout(t.Context(), length)
		defer cancel()
		publish := func(status Status) { s.states = slices.Compact(append(s.states, status.State)) }
		(&tunnel{provider: s, pace: p(defaultProbeSeconds * time.Second), probe: s.probe, publish: publish}).run(ctx)
	})
	return s
}

func announcing(url string) func(context.Context, reporter) error {
	return func(ctx context.Context, news reporter) error {
		if url != "" {
			news.announce(url)
		}
		<-ctx.Done()
		return ctx.Err()
	}
}

func failing(err error) func(context.Context, reporter) error {
	return func(context.Context, reporter) error { return err }
}

func TestBackoffDoublesWithJitterUpToItsLimit(t *testing.T) {
	s := (&script{run: failing(fail("No", "Non"))}).play(t, sshPace, time.Hour)
	least, jittered := time.Second, false
	for i := 1; i < len(s.attempts); i++ {
		pause := s.attempts[i] - s.attempts[i-1]
		if pause < least || pause > least*3/2 {
			t.Fatalf("pause %d is %s, want about %s", i, pause, least)
		}
		jittered = jittered || pause != least
		least = min(2*least, 2*time.Minute)
	}
	if !jittered || len(s.attempts) < 20 {
		t.Errorf("attempts came at %v", s.attempts)
	}
}

func TestRateLimitIsRespected(t *testing.T) {
	log := cloudflaredLog{}
	log.read("429 Too Many Requests")
	if s := (&script{run: failing(log.failure(nil))}).play(t, cloudflaredPace, time.Hour-time.Second); len(s.attempts) > 6 {
		t.Errorf("attempts came at %v", s.attempts)
	}
}

func TestFinalFailureIsNotRetried(t *testing.T) {
	s := (&script{run: failing(stop("No", "Non"))}).play(t, sshPace, time.Hour)
	if len(s.attempts) != 1 || !slices.Equal(s.states, []State{Stopped}) {
		t.Errorf("%d attempts gave %v", len(s.attempts), s.states)
	}
}

func TestProviderThatGivesNoAddressIsRestarted(t *testing.T) {
	s := (&script{run: announcing("")}).play(t, sshPace, time.Minute)
	if len(s.attempts) != 2 || !slices.Equal(s.states, []State{Down}) {
		t.Errorf("%d attempts gave %v", len(s.attempts), s.states)
	}
}

func TestNewCloudflareNameIsNotLookedUpEarly(t *testing.T) {
	s := &script{run: announcing("https://a-b.trycloudflare.com"), works: func(time.Duration) bool { return true }}
	if s.play(t, cloudflaredPace, time.Minute); s.probes[0] < 20*time.Second || !slices.Equal(s.states, []State{Starting, Up}) {
		t.Errorf("probes at %v gave %v", s.probes, s.states)
	}
}

func TestAProbeThatHangsHasFailed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hanging := func(context.Context, string) error {
			<-t.Context().Done()
			return nil
		}
		began, p := time.Now(), sshPace(time.Minute)
		err := (&tunnel{pace: p, probe: hanging}).probeWithin(t.Context(), "https://relay.test")
		if waited := time.Since(began); err == nil || waited != p.probeTimeout {
			t.Errorf("got %v after %s", err, waited)
		}
	})
}

func TestOutages(t *testing.T) {
	for name, c := range map[string]struct {
		outage   time.Duration
		states   []State
		attempts int
	}{
		"one lost probe changes nothing": {time.Second, []State{Up}, 1},
		"a short one keeps the name":     {time.Minute, []State{Up, Down, Up}, 1},
		"a long one restarts the tunnel": {3 * time.Minute, []State{Up, Down, Up}, 2},
	} {
		works := func(elapsed time.Duration) bool { return elapsed < time.Minute || elapsed >= time.Minute+c.outage }
		s := (&script{run: announcing("https://relay.test"), works: works}).play(t, cloudflaredPace, time.Hour)
		if !slices.Equal(s.states, c.states) || len(s.attempts) != c.attempts {
			t.Errorf("%s: %d attempts gave %v", name, len(s.attempts), s.states)
		}
	}
}
