// Package awake holds off system sleep. A hold ends with the process, however that ends.
package awake

import (
	"context"
	"log/slog"
	"sync"
)

// A Keeper keeps the system awake on request. It is safe for concurrent use.
type Keeper struct {
	log      *slog.Logger
	warnOnce sync.Once

	mu sync.Mutex
	// allow ends the hold, and is nil when there is none.
	allow context.CancelFunc
}

// New returns a Keeper that tells log, once, if the system refuses.
func New(log *slog.Logger) *Keeper { return &Keeper{log: log} }

// Set starts or ends the hold on sleep. It does not block.
func (k *Keeper) Set(awake bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	switch held := k.allow != nil; {
	case awake && !held:
		var ctx context.Context
		ctx, k.allow = context.WithCancel(context.Background())
		go k.prevent(ctx)
	case held && !awake:
		k.allow()
		k.allow = nil
	}
}

func (k *Keeper) prevent(ctx context.Context) {
	if err := preventSleep(ctx); err != nil {
		k.warnOnce.Do(func() {
			k.log.Warn("The host cannot hold off sleep during a turn; if this machine sleeps when idle, turn that off.", "cause", err)
		})
	}
}
