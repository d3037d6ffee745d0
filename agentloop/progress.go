package agentloop

import (
	"encoding/json"
	"regexp"
	"strings"

	"myai-relay/agentloop/event"
)

// testCommand recognises a command of the model's own that runs tests.
var testCommand = regexp.MustCompile(`(?:^|&& |; )(?:\w+=\S+ )*(?:npx |uv run |python3? -m |bundle exec )?` +
	`(?:pytest|unittest|vitest|jest|mocha|rspec|ctest|tox|node --test|(?:go|cargo|npm|pnpm|yarn|bun|deno|dotnet|mvn|make|mix|swift|\./gradlew|gradle) (?:run )?test)\b`)

// progress is how far the work on the user's last message has come. Like the prompt, it is a function of the log.
type progress struct {
	// checkCommand is the project's check, as the workspace last named it.
	checkCommand string
	lastSeq      int64
	turnOpen     bool
	// calls are those of the last step, and guided says that the model did not write them.
	calls  []event.Call
	guided bool

	request *event.User
	// earlier is the message before it, and answer the model's last words before it.
	earlier, answer string
	lastWords       string
	// foundCode is set once a message has brought in any of the workspace's code.
	foundCode bool

	work
	// failedSteps counts, since the model's last own change, its lapses and its steps with a call that it got wrong.
	failedSteps int
	stepFailed  bool
	lapses      int
	// failedChecks counts the checks that the host ran and that failed.
	failedChecks int
	// justChecked is set while the last event is the result of the host's check.
	justChecked bool
	// hasEdited is set once a call of the model's own has changed a file, in any turn.
	hasEdited bool
}

// work is what was done for a message. It outlasts the end of a turn, for Continue.
type work struct {
	changed bool
	// unchecked is set if files changed after the check last ran.
	unchecked bool
	// ranCommand is set once a command that is no test has succeeded: it may have been all that was asked.
	ranCommand bool
	refused    bool
	check      *event.Check
	// failure is the output of check, if it failed.
	failure string
}

// catchUp reads the events that are new since its last call. A Rewind comes only between turns.
func (p *progress) catchUp(events []event.Event) {
	fresh := events[p.lastSeq:]
	if p.lastSeq == 0 {
		fresh = event.Visible(events)
	}
	for _, logged := range fresh {
		p.apply(logged.Payload)
	}
	p.lastSeq = events[len(events)-1].Seq
}

func (p *progress) apply(payload event.Payload) {
	switch payload := payload.(type) {
	case *event.User:
		if !p.turnOpen {
			p.work = work{}
		}
		if p.request != nil {
			p.earlier, p.answer = p.request.Text, p.lastWords
		}
		p.request, p.turnOpen = payload, true
		p.forgive()
	case *event.Retrieval:
		p.foundCode = true
	case *event.Assistant:
		p.calls, p.guided, p.lastWords = payload.Calls, payload.Guided, payload.Text
		p.turnOpen, p.justChecked, p.stepFailed = true, false, false
		if payload.Lapse != "" {
			p.lapses++
			p.failedSteps++
		}
	case *event.ToolResult:
		for _, call := range p.calls {
			if call.ID == payload.Call {
				p.addResult(call, payload.Outcome)
			}
		}
	case *event.Subagent:
		if result, ok := payload.Event.Payload.(*event.ToolResult); ok && len(result.Changes) > 0 {
			p.changed, p.unchecked = true, true
		}
	case *event.TurnEnd:
		p.turnOpen = false
		p.forgive()
	}
}

// forgive gives the model all of its attempts again.
func (p *progress) forgive() {
	p.failedSteps, p.lapses, p.failedChecks, p.justChecked = 0, 0, 0, false
}

func (p *progress) addResult(call event.Call, outcome event.Outcome) {
	var args struct {
		Command    string
		Background bool
	}
	if call.Name == "run_command" {
		_ = json.Unmarshal(call.Args, &args) // Arguments that do not decode name no command.
	}
	command := strings.TrimSpace(args.Command)
	isCheck := call.Check || (command != "" && command == p.checkCommand)
	if !args.Background && (isCheck || testCommand.MatchString(command)) {
		p.addCheck(call, command, outcome)
		p.unchecked = p.changed && !isCheck
		return
	}

	switch {
	case outcome.Status == event.StatusRefused:
		p.refused = true
	case len(outcome.Changes) > 0:
		p.changed, p.unchecked = true, true
		if p.check != nil {
			p.check = &event.Check{Command: p.check.Command, Result: event.CheckNotRun}
		}
		if !p.guided {
			p.hasEdited, p.failedSteps, p.lapses = true, 0, 0
		}
	case command != "":
		p.ranCommand = p.ranCommand || outcome.Status == event.StatusOK
	case outcome.Status == event.StatusError && !p.guided && !p.stepFailed:
		p.stepFailed = true
		p.failedSteps++
	}
}

func (p *progress) addCheck(call event.Call, command string, outcome event.Outcome) {
	p.check, p.failure = &event.Check{Command: command, Result: event.CheckNotRun}, ""
	switch outcome.Status {
	case event.StatusOK:
		p.check.Result = event.CheckPassed
	case event.StatusError:
		p.check.Result, p.failure = event.CheckFailed, outcome.Output
		if call.Check {
			p.failedChecks++
		}
	}
	p.justChecked = call.Check
}

// isFailing reports whether the tests fail on the files as they are.
func (p *progress) isFailing() bool { return p.check != nil && p.check.Result == event.CheckFailed }
