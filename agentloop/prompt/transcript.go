package prompt

import (
	"cmp"
	"slices"

	"myai-relay/agentloop/event"
	"myai-relay/agentloop/problem"
)

// A Transcript is the prompt that a log stands for, and what else a turn must
// know of that log. It is a pure function of the events, and reads each of them
// once. So the prompt is the same after a restart, and only grows at its end.
type Transcript struct {
	read    int   // how many events it has read
	lastSeq int64 // the last of them

	start *event.Start
	model string
	tools []event.Tool
	specs []event.ToolSpec
	// fixed estimates the system prompt and the tools, and body the entries.
	fixed, body int
	// scale turns estimates into the server's counts.
	scale float64

	entries []*entry
	// settled is how many entries a step has seen or made. The others wait for the next step.
	settled  int
	lastStep *entry

	// turn is the message that began the current turn, or the last one. message is its ID, and typed its command.
	turn     int64
	message  string
	typed    string
	turnOpen bool
	lastEnd  int64
	// planning is the mode of the last message, and stepPlanning that of the last one that a step saw.
	planning, stepPlanning bool
	toldFilling            bool

	guard  loopGuard
	record record
}

// CatchUp reads the events that are new since its last call.
func (t *Transcript) CatchUp(events []event.Event) {
	fresh := events[t.read:]
	if slices.ContainsFunc(fresh, event.Is[*event.Rewind]) {
		*t, fresh = Transcript{}, event.Visible(events)
	}
	for _, ev := range fresh {
		t.apply(ev)
	}
	t.read, t.lastSeq = len(events), events[len(events)-1].Seq
}

func (t *Transcript) apply(ev event.Event) {
	switch payload := ev.Payload.(type) {
	case *event.Start:
		t.start, t.model, t.scale = payload, payload.Model, 1
		if outline := outlineText(payload.Workspace); outline != "" {
			t.addWaiting(ev.Seq, userEntry(outline))
		}
		t.setTools(payload.Tools)
	case *event.TaskStart:
		t.startTask(ev.Seq, payload)
	case *event.ToolsChange:
		t.setTools(payload.Tools)
	case *event.ModelChange:
		t.model, t.scale, t.toldFilling = payload.Model, 1, false
	case *event.User:
		t.addUser(ev.Seq, payload)
	case *event.Undo:
		t.addWaiting(ev.Seq, userEntry(undoText(payload)))
	case *event.Retrieval:
		if message := t.waitingMessage(); message != nil {
			t.body -= message.tokens
			message.retrieved(payload.Chunks)
			t.body += message.tokens
		}
	case *event.Assistant:
		t.addStep(ev.Seq, payload)
	case *event.ToolResult:
		t.addResult(ev.Seq, payload)
	case *event.Subagent:
		if result, ok := payload.Event.Payload.(*event.ToolResult); ok {
			t.record.addCall(event.Call{}, result.Outcome)
		}
	case *event.Argument:
		t.addArgument(payload)
	case *event.Compaction:
		t.compact(payload)
	case *event.Notice:
		t.toldFilling = t.toldFilling || payload.Code == problem.WindowFilling.Code
	case *event.TurnEnd:
		t.turnOpen, t.lastEnd, t.guard = false, ev.Seq, loopGuard{}
	}
}

func (t *Transcript) addUser(seq int64, user *event.User) {
	e := userEntry(userText(user, t.planning))
	if e.user = user; user.Debate {
		e.debate = newDebate(seq, user)
		e.retell(e.debate.text())
	} else {
		t.planning = user.Plan
	}
	e.measure()
	t.addWaiting(seq, e)
	t.guard = loopGuard{}
	if !t.turnOpen {
		t.turn, t.message, t.typed, t.turnOpen = seq, user.ID, user.Typed, true
	}
}

// addArgument puts an argument beside its question, unless a summary has replaced that.
func (t *Transcript) addArgument(argument *event.Argument) {
	for _, e := range t.entries {
		if e.debate != nil && e.seq == argument.Question {
			t.body -= e.tokens
			e.debate.Arguments[argument.Side] = argument
			e.retell(e.debate.text())
			t.body += e.tokens
		}
	}
}

func (t *Transcript) addWaiting(seq int64, e *entry) {
	e.seq, e.place = seq, seq
	t.entries = append(t.entries, e)
	t.body += e.tokens
}

// addStep puts a step after what it saw, and ahead of messages that came while it was being written.
func (t *Transcript) addStep(seq int64, step *event.Assistant) {
	seen := t.settled
	for ; seen < len(t.entries) && t.entries[seen].seq <= step.Saw; seen++ {
		if message := t.entries[seen]; message.user != nil {
			t.stepPlanning = message.user.Plan
			if !t.turnOpen {
				t.turn, t.message, t.typed = message.seq, message.user.ID, message.user.Typed
			}
		}
	}
	if nudge := nudgeAfter(t.entries[:seen]); nudge != nil {
		nudge.place = seq
		t.insert(seen, nudge)
		seen++
	}
	t.calibrate(step.Usage.PromptTokens, t.fixed+t.body-sumTokens(t.entries[seen:]))
	t.lastStep, t.settled, t.turnOpen = stepEntry(step), seen+1, true
	t.insert(seen, t.lastStep)
	t.placeLastStep(seq)
	t.guard.beginStep()
}

func (t *Transcript) insert(index int, e *entry) {
	t.entries = slices.Insert(t.entries, index, e)
	t.body += e.tokens
}

func (t *Transcript) placeLastStep(seq int64) {
	t.lastStep.place = seq
	for _, waiting := range t.entries[t.settled:] {
		waiting.place = seq + 1
	}
}

// addResult fills in a result at its call's place, whatever order the results came in.
func (t *Transcript) addResult(seq int64, result *event.ToolResult) {
	e := t.lastStep
	if e == nil {
		return
	}
	i := slices.IndexFunc(e.messages, func(m Message) bool { return m.Answers.ID == result.Call })
	if i < 0 {
		return
	}
	call := e.messages[i].Answers
	text := cmp.Or(result.Output, "("+string(result.Status)+", no output)")
	// The step's own window keeps the cut the same for good.
	if window := e.step.Usage.Window; window > 0 && call.Name == commandTool && result.Status == event.StatusError {
		text = ClipOutput(text, t.ResultBudget(window))
	} else if window > 0 {
		text = Clip(text, t.ResultBudget(window), "Ask for a smaller part to see them.")
	}
	if result.Status == event.StatusError {
		e.failed = append(e.failed, call.ID)
	}
	if call.Check && result.Status == event.StatusError {
		text += checkFailedNote
	}
	if t.guard.observe(call, result.Outcome) >= warnAtRepeat {
		text += repeatWarning
	}
	text += t.addInstructions(result.Instructions)
	e.messages[i].Text = text
	tokens := EstimateTokens(text)
	if result.Image != "" {
		e.pictures = append(e.pictures, resultPicture{result.Image, Head(result.Output, shedTokens)})
		tokens += imageTokens
	}
	e.tokens += tokens
	t.body += tokens
	t.placeLastStep(seq)
	t.record.addCall(call, result.Outcome)
}

func (t *Transcript) compact(compaction *event.Compaction) {
	covered := 0
	for covered < len(t.entries) && t.entries[covered].place <= compaction.Through {
		covered++
	}
	if compaction.Summary != "" {
		t.record.addSummary(t.entries[:covered], compaction.Summary)
		t.settled = max(t.settled-covered, 0) + 1
	}
	t.entries = compacted(t.entries, covered, compaction)
	t.body = sumTokens(t.entries)
}

// compacted returns entries with the first so many shed, or replaced by a summary.
func compacted(entries []*entry, covered int, compaction *event.Compaction) []*entry {
	if compaction.Summary != "" {
		summary := userEntry(compaction.Summary)
		summary.place = compaction.Through
		return append([]*entry{summary}, entries[covered:]...)
	}
	entries = slices.Clone(entries)
	for i, e := range entries[:covered] {
		entries[i] = e.shed()
	}
	return entries
}

// nudgeAfter returns the message that has the model go on, if entries end with its own words.
func nudgeAfter(entries []*entry) *entry {
	if len(entries) == 0 {
		return nil
	}
	last := entries[len(entries)-1].step
	if last == nil || len(last.Calls) > 0 {
		return nil
	}
	return userEntry(nudgeText(last))
}

// waitingMessage returns the newest message from a person that no step has seen, or nil.
func (t *Transcript) waitingMessage() *entry {
	for _, e := range slices.Backward(t.entries[t.settled:]) {
		if e.user != nil && e.debate == nil {
			return e
		}
	}
	return nil
}

// Messages returns the prompt. It leaves out the pictures that it is not given, by hash.
func (t *Transcript) Messages(images map[string][]byte) []Message {
	return t.messagesOf(t.entries, images)
}

// WarmingMessages is the prompt with a stand-in for the next message, since templates expect one at the end.
func (t *Transcript) WarmingMessages() []Message {
	return t.messagesOf(append(slices.Clip(t.entries), userEntry("Hi")), nil)
}

func (t *Transcript) messagesOf(entries []*entry, images map[string][]byte) []Message {
	messages := make([]Message, 1, 2*len(entries)+2)
	messages[0] = Message{Role: RoleSystem, Text: t.start.System}
	for _, e := range entries {
		messages = append(messages, e.withImages(images)...)
	}
	if nudge := nudgeAfter(entries); nudge != nil {
		messages = append(messages, nudge.messages...)
	}
	return messages
}
