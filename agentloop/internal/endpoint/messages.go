package endpoint

import (
	"slices"

	"myai-relay/agentloop"
	"myai-relay/agentloop/prompt"
)

// bridge stands for the answer that the model never gave to a tool's result. Some templates refuse an empty one.
var bridge = prompt.Message{Role: prompt.RoleAssistant, Text: "[A new message arrived.]"}

// Messages returns a request's messages, and its prefill if that is to be sent, so that the user and the
// assistant take turns, as the templates of Gemma and Mistral demand. Those templates do not count calls and results.
// A message's form depends only on the messages before it, so the prompt still grows only at its end.
func Messages(request agentloop.Request, controls Controls) []prompt.Message {
	messages := request.Messages
	if controls.Has(Prefill) {
		messages = append(slices.Clip(messages), prompt.Message{Role: prompt.RoleAssistant, Text: request.Prefill})
	}
	turns := make([]prompt.Message, 0, len(messages)+1)
	for _, message := range messages {
		if len(turns) == 0 {
			turns = append(turns, message)
			continue
		}
		switch last := &turns[len(turns)-1]; {
		case last.Role == prompt.RoleTool && message.Role == prompt.RoleUser:
			turns = append(turns, bridge, message)
		case last.Role == message.Role && message.Role != prompt.RoleTool:
			last.Text, last.Thinking = join(last.Text, message.Text), join(last.Thinking, message.Thinking)
			last.Images, last.Calls = slices.Concat(last.Images, message.Images), slices.Concat(last.Calls, message.Calls)
		default:
			turns = append(turns, message)
		}
	}
	return turns
}

func join(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + "\n\n" + second
}
