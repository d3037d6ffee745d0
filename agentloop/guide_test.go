package agentloop

import (
	"context"
	"strings"
	"testing"

	"myai-relay/agentloop/event"
)

// describing is a model that never calls a tool, and writes each of bodies in turn when it is asked for a file.
func describing(bodies ...string) script {
	writes := 0
	return func(ctx context.Context, n int, request Request, emit func(event.StreamKind, string)) (Reply, error) {
		text := "It should be:\n```\na + b\n```"
		switch {
		case request.Prefill != "":
			text = "def add(a, b):\n    return " + bodies[min(writes, len(bodies)-1)] + "\n"
			writes++
		case request.Format != nil:
			text = `{"wants": "change the code"}`
		}
		return say(text)(ctx, n, request, emit)
	}
}

func (w *world) freeRequests() (count int) {
	for _, request := range w.backend.requests {
		if len(request.Tools) > 0 {
			count++
		}
	}
	return count
}

func TestModelThatOnlyDescribesIsGuided(t *testing.T) {
	for _, request := range []string{"Fix sum.py", "Die Summe stimmt nicht"} {
		p := newProject(t, "make check", describing("a * b", "a + b"))
		wantEqual(t, "end", p.send(request), &event.TurnEnd{Reason: event.EndAnswered, Check: passed("make check")})
		wantEqual(t, "file", p.text, "def add(a, b):\n    return a + b\n")
		wantEqual(t, "calls", p.ranTools(), "edit_file run_command edit_file run_command")
		wantEqual(t, "free requests", p.freeRequests(), failedStepsToGuide)
		wantEqual(t, "notice", logged[*event.Notice](p.world)[0].Code, "guided")
		wantText(t, promptText(p.lastRequest()), "1 != 3", "a - b", request)
	}
}

func TestGuidedModelThatChangesNothingIsNotDone(t *testing.T) {
	p := newProject(t, "", describing("a - b"))
	wantEqual(t, "end", p.send("Fix sum.py").Reason, event.EndNotDone)
	wantEqual(t, "calls", p.ranTools(), "")
}

func TestRefusedGuidedEditIsNotTriedAgain(t *testing.T) {
	p := newProject(t, "", describing("a + b"))
	p.refuses = "edit_file"
	wantEqual(t, "end", p.send("Fix sum.py").Reason, event.EndAnswered)
	wantEqual(t, "calls", p.ranTools(), "edit_file")
}

func TestPlanIsNeverGuided(t *testing.T) {
	p := newProject(t, "make check", describing("a + b"))
	p.backend.models[0].Parameters = 1e9
	p.log(&event.User{Text: "Fix sum.py", Plan: true})
	wantEqual(t, "end", p.run(t.Context()).Reason, event.EndAnswered)
	wantEqual(t, "requests and calls", []int{len(p.backend.requests), len(p.ran)}, []int{1, 0})
}

func TestRecordDecidesWhoStartsGuided(t *testing.T) {
	freeTurns := func(parameters int64, turns int) (pattern string) {
		p := newProject(t, "", describing("a + b"))
		p.backend.models[0].Parameters = parameters
		for range turns {
			before := p.freeRequests()
			p.world = p.another("next")
			p.reset("").send("Fix sum.py")
			wantText(t, p.text, "a + b")
			pattern += map[bool]string{true: "F", false: "."}[p.freeRequests() > before]
		}
		return pattern
	}
	guided := strings.Repeat(".", retrialInterval)
	wantEqual(t, "a large model", freeTurns(9e9, retrialInterval+4), "FF"+guided+"F.")
	wantEqual(t, "a small model", freeTurns(2e9, retrialInterval+2), guided+"..")
}

func TestMessageDuringGuidedStepsIsRead(t *testing.T) {
	var p *project
	p = newProject(t, "", func(ctx context.Context, n int, request Request, emit func(event.StreamKind, string)) (Reply, error) {
		if n == 0 {
			p.log(&event.User{Text: "Wait, what does it do?"})
		}
		return describing("a + b")(ctx, n, request, emit)
	})
	p.backend.models[0].Parameters = 1e9
	wantEqual(t, "end", p.send("Fix sum.py").Reason, event.EndAnswered)
	wantEqual(t, "calls", p.ranTools(), "")
	wantText(t, lastMessage(p.lastRequest()).Text, "what does it do")
}

func TestSmallModelAnswersFromTheCodeThatItIsShown(t *testing.T) {
	for request, free := range map[string]int{"What does add return?": 0, "Run the tests of sum.py": 1} {
		p := newProject(t, "", say("The difference."))
		p.backend.models[0].Parameters = 1e9
		wantEqual(t, "end", p.send(request).Reason, event.EndAnswered)
		wantEqual(t, request, p.freeRequests(), free)
		wantText(t, promptText(p.lastRequest()), "return a - b", request)
	}
}
