package prompt

import (
	"fmt"
	"strings"

	"myai-relay/agentloop/event"
)

const promptedFormat = `

To use a tool, write this and then stop. The result comes in the next message.
<tool_call>
{"name": "TOOL", "arguments": {"ARGUMENT": "VALUE"}}
</tool_call>

Tools:`

// WithPromptedTools rewrites a prompt, in place, for a model whose template knows nothing
// of tools. Tools, calls and results all become text, in the most widely trained format.
func WithPromptedTools(messages []Message, tools []event.ToolSpec) []Message {
	if len(tools) == 0 {
		return messages
	}
	var system strings.Builder
	system.WriteString(messages[0].Text + promptedFormat)
	for _, tool := range tools {
		fmt.Fprintf(&system, "\n%s: %s. %s", tool.Name, tool.Description, tool.Parameters)
	}
	messages[0].Text = system.String()

	for i, message := range messages {
		for _, call := range message.Calls {
			message.Text += fmt.Sprintf("\n<tool_call>\n{\"name\": %q, \"arguments\": %s}\n</tool_call>", call.Name, call.Args)
		}
		if len(message.Calls) > 0 {
			messages[i] = Message{Role: RoleAssistant, Text: strings.TrimPrefix(message.Text, "\n"), Thinking: message.Thinking}
		}
		if message.Role == RoleTool {
			messages[i] = Message{Role: RoleUser, Text: "<tool_response>\n" + message.Text + "\n</tool_response>"}
		}
	}
	return messages
}
