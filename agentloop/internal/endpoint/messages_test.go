package endpoint

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"myai-relay/agentloop"
	"myai-relay/agentloop/event"
	"myai-relay/agentloop/prompt"
	_ "myai-relay/test/seeded"
)

// render follows Mistral's templates, which fail unless the user and the assistant take turns.
func render(t *rapid.T, messages []prompt.Message) string {
	var text strings.Builder
	next := prompt.RoleUser
	for _, message := range messages[1:] {
		if message.Role != prompt.RoleTool && len(message.Calls) == 0 {
			if message.Role != next || message.Text == "" {
				t.Fatalf("the roles do not alternate: %v", messages)
			}
			next = map[prompt.Role]prompt.Role{prompt.RoleUser: prompt.RoleAssistant, prompt.RoleAssistant: prompt.RoleUser}[next]
		}
		fmt.Fprintf(&text, "[%s]%s%s", message.Role, message.Text, strings.Repeat("[call]", len(message.Calls)))
	}
	return text.String()
}

func TestRolesAlternateAndThePromptOnlyGrows(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		request := agentloop.Request{Prefill: "So", Messages: []prompt.Message{{Role: prompt.RoleSystem}, {Role: prompt.RoleUser, Text: "Go"}}}
		earlier := ""
		for i, role := range rapid.SliceOf(rapid.SampledFrom([]prompt.Role{prompt.RoleUser, prompt.RoleAssistant, prompt.RoleTool})).Draw(t, "roles") {
			if role == prompt.RoleTool {
				request.Messages = append(request.Messages, prompt.Message{Role: prompt.RoleAssistant, Calls: make([]event.Call, 2)}, prompt.Message{Role: role})
			}
			text := fmt.Sprint("message ", i)
			request.Messages = append(request.Messages, prompt.Message{Role: role, Text: text})
			now := render(t, Messages(request, 0))
			if !strings.HasPrefix(now, earlier) || !strings.HasSuffix(now, text) || !strings.HasPrefix(render(t, Messages(request, Prefill)), now) {
				t.Fatalf("%q became %q", earlier, now)
			}
			earlier = now
		}
	})
}
