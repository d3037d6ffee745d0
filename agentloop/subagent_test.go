package agentloop

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"myai-relay/agentloop/event"
	"myai-relay/agentloop/prompt"
)

func taskCall(agent, prompt string) event.Call {
	return call(task, fmt.Sprintf(`{"agent":%q,"prompt":%q}`, agent, prompt))
}

// newTeam is a world whose workspace briefs a developer, and leaves other calls to tool.
func newTeam(t *testing.T, tool func(*world, event.ToolCall) event.Outcome, scripts ...script) *world {
	w := newWorld(t, scripts...)
	workspace := testWorkspace()
	workspace.Agents, workspace.Instructions = []event.Agent{{Name: "developer", Description: "Writes\nthe code"}}, "Use tabs."
	w.events = nil
	w.log(NewStart("coder", workspace))
	w.tool = func(_ context.Context, call event.ToolCall) event.Outcome {
		if call.Name == task {
			return event.Outcome{Status: event.StatusOK, Brief: &event.Brief{Agent: "developer", Prompt: "You develop.", Tools: []string{"read_file", "run_command", task}, Model: "sonnet"}}
		}
		if tool != nil {
			return tool(w, call)
		}
		return event.Outcome{Status: event.StatusOK, Output: "a long listing", Changes: []event.FileChange{{Path: "a.go"}}}
	}
	return w
}

func toolNames(specs []event.Tool) []string {
	var names []string
	for _, spec := range specs {
		names = append(names, spec.Name)
	}
	return names
}

// eventTypes names events, with those of an agent marked and numbered.
func eventTypes(payloads []event.Payload) string {
	var names []string
	for _, payload := range payloads {
		name := payload.EventType()
		if inner, ok := payload.(*event.Subagent); ok {
			name = fmt.Sprintf("%d:%s", inner.Event.Seq, inner.Event.Payload.EventType())
		}
		names = append(names, name)
	}
	return strings.Join(names, " ")
}

func TestTaskIsOfferedOnlyWithAgents(t *testing.T) {
	workspace := testWorkspace()
	wantEqual(t, "offered", slices.Contains(toolNames(NewStart("", workspace).Tools), task), false)
	for i := range 100 {
		workspace.Agents = append(workspace.Agents, event.Agent{Name: fmt.Sprint("agent", i), Description: strings.Repeat("Reviews\ncode. ", 200)})
	}
	tools := NewStart("", workspace).Tools
	description := tools[len(tools)-1].Description
	wantText(t, description, "\n- agent0: Reviews code.", "\n- agent99: ")
	if size := prompt.EstimateTokens(description); size > 1600 {
		t.Errorf("the list takes %d tokens", size)
	}
}

func TestAgentWorksInAFreshContext(t *testing.T) {
	w := newTeam(t, nil, calling(taskCall("developer", "Fix a.go")), calling(commandCall("make")), say("Fixed."), say("Done."))
	wantEqual(t, "end", w.send("My secret plan").Reason, event.EndAnswered)
	wantEqual(t, "log", eventTypes(logged[event.Payload](w)),
		"start user assistant 1:start 2:user 3:assistant 4:tool_result 5:assistant 6:turn_end tool_result assistant turn_end")

	first := w.backend.requests[1]
	wantEqual(t, "roles", roles(first), "system user")
	wantText(t, first.Messages[0].Text, "You develop.", "Read a file before you edit it", "Use tabs.")
	wantEqual(t, "task", lastMessage(first).Text, "Fix a.go")
	wantEqual(t, "tools", specNames(first.Tools), []string{"read_file", "run_command"})
	wantEqual(t, "model", first.Model, "coder")
	wantEqual(t, "agents", []string{w.ran[0].Agent, w.ran[1].Agent}, []string{"", "developer"})
	wantEqual(t, "report", logged[*event.ToolResult](w)[0].Outcome, succeed("Fixed.\n\nFiles changed: a.go"))
	wantEqual(t, "outer prompt grows", isPrefix(w.backend.requests[0], w.lastRequest()), true)
	wantEqual(t, "outer prompt has the agent's reading", strings.Contains(promptText(w.lastRequest()), "a long listing"), false)
}

func TestAgentCallsBelongToTheOuterTurn(t *testing.T) {
	w := newTeam(t, nil, say("Hello."), calling(taskCall("developer", "Look")), calling(commandCall("make")), say("Seen."))
	w.send("Hi")
	w.log(&event.User{Text: "Plan it", Typed: "/triage", Plan: true})
	w.run(context.Background())
	wantEqual(t, "turn", w.ran[1].Turn, 5)
	wantEqual(t, "command", w.ran[1].Typed, "/triage")
	wantEqual(t, "plan", w.ran[1].Plan, true)
}

func TestAgentsDoNotNest(t *testing.T) {
	w := newTeam(t, nil, calling(taskCall("developer", "A")), calling(taskCall("developer", "B")), say("Done."))
	w.send("Go")
	wantEqual(t, "calls sent", len(w.ran), 1)
}

func TestAgentModelIsMapped(t *testing.T) {
	w := newTeam(t, nil, calling(taskCall("developer", "A")), say("Done."))
	w.loop.options.Models = map[string]string{"sonnet": "large"}
	w.send("Go")
	result := logged[*event.ToolResult](w)[0]
	wantEqual(t, "status", result.Status, event.StatusError)
	wantText(t, result.Output, "did not finish", "large is not installed")

	w.backend.models, w.backend.requests = append(w.backend.models, event.ModelInfo{Name: "large", Tools: true}), nil
	w.send("Again")
	wantEqual(t, "models", []string{w.backend.requests[1].Model, w.backend.requests[2].Model}, []string{"large", "coder"})
}

func TestTaskWithoutBriefIsAPlainResult(t *testing.T) {
	w := newTeam(t, nil, calling(taskCall("/review", "")), say("Done."))
	w.tool = func(context.Context, event.ToolCall) event.Outcome { return succeed("Review the diff.") }
	w.send("Go")
	wantEqual(t, "log", eventTypes(logged[event.Payload](w)), "start user assistant tool_result assistant turn_end")
}

func TestStopEndsTheAgentAndTheTurn(t *testing.T) {
	ctx, stop := context.WithCancel(context.Background())
	w := newTeam(t, func(*world, event.ToolCall) event.Outcome { stop(); return notRun },
		calling(taskCall("developer", "A"), taskCall("developer", "B")), calling(commandCall("make")))
	wantEqual(t, "end", (<-w.start(ctx)).Reason, event.EndStopped)
	wantEqual(t, "log", eventTypes(logged[event.Payload](w)[5:]), "3:assistant 4:tool_result 5:turn_end tool_result tool_result turn_end")
	wantEqual(t, "status", logged[*event.ToolResult](w)[0].Status, event.StatusCancelled)
}

func TestCrashClosesTheAgentsCalls(t *testing.T) {
	var closing []event.Payload
	w := newTeam(t, func(w *world, _ event.ToolCall) event.Outcome {
		closing = Interrupted(w.Events())
		return succeed("ok")
	},
		calling(taskCall("developer", "A")), calling(commandCall("make")), say("Done."))
	w.send("Go")
	wantEqual(t, "closing", eventTypes(closing), "4:tool_result 5:turn_end tool_result turn_end")
	wantEqual(t, "status", closing[0].(*event.Subagent).Event.Payload.(*event.ToolResult).Status, event.StatusUnknown)
	wantEqual(t, "after the turn", len(Interrupted(w.Events())), 0)
}

func TestMessageDuringATaskSteersBoth(t *testing.T) {
	w := newTeam(t, func(w *world, _ event.ToolCall) event.Outcome {
		if len(w.ran) == 2 {
			w.log(&event.User{Text: "Leave b.go alone", Plan: true})
		}
		return succeed("ok")
	}, calling(taskCall("developer", "A")), calling(commandCall("make")), calling(commandCall("make test")), say("Report."), say("Done."))
	w.send("Go")
	wantText(t, lastMessage(w.backend.requests[2]).Text, "Leave b.go alone")
	wantEqual(t, "times told", strings.Count(promptText(w.backend.requests[3]), "Leave b.go alone"), 1)
	wantEqual(t, "plan", []bool{w.ran[1].Plan, w.ran[2].Plan}, []bool{false, true})
	wantEqual(t, "outer roles", roles(w.lastRequest()), "system user assistant tool user")
	wantEqual(t, "unanswered", event.Unanswered(w.Events()), false)
}

func TestAgentCompactsItsOwnLog(t *testing.T) {
	w := newTeam(t, func(*world, event.ToolCall) event.Outcome { return succeed(strings.Repeat("some output\n", 300)) },
		func(ctx context.Context, n int, request Request, emit func(event.StreamKind, string)) (Reply, error) {
			switch {
			case countTokens(request) > request.Window:
				return Reply{}, errors.New("overflow")
			case n == 0:
				return Reply{Calls: []event.Call{taskCall("developer", "Read it all")}}, nil
			case n < 20:
				return Reply{Calls: []event.Call{readCall(fmt.Sprint(n))}}, nil
			}
			return say("Done.")(ctx, n, request, emit)
		})
	w.backend.window = 4096
	w.send("Go")
	wantText(t, eventTypes(logged[event.Payload](w)), ":compaction")
	wantEqual(t, "outer compactions", len(logged[*event.Compaction](w)), 0)
	wantEqual(t, "report", logged[*event.ToolResult](w)[0].Outcome, succeed("Done."))
}
