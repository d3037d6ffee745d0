package agentloop

import (
	"myai-relay/agentloop/event"
	"myai-relay/agentloop/prompt"
)

// NewStart makes the first event of a conversation. A nil workspace is a plain
// chat, without tools. An empty model is the default one, which the first turn pins.
func NewStart(model string, workspace *event.Workspace) *event.Start {
	if workspace == nil {
		return &event.Start{Model: model, System: prompt.Chat}
	}
	logged := *workspace
	logged.ToolSpecs = nil
	return &event.Start{Model: model, System: prompt.System(prompt.AgentRole, workspace), Tools: offeredTools(workspace), Workspace: &logged}
}
