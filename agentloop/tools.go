package agentloop

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"slices"

	"github.com/invopop/jsonschema"

	"myai-relay/agentloop/event"
	"myai-relay/agentloop/prompt"
)

// The bounds of what a workspace offers.
const (
	maxOfferedTools     = 128
	maxDescriptionBytes = 4 << 10
	maxSchemaBytes      = 16 << 10
	maxOfferedBytes     = 256 << 10
)

// validToolName is what model servers accept.
var validToolName = regexp.MustCompile(`^[\w-]{1,64}$`)

// A hostTool is one that the loop serves itself. It touches none of the host's files, and runs no program.
type hostTool struct {
	event.Tool
	// run may return up to budget tokens. Read-only tools run on goroutines of their own, side by side.
	run func(ctx context.Context, t *turn, call event.ToolCall, budget int) (event.Outcome, error)
}

// hostTools is filled by the tool_*.go files, one for each tool.
var hostTools = map[string]hostTool{}

// addHostTool derives the tool's parameters from Args. Every request pays for
// a tool's text, so it stays terse: results and errors do the teaching.
func addHostTool[Args any](name, description string, readOnly bool, run func(ctx context.Context, t *turn, call event.ToolCall, args Args, budget int) (event.Outcome, error)) {
	reflector := jsonschema.Reflector{Anonymous: true, DoNotReference: true, AllowAdditionalProperties: true}
	schema := reflector.Reflect(new(Args))
	schema.Version = ""
	parameters, err := json.Marshal(schema)
	if err != nil {
		panic(err) // The schema comes from our own types.
	}
	hostTools[name] = hostTool{
		Tool: event.Tool{ToolSpec: event.ToolSpec{Name: name, Description: description, Parameters: parameters}, ReadOnly: readOnly},
		run: func(ctx context.Context, t *turn, call event.ToolCall, budget int) (event.Outcome, error) {
			var args Args
			if err := json.Unmarshal(call.Args, &args); err != nil {
				return event.Outcome{}, err
			}
			return run(ctx, t, call, args, budget)
		},
	}
}

func isHostTool(name string) bool {
	_, ok := hostTools[name]
	return ok
}

func isReadOnly(tools []event.Tool, call event.Call) bool {
	return slices.ContainsFunc(tools, func(tool event.Tool) bool { return tool.Name == call.Name && tool.ReadOnly })
}

// CheckTools says why the tools that a workspace offers cannot be served, if they cannot.
func CheckTools(workspace *event.Workspace) error {
	if max(len(workspace.Tools), len(workspace.ToolSpecs)) > maxOfferedTools {
		return fmt.Errorf("a workspace can offer at most %d tools", maxOfferedTools)
	}
	size, seen := 0, map[string]bool{}
	for _, tool := range workspace.ToolSpecs {
		var schema map[string]any
		switch {
		case !validToolName.MatchString(tool.Name):
			return fmt.Errorf("the tool name %.80q is not 1 to 64 letters, digits, hyphens and underscores", tool.Name)
		case seen[tool.Name] || isHostTool(tool.Name):
			return fmt.Errorf("there is already a tool named %s", tool.Name)
		case len(tool.Description) > maxDescriptionBytes:
			return fmt.Errorf("the description of %s is over %d KiB", tool.Name, maxDescriptionBytes>>10)
		case len(tool.Parameters) > maxSchemaBytes:
			return fmt.Errorf("the parameters of %s are over %d KiB", tool.Name, maxSchemaBytes>>10)
		case json.Unmarshal(tool.Parameters, &schema) != nil || schema["type"] != "object":
			return fmt.Errorf("the parameters of %s are not the JSON Schema of an object", tool.Name)
		}
		seen[tool.Name] = true
		size += len(tool.Description) + len(tool.Parameters)
	}
	if size > maxOfferedBytes {
		return fmt.Errorf("the tools are over %d KiB in all", maxOfferedBytes>>10)
	}
	return nil
}

// offeredTools returns the tools that a workspace names, once each. It skips
// a name that it cannot place, which may be that of a newer host's tool.
func offeredTools(workspace *event.Workspace) []event.Tool {
	known := map[string]event.Tool{}
	for _, tool := range workspace.ToolSpecs {
		known[tool.Name] = tool
	}
	for name, tool := range hostTools {
		known[name] = tool.Tool
	}
	tools := []event.Tool{}
	for _, name := range workspace.Tools {
		tool, ok := known[name]
		if delete(known, name); !ok || (name == task && len(workspace.Agents) == 0) {
			continue
		}
		if name == task {
			tool.Description += prompt.AgentList(workspace.Agents)
		}
		// These are the bytes that the log will give back, so a restart changes no prompt.
		tool.Parameters, _ = json.Marshal(tool.Parameters)
		tools = append(tools, tool)
	}
	return tools
}

// followOffer logs the workspace's present tools if they differ from the log's. Tools lead the
// prompt, so a change costs the model server its cache: a workspace that is away changes nothing.
func (t *turn) followOffer() error {
	offer := t.conversation.Offer()
	if offer == nil || t.log.Workspace() == nil {
		return nil
	}
	tools := offeredTools(offer)
	if slices.EqualFunc(tools, t.log.Offered(), func(a, b event.Tool) bool { return reflect.DeepEqual(a, b) }) {
		return nil
	}
	err := t.append(&event.ToolsChange{Tools: tools})
	t.tools = newToolbox(t.log.Tools())
	return err
}
