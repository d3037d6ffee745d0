package agentloop

import (
	"context"
	"strings"
	"testing"

	"myai-relay/agentloop/event"
	"myai-relay/agentloop/intent"
)

func TestAnMCPToolGoesByItsOwnNameHoweverItIsCalled(t *testing.T) {
	w := newWorld(t,
		calling(call("mcp", `{"tool":"mcp__notes__add","args":"{\"content\":\"\"}"}`)),
		calling(call("mcp__notes__get-all", `{"limit":2}`)),
		calling(call("mcp", `{"search":"notes"}`)),
		say("Done"))
	gateway := newTool("mcp", "", `{"type":"object","properties":{"search":{"type":"string"},"tool":{"type":"string"},"arguments":{"type":"object"}}}`)
	w.offer = &event.Workspace{Tools: []string{"mcp"}, ToolSpecs: []event.Tool{gateway}}
	var ran, shown []string
	w.tool = func(_ context.Context, call event.ToolCall) event.Outcome {
		ran = append(ran, call.Name+" "+string(call.Args))
		return event.Outcome{Status: event.StatusOK, Output: "Fine"}
	}
	w.send("Hello")
	for _, message := range w.lastRequest().Messages {
		for _, call := range message.Calls {
			shown = append(shown, call.Name+" "+string(call.Args))
		}
	}
	wantEqual(t, "calls", ran, []string{`mcp__notes__add {"content":""}`, `mcp__notes__get-all {"limit":2}`, `mcp {"search":"notes"}`})
	wantEqual(t, "the model's view", shown, []string{
		`mcp {"tool":"mcp__notes__add","arguments":{"content":""}}`,
		`mcp {"tool":"mcp__notes__get-all","arguments":{"limit":2}}`,
		`mcp {"search":"notes"}`,
	})
}

func TestNoMCPNameIsAToolWithoutServers(t *testing.T) {
	w := newWorld(t, calling(call("mcp__notes__add", `{}`)), say("Done"))
	w.send("Hello")
	wantText(t, logged[*event.ToolResult](w)[0].Output, "no tool")
}

func TestASubfoldersInstructionsAreReadOnce(t *testing.T) {
	read := func(path string) event.Call { return call("read_file", `{"path":"`+path+`"}`) }
	w := newWorld(t, calling(read("api/a"), read("api/b")), calling(read("api/c")), say("Done"))
	w.tool = func(context.Context, event.ToolCall) event.Outcome {
		return event.Outcome{Status: event.StatusOK, Output: "Text", Instructions: []string{"Use tabs."}}
	}
	w.send("Hello")
	told := 0
	for _, message := range w.lastRequest().Messages {
		told += strings.Count(message.Text, "Use tabs.")
	}
	wantEqual(t, "times told", told, 1)
	last := logged[*event.ToolResult](w)[2]
	wantEqual(t, "the last result", []any{last.Output, len(last.Instructions)}, []any{"Text", 0})
}

func TestOnlyARequestThatNamesAnOutsideToolSkipsGuidedSteps(t *testing.T) {
	for request, want := range map[string]bool{
		"Add 17 and 25 using the everything MCP server":     true,
		"Use mcp__github__create_issue to report it":        true,
		"Read https://example.com/api and update client.py": true,
		"Fix the MCP parser":                                false,
		"Change the base URL to https://example.com":        false,
		"Fix the memory leak":                               false,
	} {
		wantEqual(t, request, intent.NeedsCommands(request), want)
	}
}
