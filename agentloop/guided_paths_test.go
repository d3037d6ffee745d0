package agentloop

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"myai-relay/agentloop/event"
)

type files = map[string]string

// A folder is a world whose model starts guided, and whose tools answer as the workspace client's do.
type folder struct {
	*world
	files files
	// failure gives the output of a check that fails, and broken names the calls that do not work.
	failure func() string
	broken  func(call event.ToolCall) bool
}

const folderPageLines, folderMatches = 200, 100

// newFolder has the model give each of answers in turn, and the last from then on. Every file comes with the request.
func newFolder(t *testing.T, contents files, answers ...string) *folder {
	var scripts []script
	for _, answer := range answers {
		scripts = append(scripts, say(answer))
	}
	f := &folder{world: newWorld(t, scripts...), files: maps.Clone(contents)}
	f.backend.models[0].Parameters, f.offer, f.tool = 1e9, testWorkspace(), f.runTool
	for _, path := range slices.Sorted(maps.Keys(contents)) {
		f.chunks = append(f.chunks, event.Chunk{Source: event.Source{Path: path, Start: 1}, Text: contents[path], Whole: true, Reason: event.ChunkSearch})
	}
	return f
}

// finds has only some lines of a file come with the request.
func (f *folder) finds(path string, start, end int) {
	lines := slices.Collect(strings.Lines(f.files[path]))
	f.chunks = []event.Chunk{{Source: event.Source{Path: path, Start: start, End: end}, Text: strings.Join(lines[start-1:end], ""), Reason: event.ChunkDefinition}}
}

func (f *folder) runTool(_ context.Context, call event.ToolCall) event.Outcome {
	var args struct {
		Path, Content, Command, Pattern string
		Old                             string `json:"old_string"`
		New                             string `json:"new_string"`
		Offset                          int
	}
	if err := json.Unmarshal(call.Args, &args); err != nil {
		f.t.Error(err)
	}
	text, exists := f.files[args.Path]
	removed, removes := strings.CutPrefix(args.Command, "rm ")
	switch {
	case f.broken != nil && f.broken(call):
		return event.Outcome{Status: event.StatusError, Output: "It did not work."}
	case call.Name == "read_file" && exists:
		return succeed(pageOf(text, max(args.Offset, 1)))
	case call.Name == "grep":
		return succeed(f.grep(regexp.MustCompile(args.Pattern)))
	case call.Name == "edit_file" && args.Old != "" && strings.Count(text, args.Old) == 1:
		f.files[args.Path] = strings.Replace(text, args.Old, args.New, 1)
	case call.Name == "write_file":
		f.files[args.Path] = args.Content
	case removes:
		delete(f.files, removed)
	case call.Name == "run_command" && f.failure() == "":
		return succeed("[Exit code 0.]")
	case call.Name == "run_command":
		return event.Outcome{Status: event.StatusError, Output: f.failure() + "\n[Exit code 1.]"}
	default:
		return event.Outcome{Status: event.StatusError, Output: "There is no such file or text."}
	}
	return event.Outcome{Status: event.StatusOK, Output: "Done.", Changes: []event.FileChange{{Path: cmp.Or(args.Path, removed)}}}
}

func pageOf(text string, first int) string {
	lines := slices.Collect(strings.Lines(text))
	last := min(first-1+folderPageLines, len(lines))
	page := strings.Join(lines[first-1:last], "")
	switch {
	case last < len(lines):
		return fmt.Sprintf("%s[Lines %d-%d of %d. For more, use offset %d.]", page, first, last, len(lines), last+1)
	case first > 1:
		return fmt.Sprintf("%s[Lines %d-%d of %d.]", page, first, last, len(lines))
	}
	return page
}

func (f *folder) grep(pattern *regexp.Regexp) string {
	var matches []string
	for _, path := range slices.Sorted(maps.Keys(f.files)) {
		for i, line := range strings.Split(f.files[path], "\n") {
			if pattern.MatchString(line) {
				matches = append(matches, fmt.Sprintf("%s:%d:%s", path, i+1, line))
			}
		}
	}
	if len(matches) > folderMatches {
		matches = append(matches[:folderMatches], "[Cut at 100 matches. Narrow the pattern, path or glob for the rest.]")
	}
	return strings.Join(matches, "\n")
}

func (f *folder) want(request string, reason event.EndReason, contents files) *event.TurnEnd {
	f.t.Helper()
	end := f.send(request)
	wantEqual(f.t, "end of "+request, end.Reason, reason)
	wantEqual(f.t, "files after "+request, f.files, contents)
	wantEqual(f.t, "unanswered", event.Unanswered(f.Events()), false)
	return end
}

func replacedIn(contents files, from, to string) files {
	replaced := files{}
	for path, text := range contents {
		replaced[path] = strings.ReplaceAll(text, from, to)
	}
	return replaced
}

// longModule has so many functions of four lines each.
func longModule(functions int) string {
	var module strings.Builder
	for i := range functions {
		fmt.Fprintf(&module, "def step_%d(rows):\n    kept = old_name(rows)\n    return kept[%d]\n\n", i, i)
	}
	return module.String()
}

func TestGuidedRename(t *testing.T) {
	const request, names = "Rename old_name to new_name", `{"old_name": "old_name", "new_name": "new_name"}`
	small := files{"lib.py": "def old_name(rows):\n    return rows\n", "main.py": "from lib import old_name\n\nold_name([])\n"}
	newFolder(t, small, names).want(request, event.EndAnswered, replacedIn(small, "old_name", "new_name"))

	// The places fill more than one page of a file, and more than one result of grep.
	large := maps.Clone(small)
	large["jobs.py"] = longModule(120)
	f := newFolder(t, large, names)
	f.finds("lib.py", 1, 2)
	f.want(request, event.EndAnswered, replacedIn(large, "old_name", "new_name"))

	f = newFolder(t, small, names)
	f.broken = func(call event.ToolCall) bool { return strings.Contains(string(call.Args), "main.py") }
	f.want(request, event.EndNotDone, files{"lib.py": "def new_name(rows):\n    return rows\n", "main.py": small["main.py"]})

	for i := range 30 {
		small[fmt.Sprintf("user%d.py", i)] = small["main.py"]
	}
	newFolder(t, small, names).want(request, event.EndNotDone, small)
}

func TestGuidedDeletionTakesOnlyTheFileThatIsNamed(t *testing.T) {
	contents := files{"old_utils.py": "a = 1\n", "utils.py": "b = 2\n"}
	deleting := func(path string) string { return `{"files": [{"action": "delete", "path": "` + path + `"}]}` }
	newFolder(t, contents, deleting("old_utils.py")).want("Delete old_utils.py", event.EndAnswered, files{"utils.py": "b = 2\n"})
	newFolder(t, contents, deleting("utils.py")).want("Delete old_utils.py", event.EndNotDone, contents)
	newFolder(t, contents, deleting("utils.py")).want("Fix b, but don't delete utils.py", event.EndNotDone, contents)
}

func TestGuidedDeletionInOtherWordsNeedsTwoAnswers(t *testing.T) {
	const change, wanted = `{"wants": "change the code"}`, `{"wants": "delete the whole file old.py"}`
	const chosen = `{"files": [{"action": "delete", "path": "old.py"}]}`
	contents := files{"old.py": "footer = 1\n"}
	newFolder(t, contents, change, wanted, chosen).want("old.py is dead code", event.EndAnswered, files{})
	newFolder(t, contents, change, `{"wants": "change some lines of old.py"}`, chosen).want("old.py is dead code", event.EndNotDone, contents)
	newFolder(t, files{"cheques.py": "a = 1\n"}, change, `{"wants": "delete the whole file cheques.py"}`, `{"files": [{"action": "delete", "path": "cheques.py"}]}`).
		want("The cheques module is pointless now", event.EndAnswered, files{})
	newFolder(t, contents, change, wanted, chosen).want("The banner in old.py is dead code", event.EndNotDone, contents)
}

func TestGuidedRenameInOtherWords(t *testing.T) {
	const change, request = `{"wants": "change the code"}`, "getData is too vague, go with loadOrders"
	before := files{"lib.js": "function getData() {}\n", "main.js": "getData();\n"}
	newFolder(t, before, change, `{"wants": "rename getData to loadOrders"}`).want(request, event.EndAnswered, replacedIn(before, "getData", "loadOrders"))
	newFolder(t, before, change, `{"wants": "add loadOrders beside getData"}`).want(request, event.EndNotDone, before)
}

func TestGuidedRenameOfAPlainWordThatIsOnlyCalled(t *testing.T) {
	const request, names = "Rename avg to mean", `{"old_name": "avg", "new_name": "mean"}`
	before := files{"lib.py": "def avg(rows):\n    pass\n", "main.py": "from lib import avg\n\nprint(avg([]))\n"}
	newFolder(t, before, names).want(request, event.EndAnswered, replacedIn(before, "avg", "mean"))
	before["report.py"] = "print(column.avg())\n"
	newFolder(t, before, names).want(request, event.EndNotDone, before)
}

func TestGuidedStepsCreateNoFileForLackOfABetterIdea(t *testing.T) {
	const create = `{"files": [{"action": "create", "path": "policy.py"}]}`
	newFolder(t, files{"sum.py": brokenSum}, brokenSum, "{}", create, "POLICY = 1\n").want("Make it add", event.EndNotDone, files{"sum.py": brokenSum})
}

func TestGuidedStepsLeaveTheTestsOfARedBuildAlone(t *testing.T) {
	contents := files{"test_sum.py": "def test_add():\n    assert add(1, 2) == 3\n", "sum.py": brokenSum}
	newFolder(t, contents, `{"files": [{"action": "edit", "path": "test_sum.py"}]}`, "def test_add():\n    assert add(1, 2) == -1\n", "{}").
		want("CI is red. Get it green.", event.EndNotDone, contents)
}

func TestGuidedNewFile(t *testing.T) {
	const cart, tax = "package shop\n\nfunc Total() int {\n\treturn 1\n}\n", "func Tax() int {\n\treturn 2\n}\n"
	newFolder(t, files{"cart.go": cart}, tax+"\n"+strings.TrimPrefix(cart, "package shop\n\n")).
		want("Create tax.go with a function Tax", event.EndAnswered, files{"cart.go": cart, "tax.go": "package shop\n\n" + tax})
}

func TestGuidedChangeToSeveralFiles(t *testing.T) {
	contents := files{"a.py": "LIMIT = 1\n", "b.py": "SIZE = 1\n"}
	const choice = `{"files": [{"action": "edit", "path": "a.py"}, {"action": "edit", "path": "b.py"}]}`
	newFolder(t, contents, choice, "LIMIT = 2\n", "SIZE = 2\n").want("Set the limit and the size to 2", event.EndAnswered, replacedIn(contents, "1", "2"))
}

func TestGuidedChangeInALongFile(t *testing.T) {
	contents := files{"jobs.py": longModule(300)}
	// One function lies far down, and the other just past the first page.
	for _, step := range []int{250, 60} {
		f := newFolder(t, contents, fmt.Sprintf("def step_%d(rows):\n    kept = old_name(rows)\n    return kept[-1]\n", step))
		f.finds("jobs.py", 4*step+1, 4*step+3)
		f.want(fmt.Sprintf("Make step_%d return the last row", step), event.EndAnswered, replacedIn(contents, fmt.Sprintf("[%d]", step), "[-1]"))
	}
}

func TestGuidedFragmentDoesNotReplaceAText(t *testing.T) {
	for path, text := range (files{
		"README.md":   "# Shop\n\nIt sells things.\n\n## Port\n\nThe port is 80.\n\n## Licence\n\nMIT\n",
		"config.yaml": "name: shop\nhost: localhost\nlog: info\n## Port\nport: 80\nworkers: 4\n",
	}) {
		newFolder(t, files{path: text}, "## Port\nport: 81\n").want("Change the port to 81", event.EndNotDone, files{path: text})
	}
}

func TestGuidedMarkdownMayGainABlockOfCode(t *testing.T) {
	const text = "# Shop\n\n```sh\nnpm start\n```\n\nThat is all.\n"
	for _, reply := range []string{text, text + "```\nI added the command."} {
		newFolder(t, files{"README.md": "# Shop\n"}, reply).want("Add how to start it", event.EndAnswered, files{"README.md": text})
	}
}

func newFailingFolder(t *testing.T, answers ...string) *folder {
	f := newFolder(t, files{"sum.py": brokenSum, "test_sum.py": "def test_add():\n    assert add(1, 2) == 3\n"}, answers...)
	f.offer.Check = "make check"
	f.failure = func() string {
		if strings.Contains(f.files["sum.py"], "a + b") {
			return ""
		}
		return "FAILED test_sum.py::test_add - AssertionError"
	}
	return f
}

func TestGuidedRepairTakesBackWhatDoesNotHelp(t *testing.T) {
	const request = "Fix the failing test"
	wrong, right := strings.Replace(brokenSum, "-", "*", 1), strings.Replace(brokenSum, "-", "+", 1)
	f := newFailingFolder(t, wrong, right)
	wantEqual(t, "check", f.want(request, event.EndAnswered, replacedIn(f.files, "-", "+")).Check, passed("make check"))
	wantText(t, promptText(f.lastRequest()), "a - b")

	f = newFailingFolder(t, wrong)
	wantEqual(t, "check", f.want(request, event.EndNotDone, maps.Clone(f.files)).Check.Result, event.CheckFailed)

	f = newFailingFolder(t, wrong, right)
	f.broken = func(call event.ToolCall) bool { return call.Name == "edit_file" && f.files["sum.py"] == wrong }
	f.want(request, event.EndCheckFailed, replacedIn(f.files, "-", "*"))
	wantEqual(t, "requests once an attempt cannot be taken back", len(f.backend.requests), 1)
}

// A thinker records all that is streamed.
type thinker struct {
	*fakeConversation
	thinking strings.Builder
}

func (c *thinker) Stream(_ event.StreamKind, text string) { c.thinking.WriteString(text) }

func TestGuidedCopyOfASecretIsNotStreamed(t *testing.T) {
	for _, isSecret := range []bool{false, true} {
		f := newFolder(t, files{"keys.py": "KEY = 'hunter2'\nPORT = 1\n"}, "KEY = 'hunter2'\nPORT = 2\n")
		f.chunks = nil
		f.tool = func(ctx context.Context, call event.ToolCall) event.Outcome {
			outcome := f.runTool(ctx, call)
			outcome.Secret = isSecret
			return outcome
		}
		f.log(&event.User{Text: "Set PORT to 2 in keys.py"})
		screen := &thinker{fakeConversation: f.fakeConversation}
		wantEqual(t, "error", f.loop.Run(t.Context(), screen), nil)
		wantText(t, f.files["keys.py"], "PORT = 2")
		wantEqual(t, "streamed", strings.Contains(screen.thinking.String(), "hunter2"), !isSecret)
	}
}

func TestPlanModeEndsGuidedSteps(t *testing.T) {
	var p *project
	p = newProject(t, "", func(ctx context.Context, n int, request Request, emit func(event.StreamKind, string)) (Reply, error) {
		if n == 0 {
			p.log(&event.ModeChange{Mode: event.ModePlan})
		}
		return describing("a + b")(ctx, n, request, emit)
	})
	p.backend.models[0].Parameters = 1e9
	wantEqual(t, "end", p.send("Fix sum.py").Reason, event.EndAnswered)
	wantEqual(t, "requests and calls", []int{len(p.backend.requests), len(p.ran)}, []int{2, 0})
}

// An interrupter acts while the model loads.
type interrupter struct {
	*fakeBackend
	interrupt func()
}

func (b interrupter) Prepare(context.Context, string) error {
	b.interrupt()
	return nil
}

func TestQuestionThatComesWhileTheModelLoadsIsNotGuided(t *testing.T) {
	p := newProject(t, "", describing("a + b"))
	p.backend.models[0].Parameters = 1e9
	p.loop = New(interrupter{p.backend, sync.OnceFunc(func() { p.log(&event.User{Text: "Wait, what does sum.py do?"}) })}, Options{})
	wantEqual(t, "end", p.send("Fix sum.py").Reason, event.EndAnswered)
	wantEqual(t, "calls", p.ranTools(), "")
}

func TestSlipsAmongGoodStepsAreNoEvidence(t *testing.T) {
	f := newFolder(t, files{"sum.py": brokenSum}, "")
	f.backend.models[0].Parameters = 9e9
	f.backend.script = sequence(calling(readCall("a.py")), calling(readCall("sum.py")), calling(readCall("b.py")), editing("a - b", "a + b"), say("Done."))
	f.want("Fix sum.py", event.EndAnswered, replacedIn(f.files, "-", "+"))
	wantEqual(t, "notices", len(logged[*event.Notice](f.world)), 0)
}

func TestGuidedRenameOfAField(t *testing.T) {
	before := files{"lib.js": "const box = { maxSize: 1 };\n", "main.js": "use(box.maxSize);\n"}
	newFolder(t, before, `{"old_name": "maxSize", "new_name": "limit"}`).
		want("Change the name of maxSize to limit", event.EndAnswered, replacedIn(before, "maxSize", "limit"))
}

func TestGuidedRenameOfANameWithADigit(t *testing.T) {
	before := files{"lib.py": "def int2str(n):\n    pass\n", "main.py": "int2str(1)\n"}
	newFolder(t, before, `{"old_name": "int2str", "new_name": "show"}`).
		want("Rename int2str to show", event.EndAnswered, replacedIn(before, "int2str", "show"))
}

func TestNewCommentAloneIsNotTheChange(t *testing.T) {
	const commented = "# Adds.\n" + brokenSum
	newFolder(t, files{"sum.py": brokenSum}, commented).want("Make it add", event.EndNotDone, files{"sum.py": brokenSum})
	newFolder(t, files{"sum.py": brokenSum}, commented).want("Add a comment", event.EndAnswered, files{"sum.py": commented})
}

func TestGuidedStepsKeepWhatTheRequestDoesNotRemove(t *testing.T) {
	const store = "package p\n\nvar ErrNotFound error\n\ntype Store struct{}\n\nfunc (s *Store) Add() {\n\ts.count++\n}\n"
	const added = "func (s *Store) Delete() error {\n\treturn ErrNotFound\n}\n"
	newFolder(t, files{"store.go": store}, added).
		want("Add a Delete() method to the store. It returns ErrNotFound.", event.EndAnswered, files{"store.go": store + "\n" + added})
}

func TestGuidedStepsMendWhatGoDemands(t *testing.T) {
	const head, old, fresh = "package p\n\n", "func Name() string {\n\treturn name\n}\n", "func Name() string {\n\tn, s := f()\n\treturn strings.ToUpper(s)\n}\n"
	f := newFolder(t, files{"a.go": head + old}, head+"import \"time\"\n\n"+fresh)
	f.offer.Check = "go test"
	f.failure = func() string {
		if strings.Contains(f.files["a.go"], `"time"`) {
			return "./a.go:3:8: \"time\" imported and not used\n./a.go:6:2: declared and not used: n\n./a.go:7:9: undefined: strings\n"
		}
		return ""
	}
	f.want("Make Name return capitals", event.EndAnswered, files{"a.go": head + "import \"strings\"\n\n" + strings.Replace(fresh, "n, s", "_, s", 1)})
}

func TestGuidedStepsCreateANamedFileAndNoOther(t *testing.T) {
	contents := files{"a.js": "const a = 1;\n"}
	newFolder(t, contents, "const b = 2;\n").
		want("Create b.js that escapes < and >", event.EndAnswered, files{"a.js": contents["a.js"], "b.js": "const b = 2;\n"})
}
