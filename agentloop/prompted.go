package agentloop

import (
	"fmt"
	"strings"
)

const promptedFormat = `

To use a tool, write this and then stop. The result comes in the next message.
<tool_call>
{"name": "TOOL", "arguments": {"ARGUMENT": "VALUE"}}
</tool_call>

Tools:`

// withPromptedTools rewrites a request for a model whose template knows nothing
// of tools. Tools, calls and results all become text, in the most widely trained format.
func withPromptedTools(request Request) Request {
	if len(request.Tools) == 0 {
		return request
	}
	var system strings.Builder
	system.WriteString(request.Messages[0].Text + promptedFormat)
	for _, tool := range request.Tools {
		fmt.Fprintf(&system, "\n%s: %s. %s", tool.Name, tool.Description, tool.Parameters)
	}
	request.Messages[0].Text, request.Tools = system.String(), nil

	for i, message := range request.Messages {
		for _, call := range message.Calls {
			message.Text += fmt.Sprintf("\n<tool_call>\n{\"name\": %q, \"arguments\": %s}\n</tool_call>", call.Name, call.Args)
		}
		if len(message.Calls) > 0 {
			request.Messages[i] = Message{Role: RoleAssistant, Text: strings.TrimPrefix(message.Text, "\n"), Thinking: message.Thinking}
		}
		if message.Role == RoleTool {
			request.Messages[i] = Message{Role: RoleUser, Text: "<tool_response>\n" + message.Text + "\n</tool_response>"}
		}
	}
	return request
}
