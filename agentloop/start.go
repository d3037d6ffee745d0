package agentloop

import (
	"slices"
	"sync"

	"myai-relay/agentloop/event"
	"myai-relay/agentloop/prompt"
)

var toolSpecs = sync.OnceValue(func() []event.ToolSpec {
	specs := make([]event.ToolSpec, len(Tools))
	for i, tool := range Tools {
		specs[i] = tool.Spec()
	}
	return specs
})

// NewStart makes the first event of a conversation. A nil workspace is a plain
// chat, without tools. An empty model is the default one, which the first turn pins.
func NewStart(model string, workspace *event.Workspace) *event.Start {
	if workspace == nil {
		return &event.Start{Model: model, System: prompt.Chat}
	}
	start := &event.Start{Model: model, System: prompt.System(prompt.AgentRole, workspace), Tools: servedTools(workspace), Workspace: workspace}
	if len(workspace.Agents) > 0 {
		spec := toolSpecs()[slices.IndexFunc(Tools, func(tool Tool) bool { return tool.Name == task })]
		spec.Description += prompt.AgentList(workspace.Agents)
		start.Tools = append(start.Tools, spec)
	}
	return start
}

// servedTools returns the tools that a workspace serves, apart from task.
func servedTools(workspace *event.Workspace) []event.ToolSpec {
	return slices.DeleteFunc(slices.Clone(toolSpecs()), func(spec event.ToolSpec) bool {
		return spec.Name == task || !slices.Contains(workspace.Tools, spec.Name)
	})
}
