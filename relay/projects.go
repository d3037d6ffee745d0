package relay

import (
	"context"

	"myai-relay/agentloop"
)

var projectHandlers []handler

// projects holds what clients attached as @codebase.
type projects struct{}

func newProjects(*Server) *projects { return &projects{} }

func (*projects) close() {}

// forgetConversation lets go of a deleted conversation's folder.
func (*projects) forgetConversation(*conversation) {}

func (*turn) Search(context.Context, string, int) ([]agentloop.Chunk, error) { return nil, nil }
