package relay

import (
	"errors"
	"time"

	"myai-relay/codebase"
)

const (
	housekeepingInterval = time.Minute
	pruningInterval      = time.Hour
	// unusedIndexLifetime is how long no client may open a workspace before it counts as gone.
	unusedIndexLifetime = 60 * 24 * time.Hour
)

// runHousekeeping does the writes and deletions that nobody waits for.
func (s *Server) runHousekeeping() {
	ticker, pruning := time.NewTicker(housekeepingInterval), time.NewTicker(pruningInterval)
	defer ticker.Stop()
	defer pruning.Stop()
	s.pruneIndexes()
	for {
		select {
		case <-s.ctx.Done():
			return
		case <-pruning.C:
			s.pruneIndexes()
		case <-ticker.C:
			s.store.KeepReserve()
			s.saveLastSeen()
			s.uploads.sweep()
			_ = s.search.CatchUp(s.ctx) // A search catches up too, and reports what goes wrong.
		}
	}
}

// pruneIndexes frees the room of the workspaces that are gone. Only time can tell: a folder that
// its client cannot find may be on a disk that is unplugged, and a client that was wiped says nothing.
func (s *Server) pruneIndexes() {
	s.mu.Lock()
	var open []*codebase.Project
	for key, i := range s.instances {
		if i.connection != nil {
			open = append(open, s.indexes.ofWorkspace(key.device, i.offer.Workspace.ID))
		}
	}
	s.mu.Unlock()
	for _, project := range open {
		project.MarkUsed()
	}
	keys, err := s.indexes.store.Keys()
	for _, key := range keys {
		err = errors.Join(err, s.indexes.store.Project(key).PruneIfUnused(unusedIndexLifetime))
	}
	if err != nil {
		s.log.Warn("Could not prune the @codebase of workspaces that are gone", "error", err)
	}
}

// saveLastSeen writes in batches, so that a storm of reconnects is not a storm of disk syncs.
func (s *Server) saveLastSeen() {
	s.mu.Lock()
	seen := s.lastSeen
	s.lastSeen = map[string]int64{}
	s.mu.Unlock()
	if err := s.store.MarkSeen(seen); err != nil {
		s.log.Warn("Could not record when devices were last seen", "error", err)
	}
}
