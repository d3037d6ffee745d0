package agentloop

import (
	"encoding/json"
	"path"
	"regexp"
	"strings"

	"myai-relay/agentloop/event"
)

const testRunner = `(?:\w+=\S+ )*(?:npx |uv run |python3? -m |bundle exec )?` +
	`(?:pytest|unittest|vitest|jest|mocha|rspec|ctest|tox|node --test|(?:go|cargo|npm|pnpm|yarn|bun|deno|dotnet|mvn|make|mix|swift|\./gradlew|gradle) (?:run )?test)\b`

var (
	// testCommand recognises a command of the model's own that runs tests, and captures what follows the runner.
	testCommand = regexp.MustCompile(`(?s)(?:^|&& |; )` + testRunner + `(.*)`)
	// onlyTests matches a command that does nothing else, so that the files which it writes are no part of the work.
	onlyTests = regexp.MustCompile(`^(?:cd \S+ && )?` + testRunner + `(?:[^&;]|>&)*$`)
	// hidesResult matches what, after a runner, makes the exit code that of something else than the tests.
	hidesResult = regexp.MustCompile(`[|;\n]|[^&>]&(?:$|[^&>])|--(?:version|help|collect-only|no-run|list)\b`)
	quotedWord  = regexp.MustCompile(`'[^']*'|"[^"]*"`)
)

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
	// planMode is set while the last change of mode was to plan mode.
	planMode bool
	// hasSecret is set once any result has held the text of a secret.
	hasSecret bool
	// sentCheck is the last check that a message has named.
	sentCheck string

	work
	// Since the model's last own change, lapses counts the replies that stopped short, and failedEdits the steps
	// with an edit that did not work. Slips counts the last steps in a row in which another call did not work.
	lapses, failedEdits, slips int
	stepFailed                 bool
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
	// ranCommand is set once an MCP tool, or a command that is no test, has succeeded: it may have been all that was asked.
	ranCommand bool
	refused    bool
	check      *event.Check
	// failure is the output of check, if it failed.
	failure string
}

// catchUp reads the events that are new since its last call. A Rewind comes only between turns.
func (p *progress) catchUp(events []event.Event) {
	fresh := events[p.lastSeq:]
	for _, logged := range fresh {
		if change, ok := logged.Payload.(*event.ModeChange); ok { // No Rewind withdraws it.
			p.planMode = change.Mode == event.ModePlan
		}
	}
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
		if payload.Check != "" {
			p.sentCheck = payload.Check
		}
		if payload.Debate {
			return // No step answers it.
		}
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
		if len(p.calls) > 0 && !p.stepFailed {
			p.slips = 0
		}
		p.calls, p.guided, p.lastWords = payload.Calls, payload.Guided, payload.Text
		p.turnOpen, p.justChecked, p.stepFailed = true, false, false
		if payload.Lapse != "" {
			p.lapses++
		}
	case *event.ToolResult:
		p.hasSecret = p.hasSecret || payload.Secret
		for _, call := range p.calls {
			if call.ID == payload.Call {
				p.addResult(call, payload.Outcome)
			}
		}
	case *event.Subagent:
		if result, ok := payload.Event.Payload.(*event.ToolResult); ok {
			p.hasSecret = p.hasSecret || result.Secret
			p.refused = p.refused || result.Status == event.StatusRefused
			if len(result.Changes) > 0 {
				p.addChange()
				p.hasEdited = true
			}
		}
	case *event.Undo:
		p.outdateCheck()
	case *event.TurnEnd:
		// The check may have been stopped, and the user may mend its cause before Continue.
		p.unchecked = p.unchecked || (p.changed && !p.hasPassed())
		p.turnOpen = false
		p.forgive()
	}
}

// forgive gives the model all of its attempts again.
func (p *progress) forgive() {
	p.lapses, p.failedEdits, p.slips, p.failedChecks, p.justChecked = 0, 0, 0, 0, false
}

func (p *progress) addResult(call event.Call, outcome event.Outcome) {
	var args struct {
		Command, Cwd string
		Background   bool
	}
	if call.Name == "run_command" {
		_ = json.Unmarshal(call.Args, &args) // Arguments that do not decode name no command.
	}
	command := strings.TrimSpace(args.Command)
	isCheck := call.Check || (command != "" && command == p.checkCommand && path.Clean(args.Cwd) == "." && !args.Background)
	tests := testCommand.FindStringSubmatch(quotedWord.ReplaceAllString(command, "_"))

	if len(outcome.Changes) > 0 && !isCheck && !onlyTests.MatchString(command) {
		p.addChange()
		if !p.guided {
			p.hasEdited, p.lapses, p.failedEdits, p.slips = true, 0, 0, 0
		}
	}
	switch {
	case isCheck, tests != nil && !args.Background && !hidesResult.MatchString(tests[1]):
		p.addCheck(call, command, outcome)
		p.unchecked = p.changed && !isCheck
	case outcome.Status == event.StatusRefused:
		p.refused = true
	case command != "":
		p.ranCommand = p.ranCommand || (outcome.Status == event.StatusOK && tests == nil && len(outcome.Changes) == 0)
	case outcome.Status == event.StatusOK && event.IsMCPName(call.Name):
		p.ranCommand = true
	case outcome.Status == event.StatusError && !p.guided && !p.stepFailed:
		if p.stepFailed = true; isEdit(call) {
			p.failedEdits++
		} else {
			p.slips++
		}
	}
}

func (p *progress) addChange() {
	p.changed = true
	p.outdateCheck()
}

// outdateCheck notes that the files are no longer those on which the tests ran.
func (p *progress) outdateCheck() {
	p.unchecked = p.changed
	if p.check != nil {
		p.check = &event.Check{Command: p.check.Command, Result: event.CheckNotRun}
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

// hasPassed reports whether the tests pass on the files as they are.
func (p *progress) hasPassed() bool { return p.check != nil && p.check.Result == event.CheckPassed }

// failedSteps is the evidence that the model cannot make its own calls.
func (p *progress) failedSteps() int { return p.lapses + p.failedEdits + p.slips }

// mayChange reports whether there is a request, and plan mode neither held when it came nor holds now.
func (p *progress) mayChange() bool { return p.request != nil && !p.request.Plan && !p.planMode }
