package prompt

import (
	"fmt"
	"strings"

	"myai-relay/agentloop/event"
)

// Bounds of the project's own text, which every request pays for.
const (
	maxInstructionTokens = 1500
	maxOutlineTokens     = 250
	// maxAgentTokens is for one agent's description, and maxAgentListTokens for all of them.
	maxAgentTokens, maxAgentListTokens = 80, 800
)

// Chat is the system prompt of a conversation without a workspace.
const Chat = "You are a helpful assistant. Be accurate and brief, and answer in the user's language. You cannot open files or run commands here."

// AgentList names every agent. The more there are, the less is said of each.
func AgentList(agents []event.Agent) string {
	var list strings.Builder
	for _, agent := range agents {
		list.WriteString("\n- " + agent.Name)
		description := strings.Join(strings.Fields(agent.Description), " ")
		if description = Head(description, min(maxAgentTokens, maxAgentListTokens/len(agents))); description != "" {
			list.WriteString(": " + description)
		}
	}
	return list.String()
}

// AgentRole opens the system prompt of a conversation in a workspace.
const AgentRole = `You are a coding agent. Do the task yourself with the tools, then check your work. Never invent results. End with a brief answer in the user's language.`

// AnsweringRole stands in for it in a step that has no tools.
const AnsweringRole = "You answer questions about a project from the code that you are shown. Be brief, and give the exact names and values. If the code does not tell, say so. Answer in the user's language."

// System is the system prompt of a role in a workspace.
func System(role string, workspace *event.Workspace) string {
	// The folder is not named: a model that knows its path writes absolute ones, and mistypes them.
	system := fmt.Sprintf("%s\nSystem: %s. Shell: %s. Write paths relative to the project. Read a file before you edit it, unless you were shown it.",
		role, workspace.OS, workspace.Shell)
	if len(workspace.Folders) > 1 {
		system += "\nOther folders: " + strings.Join(workspace.Folders[1:], ", ")
	}
	return system + Instructions(workspace)
}

// Instructions is the paragraph of a system prompt that holds the project's own, if it has any.
func Instructions(workspace *event.Workspace) string {
	instructions := strings.TrimSpace(PlainText(workspace.Instructions))
	if instructions == "" {
		return ""
	}
	return "\n\nProject instructions:\n" + Clip(instructions, maxInstructionTokens, "Read them in AGENTS.md or CLAUDE.md.")
}

// outlineText is a message of its own, ahead of the user's first. In the system prompt,
// each new file or other project would cost the next conversation the server's cache of the tools.
func outlineText(workspace *event.Workspace) string {
	if workspace == nil || len(workspace.Files) == 0 {
		return ""
	}
	text := "[Files here include: " + Head(strings.Join(workspace.Files, ", "), maxOutlineTokens) + "."
	if workspace.Branch != "" {
		text += " Git branch: " + workspace.Branch + "."
	}
	if workspace.TestCommand != "" {
		text += " Tests run with `" + workspace.TestCommand + "`."
	}
	return text + "]"
}
