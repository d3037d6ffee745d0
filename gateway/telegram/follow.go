package telegram

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"myai-relay/agentloop/event"
	"myai-relay/agentloop/problem"
	"myai-relay/gateway/telegram/rich"
	"myai-relay/relay/protocol"
)

const (
	// joining stands for the last event shown, until the log has been read to its end.
	joining = -1
	// maxListedFiles bounds the names in a remark on changed files.
	maxListedFiles = 20
)

// A session is what a chat knows of the conversation that it follows.
type session struct {
	id, workspace string
	// start is nil once the conversation exists.
	start      *protocol.NewConversation
	subscribed bool
	// seen is the last event received, and shown the last that went to the outbox.
	seen, shown int64
	live        protocol.Live
	// isCurrent says that the log has been read to its end since the last subscription.
	isCurrent bool
	prompts   []*prompt

	// The rest follows from the log.
	model        string
	used, window int
	planning     bool
	drivenHere   bool
	// isSentTask says that the task has no checkout to be merged into.
	isTask, isSentTask, isClosedTask bool
	// plan is the event that ended a turn with a plan, for as long as that plan stands.
	plan     int64
	lastText string
	turn
}

// A turn is what the log says of the turn under way.
type turn struct {
	began time.Time
	// tools names each call.
	tools   map[string]string
	changed map[string]bool
	// confined and unconfined count the commands that ran in the sandbox and outside it.
	confined, unconfined int
	// spoke says that the last step had something to show. finishing says that only the turn's end is to come.
	spoke, finishing bool
}

func newTurn() turn { return turn{tools: map[string]string{}, changed: map[string]bool{}} }

func newSession(saved savedSession) *session {
	return &session{
		id: saved.Conversation, workspace: saved.Workspace, start: saved.Start, shown: saved.Shown,
		live: protocol.Live{Phase: event.PhaseIdle}, turn: newTurn(),
	}
}

// isRunning and isCatchingUp are false for a nil session.
func (s *session) isRunning() bool    { return s != nil && s.live.Phase != event.PhaseIdle }
func (s *session) isCatchingUp() bool { return s != nil && s.subscribed && !s.isCurrent }

func (s *session) waitsForUser() bool {
	return slices.ContainsFunc(s.live.Calls, func(call protocol.LiveCall) bool { return call.Approval != nil || call.Questions != nil })
}

// follow shows an update. What it settles comes first, then its events, then what it asks.
func (c *chat) follow(update protocol.Update) error {
	s := c.session
	if s == nil || s.id != update.Conversation || update.After > s.seen {
		return nil // It was meant for a session that has been left.
	}
	if update.Live != nil {
		if unsaved := update.Live.Problem; update.Live.Phase == event.PhaseIdle && unsaved != nil && !reflect.DeepEqual(unsaved, s.live.Problem) {
			defer c.say(c.word(unsaved))
		}
		s.live = *update.Live
		c.settlePrompts(s)
	}
	for i, encoded := range update.Events {
		var ev event.Event
		if seq := update.After + int64(i) + 1; seq > s.seen {
			s.seen = seq
			if ev.UnmarshalJSON(encoded) == nil {
				c.take(s, ev)
			}
		}
	}
	if update.Live == nil {
		return nil
	}
	if s.isCurrent = true; s.shown == joining {
		c.deliver(s, outgoing{content: rich.Answer(s.lastText)})
	}
	c.raisePrompts(s)
	c.showProgress(s)
	return nil
}

func (c *chat) take(s *session, ev event.Event) {
	if s.start != nil {
		s.start = nil
		c.out.remember(func(saved *savedChat) { saved.Session.Start = nil })
	}
	if s.shown != joining && ev.Seq > s.shown {
		if messages := c.narrate(s, ev); len(messages) > 0 {
			c.out.show(nil) // Or a draft could slip in behind a last message.
			c.deliver(s, messages...)
		}
	}
	s.note(ev, c.messagePrefix())
}

// deliver records, once the messages are out, that a restart need not repeat them.
func (c *chat) deliver(s *session, messages ...outgoing) {
	shown := s.seen
	s.shown = shown
	c.out.sendThen(messages, func(saved *savedChat) {
		if saved.Session.Conversation == s.id {
			saved.Session.Shown = shown
		}
	})
}

// note brings what follows from the log up to date.
func (s *session) note(ev event.Event, ownPrefix string) {
	switch payload := ev.Payload.(type) {
	case *event.Start:
		s.model = payload.Model
	case *event.TaskStart:
		s.isTask, s.isSentTask = true, payload.Sent
	case *event.TaskEnd:
		s.isClosedTask = true
	case *event.ModelChange:
		s.model = payload.Model
	case *event.User:
		s.planning, s.drivenHere = payload.Plan, strings.HasPrefix(payload.ID, ownPrefix)
		s.plan, s.finishing = 0, false
		s.began = cmp.Or(s.began, time.UnixMilli(ev.At))
	case *event.Assistant:
		s.noteStep(payload)
	case *event.ToolResult:
		s.noteWork(payload)
	case *event.Subagent:
		s.noteWork(payload.Event.Payload)
	case *event.Argument:
		s.spoke = true
	case *event.Compaction:
		s.used, s.spoke = payload.TokensAfter, true
	case *event.Rewind:
		s.plan, s.lastText = 0, ""
	case *event.TurnEnd:
		if s.planning && payload.Reason == event.EndAnswered {
			s.plan = ev.Seq
		}
		s.turn = newTurn()
	}
}

func (s *session) noteStep(step *event.Assistant) {
	s.model, s.finishing = step.Model, len(step.Calls) == 0
	if used := step.Usage.PromptTokens + step.Usage.OutputTokens; used > 0 {
		s.used, s.window = used, step.Usage.Window
	}
	if s.spoke = strings.TrimSpace(step.Text) != ""; s.spoke {
		s.lastText = step.Text
	}
	s.noteWork(step)
}

// noteWork takes in the calls and the changes of the model, or of an agent that it runs.
func (t *turn) noteWork(payload event.Payload) {
	switch payload := payload.(type) {
	case *event.Assistant:
		for _, call := range payload.Calls {
			t.tools[call.ID] = call.Name
		}
	case *event.ToolResult:
		for _, change := range payload.Changes {
			t.changed[change.Path] = true
		}
		t.noteCommand(payload)
	}
}

// narrate returns what an event says. The session is as it was before the event.
func (c *chat) narrate(s *session, ev event.Event) []outgoing {
	switch payload := ev.Payload.(type) {
	case *event.User:
		if !strings.HasPrefix(payload.ID, c.messagePrefix()) && !ev.Withheld {
			return []outgoing{{content: rich.Document{rich.Title(c.text(fromElsewhere)), rich.Quote(rich.Text(payload.Text))}, silent: true}}
		}
	case *event.Assistant:
		if content := rich.Answer(payload.Text); !content.IsBlank() {
			return []outgoing{{content: content, silent: len(payload.Calls) > 0}}
		}
	case *event.Subagent:
		// Its report is for the model. What it says before a call may explain an approval.
		if step, ok := payload.Event.Payload.(*event.Assistant); ok && len(step.Calls) > 0 {
			return c.narrate(s, payload.Event)
		}
		if result, ok := payload.Event.Payload.(*event.ToolResult); ok {
			return c.blocked(result.Sandbox)
		}
	case *event.ToolResult:
		return c.blocked(payload.Sandbox)
	case *event.Argument:
		return []outgoing{c.argument(payload)}
	case *event.Compaction:
		return []outgoing{c.compaction(payload, ev.Withheld)}
	case *event.Notice:
		if payload.Code == problem.WindowFilling.Code && s.window > 0 {
			return []outgoing{silentRemark(c.text(windowFilling, min(100, s.used*100/s.window), tokens(s.used), tokens(s.window)))}
		}
		return []outgoing{silentRemark(c.word(problem.Restore(&payload.Cause, payload.Text)))}
	case *event.TaskStart:
		return []outgoing{c.taskStart(payload)}
	case *event.TaskEnd:
		return []outgoing{remark(c.text(taskClosed, c.text(taskWording(protocol.TaskState(payload.Outcome)))))}
	case *event.Unknown:
		return []outgoing{silentRemark(c.text(unknownEvent, payload.Type))}
	case *event.Rewind:
		return []outgoing{silentRemark(c.text(rewound))}
	case *event.Undo:
		if payload.Redo {
			return []outgoing{silentRemark(c.text(redone, listFiles(payload.Restored)))}
		}
		return []outgoing{silentRemark(c.text(undone, listFiles(payload.Restored)))}
	case *event.ModelChange:
		if s.model != "" { // The first change only names the host's default.
			return []outgoing{silentRemark(c.text(modelChanged, payload.Model))}
		}
	case *event.TurnEnd:
		return append(c.commandRights(&s.turn), c.ending(s, payload)...)
	}
	return nil
}

func (c *chat) argument(made *event.Argument) outgoing {
	if made.NoSides {
		return remark(c.text(noSides))
	}
	side := sideFor
	if made.Side == event.SideAgainst {
		side = sideAgainst
	}
	content := append(rich.Document{rich.Title(c.text(side, made.Model))}, rich.Answer(made.Text)...)
	if made.Cut != "" {
		content = append(content, rich.Text(c.text(endWording(event.EndCutShort))))
	}
	return outgoing{content: append(content, rich.Text(c.word(problem.Restore(made.Cause, made.Error))))}
}

func (c *chat) compaction(done *event.Compaction, withheld bool) outgoing {
	figures := c.text(compacted, tokens(done.TokensBefore), tokens(done.TokensAfter))
	if withheld {
		return silentRemark(figures)
	}
	if done.Summary == "" {
		return silentRemark(figures + " " + c.text(outputShed))
	}
	return outgoing{content: rich.Document{rich.Text(figures), rich.Folded(c.text(summary), rich.Answer(done.Summary))}, silent: true}
}

func (c *chat) ending(s *session, end *event.TurnEnd) (messages []outgoing) {
	if len(s.changed) > 0 {
		messages = append(messages, silentRemark(c.text(changedFiles, listFiles(slices.Sorted(maps.Keys(s.changed))))))
	}
	if end.Check != nil {
		messages = append(messages, remark(c.text(checkWording(end.Check.Result), end.Check.Command)))
	}
	if s.isTask && end.Reason == event.EndInterrupted {
		return messages // The host goes on by itself.
	}
	if end.Reason == event.EndAnswered {
		if !s.spoke && len(messages) == 0 {
			messages = append(messages, remark(c.text(endedInSilence)))
		}
		return messages
	}
	note, offer, after := remark(strings.TrimSpace(c.text(endWording(end.Reason))+" "+c.word(problem.Restore(end.Cause, end.Error)))), newCard(), s.seen
	resume := func() error {
		if c.session != s || s.seen != after {
			c.say(c.text(staleButton))
		} else if err := tell(c, protocol.Continue, protocol.TurnParams{Conversation: s.id, After: after}); err != nil {
			return err
		}
		c.withdraw(offer)
		return nil
	}
	return append(messages, c.attachButtons(offer, note, []button{{c.text(continueButton), resume}}))
}

func listFiles(paths []string) string {
	if len(paths) > maxListedFiles {
		return strings.Join(paths[:maxListedFiles], ", ") + ", …"
	}
	return strings.Join(paths, ", ")
}

func (c *chat) showProgress(s *session) {
	if !s.isRunning() || s.waitsForUser() || s.finishing {
		c.out.show(nil)
		return
	}
	s.began = cmp.Or(s.began, time.Now())
	c.out.show(&progress{phase: c.phase(s), began: s.began})
}
