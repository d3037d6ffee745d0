package prompt

import "myai-relay/agentloop/event"

// Tools returns what the model is told that it may call.
func (t *Transcript) Tools() []event.ToolSpec { return t.specs }

// Offered returns the same tools with their traits.
func (t *Transcript) Offered() []event.Tool { return t.tools }

func (t *Transcript) setTools(tools []event.Tool) {
	t.tools, t.specs, t.fixed = tools, nil, EstimateTokens(t.start.System)
	for _, tool := range tools {
		t.specs = append(t.specs, tool.ToolSpec)
		t.fixed += messageTokens + EstimateTokens(tool.Name+tool.Description+string(tool.Parameters))
	}
}
