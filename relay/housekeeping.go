package relay

import "time"

const housekeepingInterval = time.Minute

// runHousekeeping does the writes and deletions that nobody waits for.
func (s *Server) runHousekeeping() {
	ticker := time.NewTicker(housekeepingInterval)
	defer ticker.Stop()
	for {
		select {
		case <-s.ctx.Done():
			return
		case <-ticker.C:
			s.saveLastSeen()
			s.uploads.sweep()
			_ = s.search.CatchUp(s.ctx) // A search catches up too, and reports what goes wrong.
		}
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
