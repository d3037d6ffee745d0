package agentloop

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"time"

	"myai-relay/agentloop/event"
	"myai-relay/agentloop/prompt"
)

const (
	// maxSteeringTokens bounds what an agent is shown of a message that came during its task.
	maxSteeringTokens = 500
	// maxChangedTokens bounds the list of files at the end of a report.
	maxChangedTokens = 200
)

const (
	rolePrompt      = "Do the task yourself with the tools. Never invent results. Your last message is your report: nothing else that you write or read is passed on."
	steeringHeading = "[The user has just written this. Follow what concerns your task, and leave the rest to others.]\n"
)

// delegate runs the agent that the workspace briefed for a task call, and returns its report.
func (t *turn) delegate(ctx context.Context, call event.ToolCall, brief *event.Brief) event.Outcome {
	var args struct{ Prompt string }
	if err := json.Unmarshal(call.Args, &args); err != nil {
		return event.Outcome{Status: event.StatusError, Output: Sentence(err)}
	}
	model := cmp.Or(t.loop.options.Models[brief.Model], t.log.Model())
	agent := &subagent{Conversation: t.conversation, call: call, brief: brief, heard: t.log.LastStep().Saw}
	err := agent.Append(agentStart(model, brief, &t.log), &event.User{Text: args.Prompt, Plan: call.Plan})
	if err == nil {
		err = t.loop.take(ctx, agent, (*turn).run)
	}
	if err != nil {
		return event.Outcome{Status: event.StatusUnknown, Output: "The agent's work could not be saved, and may have partly taken effect. " + Sentence(err)}
	}
	outcome := report(agent.Events())
	if brief.WantsReport && outcome.Status == event.StatusOK {
		outcome.Output += t.showReport(ctx, call, outcome.Output)
	}
	return outcome
}

// showReport returns what the workspace's hooks have to say of a task that has ended.
func (t *turn) showReport(ctx context.Context, call event.ToolCall, text string) string {
	call.ID, call.Report = call.ID+"/report", &text
	if remarks := t.conversation.RunTool(ctx, call); remarks.Status == event.StatusOK {
		return remarks.Output
	}
	return ""
}

// agentStart offers an agent its own tools, but never task: agents do not nest.
func agentStart(model string, brief *event.Brief, outer *prompt.Transcript) *event.Start {
	role := strings.TrimSpace(prompt.PlainText(brief.Prompt) + "\n\n" + rolePrompt)
	tools := slices.DeleteFunc(slices.Clone(outer.Offered()), func(tool event.Tool) bool {
		return tool.Name == task || !slices.Contains(brief.Tools, tool.Name)
	})
	return &event.Start{Model: model, System: prompt.System(role, outer.Workspace()), Tools: tools}
}

// report is what the delegating model reads of an agent's finished log.
func report(events []event.Event) event.Outcome {
	var text string
	for _, ev := range events {
		if message, ok := ev.Payload.(*event.Assistant); ok {
			text = cmp.Or(strings.TrimSpace(message.Text), text)
		}
	}
	text += prompt.ChangedFiles(events, maxChangedTokens)

	status, problem := event.StatusError, ""
	switch end := events[len(events)-1].Payload.(*event.TurnEnd); end.Reason {
	case event.EndAnswered:
		status = event.StatusOK
	case event.EndCutShort:
		status, problem = event.StatusOK, "[This report ran out of room, and its end is missing.]"
	case event.EndStopped, event.EndInterrupted:
		status, problem = event.StatusCancelled, "The agent was stopped before it finished."
	case event.EndStepLimit:
		problem = "The agent used up its steps before it finished. Give it a smaller task."
	default:
		problem = "The agent did not finish. " + end.Error
	}
	return event.Outcome{Status: status, Output: strings.TrimSpace(problem + "\n\n" + strings.TrimSpace(text))}
}

// A subagent is the [Conversation] of an agent at work on a task. Its log is
// kept within that of the conversation that delegated, whose other methods it shares.
type subagent struct {
	Conversation
	call  event.ToolCall
	brief *event.Brief

	mu     sync.Mutex
	events []event.Event
	// heard is the last event of the outer log whose message the agent has, or has no need of.
	heard int64
}

func (s *subagent) Events() []event.Event {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clip(s.events)
}

// Append passes the user's new messages on along with results, so that they
// steer the agent's next step but never take the place of its report.
func (s *subagent) Append(payloads ...event.Payload) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, ok := payloads[len(payloads)-1].(*event.ToolResult); ok {
		outer := s.Conversation.Events()
		for _, message := range messagesIn(outer[s.heard:]) {
			s.call.Plan = s.call.Plan || message.Plan
			text := steeringHeading + prompt.Clip(message.Text, maxSteeringTokens, "")
			payloads = append(slices.Clip(payloads), &event.User{Text: text, Plan: s.call.Plan})
		}
		s.heard = int64(len(outer))
	}
	events, wrapped := wrap(s.call.ID, s.events, payloads)
	if err := s.Conversation.Append(wrapped...); err != nil {
		return err
	}
	s.events = events
	return nil
}

func (s *subagent) RunTool(ctx context.Context, call event.ToolCall) event.Outcome {
	s.mu.Lock()
	// Plan mode begins as soon as it is asked for, and outlasts the task.
	unheard := messagesIn(s.Conversation.Events()[s.heard:])
	call.Plan = s.call.Plan || slices.ContainsFunc(unheard, func(message *event.User) bool { return message.Plan })
	call.Agent, call.Turn, call.Message, call.Typed = s.brief.Agent, s.call.Turn, s.call.Message, s.call.Typed
	s.mu.Unlock()
	return s.Conversation.RunTool(ctx, call)
}

// Search finds nothing for an agent that may not search.
func (s *subagent) Search(ctx context.Context, query Query) ([]event.Chunk, error) {
	if query = s.narrow(query); query.NoIndex {
		return nil, nil
	}
	return s.Conversation.Search(ctx, query)
}

func (s *subagent) Gather(ctx context.Context, query Query, budget prompt.RetrievalBudget) (Gathered, error) {
	return s.Conversation.Gather(ctx, s.narrow(query), budget)
}

// narrow puts a query under the agent's limits.
func (s *subagent) narrow(query Query) Query {
	query.Reader = event.Reader{Turn: s.call.Turn, Typed: s.call.Typed, Agent: s.brief.Agent}
	query.NoIndex = !slices.Contains(s.brief.Tools, searchCodebase)
	return query
}

func messagesIn(events []event.Event) []*event.User {
	var messages []*event.User
	for _, ev := range events {
		if message, ok := ev.Payload.(*event.User); ok {
			messages = append(messages, message)
		}
	}
	return messages
}

// wrap numbers payloads after an agent's log. It returns the longer log, and what the outer one is to get.
func wrap(task string, events []event.Event, payloads []event.Payload) (longer []event.Event, wrapped []event.Payload) {
	for _, payload := range payloads {
		ev := event.Event{Seq: int64(len(events)) + 1, At: time.Now().UnixMilli(), Payload: payload}
		events, wrapped = append(events, ev), append(wrapped, &event.Subagent{Task: task, Event: ev})
	}
	return events, wrapped
}

// interruptedAgent returns what closes the log of a task's agent, if it was under way.
func interruptedAgent(events []event.Event, task string) []event.Payload {
	var inner []event.Event
	for _, ev := range event.Visible(events) {
		if wrapped, ok := ev.Payload.(*event.Subagent); ok && wrapped.Task == task {
			inner = append(inner, wrapped.Event)
		}
	}
	_, wrapped := wrap(task, inner, Interrupted(inner))
	return wrapped
}
