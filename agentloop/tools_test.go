package agentloop

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"myai-relay/agentloop/event"
)

func specNames(specs []event.ToolSpec) []string {
	var names []string
	for _, spec := range specs {
		names = append(names, spec.Name)
	}
	return names
}

func newTool(name, description, parameters string) event.Tool {
	return event.Tool{ToolSpec: event.ToolSpec{Name: name, Description: description, Parameters: []byte(parameters)}}
}

func TestOfferedToolsAreChecked(t *testing.T) {
	const object = `{"type":"object"}`
	many := func(count int, description string) (tools []event.Tool) {
		for i := range count {
			tools = append(tools, newTool(fmt.Sprint("tool", i), description, object))
		}
		return tools
	}
	for problem, tools := range map[string][]event.Tool{
		"at most 128 tools":          many(129, ""),
		"over 256 KiB in all":        many(100, strings.Repeat("x", 4000)),
		"description of tool0":       many(1, strings.Repeat("x", 5000)),
		`"two words" is not`:         {newTool("two words", "", object)},
		"already a tool named a":     {newTool("a", "", object), newTool("a", "", object)},
		"tool named ask_user":        {newTool(askUser, "", object)},
		"parameters of big are over": {newTool("big", "", `{"type":"object","title":"`+strings.Repeat("x", 20000)+`"}`)},
		"parameters of list are not": {newTool("list", "", `{"type":"array"}`)},
		"parameters of none are not": {newTool("none", "", "")},
	} {
		wantText(t, fmt.Sprint(CheckTools(&event.Workspace{ToolSpecs: tools})), problem)
	}
	wantEqual(t, "a good offer", CheckTools(testWorkspace()), nil)
}

func TestToolsFollowTheOffer(t *testing.T) {
	w := newWorld(t, say("One"), calling(call("weather", `{"city":"Lyon"}`)), say("Two"), say("Three"), say("Four"))
	weather := newTool("weather", "Tell the weather", `{ "type": "object", "properties": {"city": {"type": "string", "description": "<name>"}} }`)
	weather.ReadOnly = true
	var ran event.ToolCall
	w.tool = func(_ context.Context, call event.ToolCall) event.Outcome {
		ran = call
		return event.Outcome{Status: event.StatusOK, Output: "Sunny"}
	}

	w.offer = testWorkspace()
	w.send("One")
	wantEqual(t, "changes for the same offer", len(logged[*event.ToolsChange](w)), 0)

	w.offer = &event.Workspace{Tools: []string{"weather", askUser}, ToolSpecs: []event.Tool{weather}}
	w.send("Two")
	wantEqual(t, "tools", specNames(w.lastRequest().Tools), []string{"weather", askUser})
	wantEqual(t, "the call", []any{ran.Name, ran.ReadOnly}, []any{"weather", true})

	stored, _ := json.Marshal(w.Events())
	w.events = nil
	wantEqual(t, "reading the log back", json.Unmarshal(stored, &w.events), nil)
	w.send("Three")
	w.offer = nil
	w.send("Four")
	wantEqual(t, "changes after a restart and an absence", len(logged[*event.ToolsChange](w)), 1)
	wantEqual(t, "tools while away", specNames(w.lastRequest().Tools), []string{"weather", askUser})
}
