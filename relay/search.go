package relay

import (
	"unicode/utf8"

	"myai-relay/relay/protocol"
)

// maxExcerptBytes is more than the store's excerpts take.
const maxExcerptBytes = 1024

func (r historyRequests) searchConversations(from *connection, params protocol.SearchParams) (protocol.SearchResult, error) {
	if utf8.RuneCountInString(params.Query) > protocol.MaxSearchChars {
		return protocol.SearchResult{}, protocol.ErrSearchTooLong.With(protocol.MaxSearchChars)
	}
	visible, err := r.visibleTo(from)
	if err != nil {
		return protocol.SearchResult{}, err
	}
	result, err := r.search.Find(r.ctx, params.Query, visible)
	for i, hit := range result.Hits {
		result.Hits[i].Excerpt = oneLine(hit.Excerpt, maxExcerptBytes)
	}
	return result, err
}

// visibleTo returns a test of which conversations a device may see, which needs no lock.
func (s *Server) visibleTo(from *connection) (func(conversation string) bool, error) {
	if from.isTrusted() {
		return func(string) bool { return true }, nil
	}
	all, err := s.store.Conversations()
	visible := map[string]bool{}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range all {
		visible[c.ID] = from.maySeeLocked(c)
	}
	return func(conversation string) bool { return visible[conversation] }, err
}
