package event

import (
	"bytes"
	"encoding/json"
	"regexp"
)

// MCPTool is the one tool that stands for the tools of all MCP servers in the prompt. The model may
// reach such a tool through MCPTool or by its own name, and the log holds the call under its own name.
const MCPTool = "mcp"

var mcpName = regexp.MustCompile(`^mcp__[\w-]{1,64}__[\w-]{1,128}$`)

// IsMCPName reports whether a name has the form mcp__SERVER__TOOL.
func IsMCPName(name string) bool { return mcpName.MatchString(name) }

// mcpCall is the arguments of [MCPTool] in a call that runs a server's tool.
type mcpCall struct {
	Tool      string          `json:"tool"`
	Arguments json.RawMessage `json:"arguments"`
}

// Unwrapped returns the call that a call of [MCPTool] stands for. Any other call comes back as it is.
func (c Call) Unwrapped() Call {
	inner := mcpCall{Arguments: json.RawMessage("{}")}
	if c.Name == MCPTool && json.Unmarshal(c.Args, &inner) == nil && IsMCPName(inner.Tool) {
		c.Name, c.Args = inner.Tool, inner.Arguments
	}
	return c
}

// Wrapped undoes [Call.Unwrapped]. A model imitates its earlier calls, and some servers let it call only listed tools.
func (c Call) Wrapped() Call {
	var args bytes.Buffer
	encoder := json.NewEncoder(&args)
	encoder.SetEscapeHTML(false)
	if IsMCPName(c.Name) && encoder.Encode(mcpCall{c.Name, c.Args}) == nil {
		c.Name, c.Args = MCPTool, bytes.TrimSpace(args.Bytes())
	}
	return c
}
