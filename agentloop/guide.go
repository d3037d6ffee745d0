package agentloop

import (
	"context"
	"errors"
	"slices"

	"myai-relay/agentloop/event"
	"myai-relay/agentloop/guided"
	"myai-relay/agentloop/intent"
	"myai-relay/agentloop/problem"
	"myai-relay/agentloop/prompt"
)

const (
	// A model is guided after so many failed steps. One that has changed files by itself gets more.
	failedStepsToGuide, failedStepsToGuideProven = 2, 4
	// maxContextTokens bounds each message or attachment that a request may refer to.
	maxContextTokens = 250
	// maxEvictedTokens is the longest prompt that a side question may push out of the server's cache.
	maxEvictedTokens = 6000
)

// errTakenOver ends guided steps because the user refused one, wrote a message or turned plan mode on.
var errTakenOver = errors.New("the user stepped in")

// needsGuiding reports whether the evidence says that the model will not make the change with free calls.
func (t *turn) needsGuiding(ctx context.Context) bool {
	p := &t.progress
	if t.log.Workspace() == nil || !t.offers("read_file", "edit_file", "write_file") || t.asked() == intent.Answer {
		return false
	}
	if p.refused || (p.changed && !p.isFailing()) || t.guidedRequest == p.request {
		return false
	}
	switch {
	case t.log.HasWaiting():
		return t.startsGuided(ctx)
	case t.asked() != intent.Change:
		return false
	case p.hasEdited || t.loop.records.isProven(t.log.Model()):
		return p.failedSteps() >= failedStepsToGuideProven
	}
	return p.failedSteps() >= failedStepsToGuide || t.log.IsStuck()
}

// startsGuided reports whether a new message is to skip free calls. If the model cannot be reached, the first step says so.
func (t *turn) startsGuided(ctx context.Context) bool {
	request := t.progress.request
	if intent.NeedsCommands(request.Text) || len(prompt.ImagesOf(request)) > 0 {
		return false
	}
	info, _, err := t.loop.Describe(ctx, t.log.Model())
	if err != nil || !t.loop.records.startsGuided(info) {
		return false
	}
	if t.asked() == intent.Unclear && t.preparePrompt(ctx, false) == nil && t.progress.foundCode {
		t.askIntent(ctx)
	}
	return t.asked() == intent.Change
}

// stepRequest asks for the model's next message. A model that needs help gets no tools for a question
// that came with its code: given tools, it calls them at random instead of reading that code.
func (t *turn) stepRequest() Request {
	messages := t.log.Messages(t.visibleImages())
	message, _ := t.log.Waiting()
	if t.log.Workspace() == nil || !t.log.HasRetrieved() || t.asked() == intent.Change || message.Plan || !intent.IsQuestion(message.Text) || !t.loop.records.needsHelp(t.model.ModelInfo) {
		return t.model.request(messages, t.log.Tools())
	}
	messages[0].Text = prompt.AnsweringRole + prompt.Instructions(t.log.Workspace())
	return t.model.request(messages, nil)
}

// settleIntent has the model say whether a request of unclear wording was for a change, if it only speaks of one or fails.
// A model that has changed files by itself would have done so, and is not asked.
func (t *turn) settleIntent(ctx context.Context, r *reply) {
	p := &t.progress
	if p.failedSteps() == 0 && (len(r.Calls) > 0 || !intent.SpeaksOfChange(r.Text)) {
		return
	}
	if t.asked() != intent.Unclear || t.log.Workspace() == nil || !p.foundCode || p.changed || p.refused {
		return
	}
	if p.hasEdited || t.loop.records.isProven(t.log.Model()) || t.log.Tokens() > maxEvictedTokens {
		return
	}
	t.askIntent(ctx)
}

func (t *turn) askIntent(ctx context.Context) {
	request := t.progress.request
	t.intents[request] = intent.Answer
	if change, _ := guided.AsksForChange(ctx, guidedTurn{turn: t, request: request, unseen: true}, request.Text); change {
		t.intents[request] = intent.Change
	}
}

// guide does the rest of the turn in guided steps, unless the user steps in.
func (t *turn) guide(ctx context.Context) error {
	host := guidedTurn{turn: t, request: t.progress.request}
	t.guidedRequest = host.request
	if err := t.retrying(ctx, func() error { return t.preparePrompt(ctx, false) }, func() {}); err != nil || host.isTakenOver() {
		return err
	}
	saw, hadChanged := t.log.LastSeq(), t.progress.changed
	if err := t.append(event.NewNotice(problem.Guided)); err != nil {
		return err
	}
	err := guided.Run(ctx, host, t.guidedTask())
	isNotDone := errors.Is(err, guided.ErrNotDone)
	switch {
	case err != nil && !isNotDone && !errors.Is(err, errTakenOver):
		return err
	case errors.Is(err, errTakenOver), host.isTakenOver():
		return nil
	case !isNotDone, hadChanged:
		return t.append(t.finished())
	case t.log.HasWaiting():
		// A message that no step has seen would begin the same turn again.
		return t.append(host.stepOf(saw), &event.TurnEnd{Reason: event.EndNotDone})
	}
	return t.append(&event.TurnEnd{Reason: event.EndNotDone})
}

func (t *turn) guidedTask() guided.Task {
	p := &t.progress
	task := guided.Task{Request: p.request.Text, Workspace: t.log.Workspace()}
	if p.isFailing() {
		task.Failure = p.failure
	}
	if p.earlier != "" {
		task.Context = "Earlier, the user wrote: " + prompt.Head(p.earlier, maxContextTokens) + "\nYou answered: " + prompt.Head(p.answer, maxContextTokens) + "\n\n"
	}
	for _, attachment := range p.request.Attachments {
		task.Context += "Attached: " + attachment.Name + "\n" + prompt.Fenced(attachment.Language, prompt.Head(attachment.Text, maxContextTokens)) + "\n\n"
	}
	return task
}

// noteOutcome adds a turn to its model's record, if the model tried to make a change with free calls.
func (t *turn) noteOutcome(reason event.EndReason) {
	if t.freeSteps == 0 || t.log.Workspace() == nil || t.asked() != intent.Change {
		return
	}
	if t.guidedRequest != nil || reason == event.EndNotDone {
		t.loop.records.add(t.log.Model(), true)
	} else if reason == event.EndAnswered && t.progress.changed {
		t.loop.records.add(t.log.Model(), false)
	}
}

// A guidedTurn is the [guided.Host] of a turn.
type guidedTurn struct {
	*turn
	// request is the message that the guided steps are for.
	request *event.User
	// unseen keeps a question off the screens, which still show the reply that led to it.
	unseen bool
}

// isTakenOver reports whether the user has written again, or turned plan mode on.
func (g guidedTurn) isTakenOver() bool {
	g.catchUp()
	return g.progress.request != g.request || !g.progress.mayChange()
}

func (g guidedTurn) Ask(ctx context.Context, question guided.Question) (text string, complete bool, err error) {
	if g.isTakenOver() {
		return "", false, errTakenOver
	}
	// Every device gets the streams, and an answer may be a copy of a secret.
	show := !g.unseen && !g.progress.hasSecret
	request := Request{
		Model: g.model.Name, Window: g.model.window, Messages: question.Messages, NoThinking: true,
		Format: question.Format, Prefill: question.Prefill, Stop: question.Stop, MaxTokens: question.MaxTokens,
	}
	writer := &turn{loop: g.loop, conversation: asThinking{g.conversation}, tools: newToolbox(nil)}
	err = g.retrying(ctx, func() error {
		answer, err := writer.generate(ctx, request, show)
		text, complete = answer.Text, answer.Cut == ""
		if show {
			g.conversation.Stream(event.StreamThinking, "\n\n")
		}
		return err
	}, func() {})
	return text, complete && err == nil, err
}

func (g guidedTurn) Call(ctx context.Context, tool string, args any) (event.Outcome, error) {
	if !g.offers(tool) {
		return event.Outcome{Status: event.StatusError}, nil
	}
	outcome, err := g.run(ctx, newCall(tool, args))
	if err == nil && outcome.Status == event.StatusRefused {
		err = errTakenOver
	}
	return outcome, err
}

func (g guidedTurn) Check(ctx context.Context) (failure string, err error) {
	// A test command that the user refused is not offered again.
	if g.followCheck(); !g.canCheck() || g.declinedCheck {
		return "", nil
	}
	outcome, err := g.run(ctx, g.checkCall())
	g.declinedCheck = outcome.Status == event.StatusRefused
	return g.progress.failure, err
}

func (g guidedTurn) Find(ctx context.Context, text string) ([]event.Chunk, error) {
	return g.gather(ctx, text), ctx.Err()
}

// run logs a call as a step of its own, and returns its outcome.
func (g guidedTurn) run(ctx context.Context, call event.Call) (event.Outcome, error) {
	if g.isTakenOver() {
		return event.Outcome{}, errTakenOver
	}
	step := g.stepOf(g.log.LastSeq(), call)
	if err := g.append(step); err != nil {
		return event.Outcome{}, err
	}
	if err := g.runCalls(ctx, step.Calls); err != nil {
		return event.Outcome{}, err
	}
	for _, logged := range slices.Backward(g.conversation.Events()) {
		if result, ok := logged.Payload.(*event.ToolResult); ok && result.Call == call.ID {
			return result.Outcome, ctx.Err()
		}
	}
	return notRun, ctx.Err()
}

func (g guidedTurn) stepOf(saw int64, calls ...event.Call) *event.Assistant {
	return &event.Assistant{Model: g.model.Name, Calls: calls, Guided: true, Saw: saw, Usage: event.Usage{Window: g.model.window}}
}

// asThinking shows what a model writes for a guided step as thinking: the user sees progress, and no answer.
type asThinking struct{ Conversation }

func (c asThinking) Stream(_ event.StreamKind, text string) {
	c.Conversation.Stream(event.StreamThinking, text)
}
