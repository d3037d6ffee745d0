package agentloop

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"myai-relay/agentloop/event"
)

const brokenSum = "def add(a, b):\n    return a - b\n"

// A project is a world with one file, and a check that passes once that file adds.
type project struct {
	*world
	text    string
	refuses string
}

func newProject(t *testing.T, check string, scripts ...script) *project {
	p := &project{world: newWorld(t, scripts...)}
	return p.reset(check)
}

func (p *project) reset(check string) *project {
	p.text, p.offer = brokenSum, testWorkspace()
	p.offer.Check = check
	p.chunks = []event.Chunk{{Source: event.Source{Path: "sum.py", Start: 1, End: 2}, Text: brokenSum, Whole: true, Reason: event.ChunkNamed}}
	p.tool = func(_ context.Context, call event.ToolCall) event.Outcome {
		var args map[string]string
		_ = json.Unmarshal(call.Args, &args)
		switch {
		case call.Name == p.refuses:
			return event.Outcome{Status: event.StatusRefused, Output: "Refused."}
		case call.Name == "edit_file" && strings.Contains(p.text, args["old_string"]):
			p.text = strings.Replace(p.text, args["old_string"], args["new_string"], 1)
			return event.Outcome{Status: event.StatusOK, Output: "Edited.", Changes: []event.FileChange{{Path: "sum.py"}}}
		case call.Name == "run_command" && strings.Contains(p.text, "a + b"):
			return succeed("[Exit code 0.]")
		}
		return event.Outcome{Status: event.StatusError, Output: "AssertionError: 1 != 3\n[Exit code 1.]"}
	}
	return p
}

func editing(from, to string) script {
	return calling(newCall("edit_file", map[string]string{"path": "sum.py", "old_string": from, "new_string": to}))
}

func (p *project) ranTools() string {
	var names []string
	for _, call := range p.ran {
		names = append(names, call.Name)
	}
	return strings.Join(names, " ")
}

func passed(command string) *event.Check {
	return &event.Check{Command: command, Result: event.CheckPassed}
}

func TestCapableModelPaysNoExtraRequest(t *testing.T) {
	for _, request := range []string{"Fix sum.py", "Die Summe stimmt nicht"} {
		p := newProject(t, "make check", editing("a - b", "a + b"), say("Fixed it:\n```\na + b\n```"))
		wantEqual(t, "end", p.send(request), &event.TurnEnd{Reason: event.EndAnswered, Check: passed("make check")})
		wantEqual(t, "requests", len(p.backend.requests), 2)
		wantEqual(t, "calls", p.ranTools(), "edit_file run_command")
	}
	for request, reply := range map[string]string{
		"How would I fix sum.py?": "Like this:\n```\na + b\n```",
		"Fix sum.py":              "Do you want it to add, or to subtract?",
		"Make add return a value": "It already does.",
		"Nice work on sum.py":     "Thank you.",
	} {
		p := newProject(t, "make check", say(reply))
		wantEqual(t, request, p.send(request), &event.TurnEnd{Reason: event.EndAnswered})
		wantEqual(t, request, len(p.backend.requests), 1)
	}
}

func TestModelThatStopsShortIsAskedToAct(t *testing.T) {
	for reply, nudge := range map[string]string{
		"I see the fault. Let me make that edit:": "Do it now",
		"Change it to:\n```\na + b\n```":          "Text changes no file",
		"I have fixed the function.":              "Text changes no file",
	} {
		p := newProject(t, "", say(reply), editing("a - b", "a + b"), say("Done."))
		wantEqual(t, "end", p.send("Fix sum.py").Reason, event.EndAnswered)
		wantText(t, lastMessage(p.backend.requests[1]).Text, nudge)
		wantText(t, p.text, "a + b")
		p.wantGrowingPrompt()
	}
}

func TestRefusalEndsTheAsking(t *testing.T) {
	p := newProject(t, "", editing("a - b", "a + b"), say("You would write:\n```\na + b\n```"))
	p.refuses = "edit_file"
	wantEqual(t, "end", p.send("Fix sum.py").Reason, event.EndAnswered)
	wantEqual(t, "requests", len(p.backend.requests), 2)
}

func TestFailedCheckGoesBackToTheModel(t *testing.T) {
	p := newProject(t, "make check", editing("a - b", "a * b"), say("Done."), editing("a * b", "a + b"), say("Now it is."))
	wantEqual(t, "end", p.send("Fix sum.py"), &event.TurnEnd{Reason: event.EndAnswered, Check: passed("make check")})
	wantText(t, lastMessage(p.backend.requests[2]).Text, "1 != 3", "the project's check")
	wantEqual(t, "calls", p.ranTools(), "edit_file run_command edit_file run_command")
	p.wantGrowingPrompt()
}

func TestCheckThatKeepsFailingEndsTheTurn(t *testing.T) {
	p := newProject(t, "make check", func(ctx context.Context, n int, request Request, emit func(event.StreamKind, string)) (Reply, error) {
		if n%2 == 0 {
			return editing("return", "return 0 *")(ctx, n, request, emit)
		}
		return say("All tests pass.")(ctx, n, request, emit)
	})
	end := p.send("Fix sum.py")
	wantEqual(t, "end", end, &event.TurnEnd{Reason: event.EndCheckFailed, Check: &event.Check{Command: "make check", Result: event.CheckFailed}})
	wantEqual(t, "checks", strings.Count(p.ranTools(), "run_command"), maxFailedChecks)
}

func TestOtherTestsDoNotStandInForTheCheck(t *testing.T) {
	p := newProject(t, "make check", editing("a - b", "a + b"), calling(commandCall("pytest -k one")), say("Done."))
	wantEqual(t, "check", p.send("Fix sum.py").Check, passed("make check"))
	p = newProject(t, "make check", editing("a - b", "a + b"), calling(commandCall("make check")), say("Done."))
	p.send("Fix sum.py")
	wantEqual(t, "calls", p.ranTools(), "edit_file run_command")
}

func TestTestCommandIsOfferedAndMayBeRefused(t *testing.T) {
	p := newProject(t, "", editing("a - b", "a + b"), say("Done."))
	p.offer.TestCommand, p.refuses = "npm test", "run_command"
	wantEqual(t, "end", p.send("Fix sum.py"), &event.TurnEnd{Reason: event.EndAnswered, Check: &event.Check{Command: "npm test", Result: event.CheckNotRun}})
	wantEqual(t, "requests", len(p.backend.requests), 2)
}

func TestFactsStandBesideAFalseClaim(t *testing.T) {
	p := newProject(t, "", calling(commandCall("go test ./...")), say("All tests pass."))
	wantEqual(t, "check", p.send("Run the tests").Check, &event.Check{Command: "go test ./...", Result: event.CheckFailed})
	wantEqual(t, "the next turn's check", p.send("Thanks").Check, nil)
}

func TestOnlyTheExitCodeOfTheTestsIsAResult(t *testing.T) {
	for command, isResult := range map[string]bool{
		"go test ./... 2>&1": true, "cd api && pytest -k 'a|b'": true, "npm test && echo ok": true,
		"go test ./... 2>&1 | tail -20": false, "pytest || true": false, "pytest; echo done": false, "npm test &": false, "pytest --version": false,
	} {
		w := newWorld(t, calling(commandCall(command)), say("All tests pass."))
		wantEqual(t, command, w.send("Run the tests").Check != nil, isResult)
	}
}

func TestChangeMadeBesideTheTestsIsChecked(t *testing.T) {
	for command, want := range map[string]*event.Check{"sed -i s/-/+/ sum.py && pytest": passed("make check"), "pytest": passed("pytest")} {
		p := newProject(t, "make check", calling(commandCall(command)), say("Done."))
		p.tool = func(context.Context, event.ToolCall) event.Outcome {
			return event.Outcome{Status: event.StatusOK, Changes: []event.FileChange{{Path: "sum.py"}}}
		}
		wantEqual(t, command, p.send("Go on").Check, want)
	}
}

func TestCheckInAnotherFolderIsNotTheCheck(t *testing.T) {
	p := newProject(t, "make check", editing("a - b", "a + b"), calling(call("run_command", `{"command":"make check","cwd":"docs"}`)), say("Done."))
	p.send("Fix sum.py")
	wantEqual(t, "calls", p.ranTools(), "edit_file run_command run_command")
}

func TestLaterChangeOutdatesTheCheck(t *testing.T) {
	change := &event.ToolResult{Outcome: event.Outcome{Changes: []event.FileChange{{Path: "sum.py"}}}}
	for _, later := range []event.Payload{&event.Subagent{Event: event.Event{Payload: change}}, &event.Undo{}} {
		p := progress{work: work{changed: true, check: passed("pytest")}}
		p.apply(later)
		wantEqual(t, later.EventType(), []bool{p.hasPassed(), p.unchecked}, []bool{false, true})
	}
}

func TestContinueRunsACheckThatWasStopped(t *testing.T) {
	p := newProject(t, "make check", editing("a - b", "a + b"), say("Done."))
	ctx, stop := context.WithCancel(t.Context())
	tool := p.tool
	p.tool = func(callCtx context.Context, call event.ToolCall) event.Outcome {
		if call.Check && ctx.Err() == nil {
			stop()
			return event.Outcome{Status: event.StatusCancelled}
		}
		return tool(callCtx, call)
	}
	p.log(&event.User{Text: "Fix sum.py"})
	wantEqual(t, "end", p.run(ctx).Reason, event.EndStopped)
	wantEqual(t, "end", p.run(t.Context()), &event.TurnEnd{Reason: event.EndAnswered, Check: passed("make check")})
}

func TestCheckIsRequiredWhileTheWorkspaceIsAway(t *testing.T) {
	p := newProject(t, "make check", editing("a - b", "a + b"), say("Done."))
	p.events = nil
	p.log(NewStart("coder", p.offer))
	p.offer = nil
	wantEqual(t, "check", p.send("Fix sum.py").Check, passed("make check"))
}

func TestCallThatStayedTextIsAskedFor(t *testing.T) {
	const reply = `I will send {"name": "edit_file", "arguments": {"path": "sum.py", "old_string": "-", "new_string": "+"}} now.`
	p := newProject(t, "", say(reply), editing("a - b", "a + b"), say("Done."))
	wantEqual(t, "end", p.send("Fix sum.py").Reason, event.EndAnswered)
	wantText(t, lastMessage(p.backend.requests[1]).Text, "written as text")
}
