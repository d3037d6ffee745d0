package prompt

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"myai-relay/agentloop/event"
)

const notesHeading = "\n\nYour notes:\n"

// A record holds what must outlive any summary. It is taken from the log and not
// from the model, which may forget the task or reword it. The zero value is ready for use.
type record struct {
	// said holds the user's messages that summaries have replaced, oldest first.
	said []string
	// changed and read map a path to when it was last touched, counted in calls.
	changed, read map[string]int
	calls         int
	// failure is the last command that failed, with its output, until that command succeeds.
	failure struct{ command, output string }
	todos   event.Todos
	// notes is what the model wrote for the last summary.
	notes string
}

func (r *record) addCall(call event.Call, outcome event.Outcome) {
	if r.calls++; r.changed == nil {
		r.changed, r.read = map[string]int{}, map[string]int{}
	}
	for _, change := range outcome.Changes {
		r.changed[change.Path] = r.calls
	}
	switch subject, ok := subjectOf(call), outcome.Status == event.StatusOK; {
	case call.Name == "read_file" && ok:
		r.read[subject] = r.calls
	case call.Name == event.TodoTool && ok:
		r.todos = event.Todos{}
		_ = json.Unmarshal(call.Args, &r.todos) // The tool has accepted them.
	case call.Name == commandTool && outcome.Status == event.StatusError:
		r.failure.command, r.failure.output = subject, outcome.Output
	case call.Name == commandTool && ok && subject == r.failure.command:
		r.failure.command = ""
	}
}

// subjectOf returns what a call is about.
func subjectOf(call event.Call) string {
	var args struct{ Path, Command, Pattern string }
	_ = json.Unmarshal(call.Args, &args) // A call that was rejected may have any arguments.
	return cmp.Or(args.Command, args.Pattern, args.Path, string(call.Args))
}

// state says what is wrong and what remains, in about budget tokens.
func (r *record) state(budget int) string {
	var state string
	if r.failure.command != "" {
		state = "\n\nThe last run of `" + brief(r.failure.command, budget/8) + "` failed:\n" + ClipOutput(r.failure.output, budget/2)
	}
	if len(r.todos.Open) > 0 {
		state += "\n\nStill to do:\n- " + Clip(strings.Join(r.todos.Open, "\n- "), budget/2, "")
	}
	if len(r.todos.Done) > 0 {
		state += "\n\nDone: " + brief(strings.Join(r.todos.Done, "; "), budget/8)
	}
	return state
}

func (r *record) addSummary(replaced []*entry, summary string) {
	r.said = append(r.said, wordsOf(replaced)...)
	if i := strings.LastIndex(summary, notesHeading); i >= 0 {
		r.notes = strings.TrimSuffix(summary[i+len(notesHeading):], "\n\n"+planReminder)
	}
}

// summary is the text, of about budget tokens, that stands in for entries and for what earlier summaries replaced.
func (r *record) summary(entries []*entry, notes string, budget int) string {
	facts := listFiles("Files changed", r.changed, budget/8) + listFiles("Files read", r.read, budget/16) + lastCalls(entries, budget/8) + r.state(budget/4)
	if notes = cmp.Or(notes, r.notes); notes != "" {
		facts += notesHeading + Clip(notes, budget/3, "")
	}
	const heading = "[Summary of the conversation so far. Carry on from here.]\n\nThe user's messages:"
	said := slices.Concat(r.said, wordsOf(entries))
	return heading + quoteUser(said, budget-EstimateTokens(heading+facts)) + facts
}

func wordsOf(entries []*entry) []string {
	var said []string
	for _, e := range entries {
		if e.user == nil {
			continue
		}
		words := []string{e.user.Text}
		for _, attachment := range e.user.Attachments {
			words = append(words, "[Attached: "+attachment.Name+"]")
		}
		said = append(said, strings.Join(words, " "))
	}
	return said
}

// quoteUser quotes the first message, which sets the task, and the latest ones.
// Long messages are cut to one length, so that short ones stay whole.
func quoteUser(said []string, budget int) string {
	const leastPerMessage = 60
	sizes := make([]int, len(said))
	for i, words := range said {
		sizes[i] = EstimateTokens(words) + 2
	}
	// Leave out the oldest messages but the first, until the others get their least.
	from, needed := len(said), 0
	for from > 1 && (from == len(said) || needed+2*leastPerMessage <= budget) {
		from--
		needed += min(sizes[from], leastPerMessage)
	}
	if from > 1 {
		said = slices.Concat(said[:1], []string{fmt.Sprintf("[%d messages cut]", from-1)}, said[from:])
		sizes = slices.Concat(sizes[:1], []int{messageTokens}, sizes[from:])
	}
	share := fairShare(sizes, budget)
	var quoted strings.Builder
	for _, words := range said {
		quoted.WriteString("\n- " + Clip(words, max(share, leastPerMessage)-2, ""))
	}
	return quoted.String()
}

// fairShare returns the largest cap under which sizes add up to no more than budget.
func fairShare(sizes []int, budget int) int {
	left := budget
	for i, size := range slices.Sorted(slices.Values(sizes)) {
		if share := left / (len(sizes) - i); size > share {
			return share
		}
		left -= size
	}
	return budget
}

// listFiles names the files that were touched last.
func listFiles(title string, touched map[string]int, budget int) string {
	if len(touched) == 0 {
		return ""
	}
	paths := make([]string, 0, len(touched))
	for path := range touched {
		paths = append(paths, path)
	}
	slices.SortFunc(paths, func(a, b string) int { return cmp.Or(touched[b]-touched[a], strings.Compare(a, b)) })
	for i, path := range paths {
		if budget -= EstimateTokens(path) + 1; budget < 0 && i > 0 {
			paths = append(paths[:i], fmt.Sprintf("and %d more", len(paths)-i))
			break
		}
	}
	return "\n\n" + title + ": " + strings.Join(paths, ", ")
}

// lastCalls tells the model where it was.
func lastCalls(entries []*entry, budget int) string {
	const maxCalls, partTokens = 5, 20
	var lines []string
	for _, e := range slices.Backward(entries) {
		for _, message := range slices.Backward(e.messages) {
			if message.Role != RoleTool || len(lines) == maxCalls || budget < 0 {
				continue
			}
			line := fmt.Sprintf("\n- %s %s: %s", message.Answers.Name, brief(subjectOf(message.Answers), 3*partTokens), brief(ending(message), partTokens))
			if budget -= EstimateTokens(line); budget >= 0 {
				lines = append(lines, line)
			}
		}
	}
	if len(lines) == 0 {
		return ""
	}
	slices.Reverse(lines)
	return "\n\nLast calls:" + strings.Join(lines, "")
}

// ending is what a result comes to: a command's last line, and the start of any other.
func ending(result Message) string {
	if result.Answers.Name != commandTool {
		return result.Text
	}
	output := strings.TrimSuffix(strings.TrimSuffix(result.Text, repeatWarning), checkFailedNote)
	return output[strings.LastIndexByte(output, '\n')+1:]
}

// brief returns the start of a text on one line.
func brief(text string, tokens int) string {
	start := Head(text, tokens)
	if start != text {
		start += "…"
	}
	return strings.Join(strings.Fields(start), " ")
}

// ChangedFiles names the files that the calls among events changed, as a paragraph of about so many tokens.
func ChangedFiles(events []event.Event, budget int) string {
	var files record
	for _, logged := range events {
		if result, ok := logged.Payload.(*event.ToolResult); ok {
			files.addCall(event.Call{}, result.Outcome)
		}
	}
	return listFiles("Files changed", files.changed, budget)
}
