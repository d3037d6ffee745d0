// Package sampletools stands in for a workspace client's offer in tests of the host.
// The host knows none of these tools, so the sample need not follow the real ones.
package sampletools

import (
	_ "embed"
	"encoding/json"

	"myai-relay/agentloop/event"
)

//go:embed testdata/tools.json
var sample []byte

// Offer returns the workspace with the sample's tools, and with the host's search_codebase and ask_user.
func Offer(workspace event.Workspace) event.Workspace {
	workspace.Tools, workspace.ToolSpecs = nil, nil
	if err := json.Unmarshal(sample, &workspace.ToolSpecs); err != nil {
		panic(err)
	}
	for _, tool := range workspace.ToolSpecs {
		if tool.Name == "task" { // A client names it last.
			workspace.Tools = append(workspace.Tools, "search_codebase", "ask_user", event.TodoTool)
		}
		workspace.Tools = append(workspace.Tools, tool.Name)
	}
	return workspace
}
