package event

import (
	"encoding/json"
	"slices"
)

// A ToolSpec is a tool as the model is told of it.
type ToolSpec struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
}

// A Tool is a spec, with what the host must know of the tool and the model need not.
type Tool struct {
	ToolSpec
	// ReadOnly calls of one step run together, and may be sent again after a fault.
	ReadOnly bool `json:"readOnly,omitempty"`
}

// ToolsChange replaces the tools from the next step on. Screens do not show it.
type ToolsChange struct {
	Tools []Tool `json:"tools"`
}

func (*ToolsChange) EventType() string { return "tools_change" }

// CurrentTools returns the tools of the next step, given the [Visible] events.
func CurrentTools(events []Event) []Tool {
	for _, event := range slices.Backward(events) {
		switch payload := event.Payload.(type) {
		case *ToolsChange:
			return payload.Tools
		case *Start:
			return payload.Tools
		}
	}
	return nil
}

// A Question can always be answered with typed text instead of an option.
type Question struct {
	Question string   `json:"question"`
	Options  []Option `json:"options,omitempty"`
	Multiple bool     `json:"multiple,omitempty"`
}

type Option struct {
	Label       string `json:"label"`
	Description string `json:"description,omitempty"`
	// Preview is shown preformatted.
	Preview string `json:"preview,omitempty"`
}
