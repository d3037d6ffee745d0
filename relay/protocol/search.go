package protocol

import "myai-relay/agentloop/problem"

// SearchConversations finds the conversations in which one message has a word that begins with each word of
// the query, whatever the case and the accents. It does not look at titles, which the list already has.
const SearchConversations Method[SearchParams, SearchResult] = "conversations.search"

const (
	MaxSearchChars = 200
	MaxSearchHits  = 50
)

var ErrSearchTooLong = problem.Define1("search_too_long",
	"A search can have at most {limit} characters.",
	"Une recherche peut compter au plus {limit} caractères.")

type SearchParams struct {
	Query string `json:"query"`
}

type SearchResult struct {
	// Hits has one entry for each conversation, recent ones first.
	Hits []SearchHit `json:"hits"`
	// More says that older conversations match too.
	More bool `json:"more,omitempty"`
}

// A SearchHit is the last message of a conversation that matches.
type SearchHit struct {
	Conversation string `json:"conversation"`
	Seq          int64  `json:"seq"`
	// Excerpt is one line from around the first word that matches.
	Excerpt string `json:"excerpt"`
}
