// Package awake holds off system sleep. A hold ends with the process, however that ends.
package awake

import (
	"context"
	"log/slog"
	"sync"
)

// A Keeper keeps the system awake while anything holds it. It is safe for concurrent use.
type Keeper struct {
	log      *slog.Logger
	warnOnce sync.Once

	mu    sync.Mutex
	holds int
	allow context.CancelFunc
}

// New returns a Keeper that tells log, once, if the system refuses.
func New(log *slog.Logger) *Keeper { return &Keeper{log: log} }

// Hold keeps the system awake until release is called. Neither blocks.
func (k *Keeper) Hold() (release func()) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.holds++; k.holds == 1 {
		var ctx context.Context
		ctx, k.allow = context.WithCancel(context.Background())
		go k.prevent(ctx)
	}
	return sync.OnceFunc(k.release)
}

func (k *Keeper) release() {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.holds--; k.holds == 0 {
		k.allow()
	}
}

func (k *Keeper) prevent(ctx context.Context) {
	if err := preventSleep(ctx); err != nil {
		k.warnOnce.Do(func() {
			k.log.Warn("The host cannot hold off sleep during a turn; if this machine sleeps when idle, turn that off.", "cause", err)
		})
	}
}
