package agentloop

import (
	"fmt"
	"slices"
	"strings"
	"sync"
)

// Bounds of the project's own text, which every request pays for.
const (
	maxInstructionTokens = 1500
	maxOutlineTokens     = 250
	// maxAgentTokens is for one agent's description, and maxAgentListTokens for all of them.
	maxAgentTokens, maxAgentListTokens = 80, 800
)

const chatPrompt = "You are a helpful assistant. Be accurate and brief, and answer in the user's language. You cannot open files or run commands here."

const agentPrompt = `You are a coding agent. Do the task yourself with the tools, then check your work. Never invent results. End with a brief answer in the user's language.`

var toolSpecs = sync.OnceValue(func() []ToolSpec {
	specs := make([]ToolSpec, len(Tools))
	for i, tool := range Tools {
		specs[i] = tool.Spec()
	}
	return specs
})

// NewStart makes the first event of a conversation. A nil workspace is a plain
// chat, without tools. An empty model is the default one, which the first turn pins.
func NewStart(model string, workspace *Workspace) *Start {
	if workspace == nil {
		return &Start{Model: model, System: chatPrompt}
	}
	start := &Start{Model: model, System: systemPrompt(agentPrompt, workspace), Tools: servedTools(workspace), Workspace: workspace}
	if len(workspace.Agents) > 0 {
		spec := toolSpecs()[slices.IndexFunc(Tools, func(tool Tool) bool { return tool.Name == task })]
		spec.Description += agentList(workspace.Agents)
		start.Tools = append(start.Tools, spec)
	}
	return start
}

// servedTools returns the tools that a workspace serves, apart from task.
func servedTools(workspace *Workspace) []ToolSpec {
	return slices.DeleteFunc(slices.Clone(toolSpecs()), func(spec ToolSpec) bool {
		return spec.Name == task || !slices.Contains(workspace.Tools, spec.Name)
	})
}

// agentList names every agent. The more there are, the less is said of each.
func agentList(agents []Agent) string {
	var list strings.Builder
	for _, agent := range agents {
		list.WriteString("\n- " + agent.Name)
		description := strings.Join(strings.Fields(agent.Description), " ")
		if description = head(description, min(maxAgentTokens, maxAgentListTokens/len(agents))); description != "" {
			list.WriteString(": " + description)
		}
	}
	return list.String()
}

func systemPrompt(role string, workspace *Workspace) string {
	prompt := fmt.Sprintf("%s\nSystem: %s. Shell: %s.", role, workspace.OS, workspace.Shell)
	if len(workspace.Folders) > 0 {
		prompt += " Paths are relative to " + workspace.Folders[0]
	}
	if len(workspace.Folders) > 1 {
		prompt += "\nOther folders: " + strings.Join(workspace.Folders[1:], ", ")
	}
	if instructions := strings.TrimSpace(plainText(workspace.Instructions)); instructions != "" {
		prompt += "\n\nProject instructions:\n" + clip(instructions, maxInstructionTokens, "Read them in AGENTS.md or CLAUDE.md.")
	}
	return prompt
}

// outlineText is a message of its own, ahead of the user's first. In the system prompt,
// each new file would cost the next conversation the server's cache of the tools.
func outlineText(workspace *Workspace) string {
	if workspace == nil || len(workspace.Files) == 0 {
		return ""
	}
	return "[Files here include: " + head(strings.Join(workspace.Files, ", "), maxOutlineTokens) + ". Read a file before you edit it.]"
}
