// Package event is the schema of a conversation's log, and of what screens and
// workspace clients are told while a turn runs.
package event

import (
	"encoding/json"
	"reflect"
	"slices"

	"myai-relay/agentloop/problem"
)

// An Event is one committed entry of a conversation's append-only log. Every
// screen and every prompt is derived from the log.
//
// In JSON an event is flat: seq, at and type, then the payload's fields. That
// form is stored, so a field may be added but never renamed or given a new meaning.
type Event struct {
	Seq     int64 // from 1, without gaps
	At      int64 // Unix milliseconds
	Payload Payload
	// Withheld marks a subscriber's copy from which the host left text out. It is never stored.
	Withheld bool
}

// A Payload is a pointer to one of the types in [Payloads].
type Payload interface{ EventType() string }

// Payloads holds a zero value of each kind of event.
var Payloads = []Payload{
	&Start{}, &User{}, &Assistant{}, &ToolResult{}, &TurnEnd{},
	&ModelChange{}, &ModeChange{}, &Rewind{}, &Compaction{}, &Retrieval{}, &Undo{}, &Notice{},
	&Subagent{}, &Debating{}, &Argument{}, &ToolsChange{}, &TaskStart{}, &TaskEnd{},
}

// Start is always the first event. It fixes the system prompt, and the tools until a [ToolsChange],
// so that an upgrade of the host does not change the prefix of an old conversation.
type Start struct {
	Model     string     `json:"model"`
	System    string     `json:"system"`
	Tools     []Tool     `json:"tools,omitempty"`
	Workspace *Workspace `json:"workspace,omitempty"`
}

// Workspace describes the machine and folder in which the tools run.
type Workspace struct {
	// ID is the same whenever the same folder is opened.
	ID   string `json:"id"`
	Name string `json:"name"`
	// Folders are absolute. Relative paths resolve from the first.
	Folders []string `json:"folders"`
	OS      string   `json:"os"`
	Shell   string   `json:"shell"`
	// Tools names the conversation's tools, in order: those of ToolSpecs, and those of the host that this client wants.
	Tools []string `json:"tools"`
	// ToolSpecs are the tools that this client runs. A [Start] event leaves them out here, and holds them in its own list.
	ToolSpecs []Tool `json:"toolSpecs,omitempty"`
	// Files names those nearest the top of the first folder. A folder ends with a slash.
	Files []string `json:"files,omitempty"`
	// Branch is the git branch of the first folder, if it is on one.
	Branch string `json:"branch,omitempty"`
	// TestCommand runs the project's tests from the first folder. It is guessed from the build files, and grants nothing.
	TestCommand string `json:"testCommand,omitempty"`
	// Check is the user's command that must pass before a turn that changed files is done.
	Check string `json:"check,omitempty"`
	// Instructions is the text of AGENTS.md, else of CLAUDE.md.
	Instructions string `json:"instructions,omitempty"`
	// Agents are those to which the task tool can delegate.
	Agents []Agent `json:"agents,omitempty"`
}

// An Agent is a role that the project defines, as the delegating model is told of it.
type Agent struct {
	Name        string `json:"name"`
	Description string `json:"description"`
}

// User is a message from a person. One that arrives during a turn steers its next step.
type User struct {
	// ID is chosen by the client, and makes the message harmless to send twice.
	ID          string       `json:"id"`
	Device      string       `json:"device"`
	Text        string       `json:"text"`
	Attachments []Attachment `json:"attachments,omitempty"`
	// Plan says that the message came in plan mode, and so asks for a plan.
	Plan bool `json:"plan,omitempty"`
	// Typed is the slash command that Text is the expansion of. Screens show it instead.
	Typed string `json:"typed,omitempty"`
	// Debate asks for an argument for and an argument against, instead of an answer.
	Debate bool `json:"debate,omitempty"`
	// Check is a task's check from this message on, in place of its worker's. It grants nothing.
	Check string `json:"check,omitempty"`
}

// An Attachment is a file, or part of one, that came with a message.
type Attachment struct {
	// Name is a path, with a line range for a selection: "src/a.ts:10-24".
	Name     string `json:"name"`
	Language string `json:"language,omitempty"`
	Text     string `json:"text,omitempty"`
	// Image is the SHA-256, in hex, of an uploaded picture.
	Image string `json:"image,omitempty"`
	// Thumbnail is a small copy of the picture for screens, in base64.
	Thumbnail string `json:"thumbnail,omitempty"`
	// Indexed marks a text too large for the window. It is searched instead of quoted.
	Indexed bool `json:"indexed,omitempty"`
}

// Assistant is the model's finished message for one step.
type Assistant struct {
	Model    string `json:"model"`
	Text     string `json:"text"`
	Thinking string `json:"thinking,omitempty"`
	Calls    []Call `json:"calls,omitempty"`
	// Saw is the last event that the prompt covered. A message logged after it
	// enters the prompt after this step's results.
	Saw   int64 `json:"saw"`
	Usage Usage `json:"usage"`
	Cut   Cut   `json:"cut,omitempty"`
	// Lapse is set if the model stopped too soon, and is to be asked again.
	Lapse Lapse `json:"lapse,omitempty"`
	// Guided marks a step that the host made from the model's answers to small questions.
	Guided bool `json:"guided,omitempty"`
}

// Cut says why a message ends before the model meant it to.
type Cut string

const (
	CutLength  Cut = "length"
	CutStopped Cut = "stopped"
	CutError   Cut = "error"
)

// Usage holds the model server's own counts for one request, or estimates if it gave none. Zero means unknown.
type Usage struct {
	PromptTokens int   `json:"promptTokens"`
	OutputTokens int   `json:"outputTokens"`
	OutputMillis int64 `json:"outputMillis"`
	Window       int   `json:"window"`
}

// A Call is the model's request to run a tool.
type Call struct {
	// ID is made by the host, and unique across conversations.
	ID   string          `json:"id"`
	Name string          `json:"name"`
	Args json.RawMessage `json:"args"`
	// Guessed marks a call that was read out of prose. If it changes anything, only a person can allow it.
	Guessed bool `json:"guessed,omitempty"`
	// Check marks the project's check, which the host added to the model's last words.
	Check bool `json:"check,omitempty"`
}

// ToolResult ends a call. Every call gets exactly one.
type ToolResult struct {
	Call string `json:"call"`
	Outcome
}

// An Outcome is what came of a call. The model reads Output; the rest is for screens.
type Outcome struct {
	Status  Status       `json:"status"`
	Output  string       `json:"output"`
	Changes []FileChange `json:"changes,omitempty"`
	// Unlisted counts the changes for which Changes had no room.
	Unlisted *ChangeCounts `json:"unlisted,omitempty"`
	Sources  []Source      `json:"sources,omitempty"`
	// Secret says that Output or a diff may hold the text of a secret, which no other device is sent.
	Secret bool `json:"secret,omitempty"`
	// Image is the SHA-256 of a picture that the call read. The workspace has uploaded it, and the model sees it too.
	Image string `json:"image,omitempty"`
	// Instructions are those of the subfolders that hold the call's file. The model reads each once, after Output.
	Instructions []string `json:"instructions,omitempty"`
	// Sandbox says how a command ran.
	Sandbox *SandboxReport `json:"sandbox,omitempty"`
	// Exit says how a command that failed ended.
	Exit *Exit `json:"exit,omitempty"`
	// Brief is the workspace's answer to a task call: the host is to run this agent. It is never logged.
	Brief *Brief `json:"brief,omitempty"`
}

// An Exit has one field set: the exit code, the signal that ended the command, or the timeout that ran out.
type Exit struct {
	Code           int    `json:"code,omitempty"`
	Signal         string `json:"signal,omitempty"`
	TimeoutSeconds int    `json:"timeoutSeconds,omitempty"`
}

// A Brief is an agent's definition. The workspace enforces its limits, whatever the host offers the model.
type Brief struct {
	Agent  string   `json:"agent"`
	Prompt string   `json:"prompt"`
	Tools  []string `json:"tools"`
	// Model is the name that the project uses, which the host's settings may map to one of its own.
	Model string `json:"model,omitempty"`
	// WantsReport asks for a second call once the agent has succeeded, with [ToolCall.Report] set.
	WantsReport bool `json:"wantsReport,omitempty"`
}

// Status is how a call ended.
type Status string

const (
	StatusOK        Status = "ok"
	StatusError     Status = "error"
	StatusRefused   Status = "refused"
	StatusCancelled Status = "cancelled"
	// StatusUnknown means that the client or the host died mid-call.
	StatusUnknown Status = "unknown"
)

// A Source is a range of lines, counted from 1, both ends included.
type Source struct {
	Path  string `json:"path"`
	Start int    `json:"start"`
	End   int    `json:"end"`
}

// TurnEnd closes a turn.
type TurnEnd struct {
	Reason EndReason `json:"reason"`
	// Error is one English sentence for the user. Cause lets a screen word it in another language.
	Error string         `json:"error,omitempty"`
	Cause *problem.Cause `json:"cause,omitempty"`
	Check *Check         `json:"check,omitempty"`
}

// EndReason says why a turn ended. Unless it is EndAnswered, the turn can be continued.
type EndReason string

const (
	EndAnswered    EndReason = "answered"
	EndCutShort    EndReason = "cut_short"
	EndStopped     EndReason = "stopped"
	EndFailed      EndReason = "failed"
	EndInterrupted EndReason = "interrupted"
	EndStepLimit   EndReason = "step_limit"
	EndLooping     EndReason = "looping"
	// EndNotDone means that a change was asked for, and that the model made none.
	EndNotDone EndReason = "not_done"
	// EndCheckFailed means that files changed, and that the user's check did not pass on them.
	EndCheckFailed EndReason = "check_failed"
)

// ModelChange switches the model from the next step on.
type ModelChange struct {
	Model string `json:"model"`
}

// Rewind withdraws every earlier event from From on, except changes of model, those of a task, and the undoing of earlier turns.
// It serves Retry and editing a message. Screens and prompts skip what it withdraws.
type Rewind struct {
	From int64 `json:"from"`
}

// Compaction shrinks the prompt. Screens still show everything.
type Compaction struct {
	// Through is the last event that it affects.
	Through int64 `json:"through"`
	// Summary stands in for those events. Without one, only their tool output is shed.
	Summary      string `json:"summary,omitempty"`
	TokensBefore int    `json:"tokensBefore"`
	TokensAfter  int    `json:"tokensAfter"`
}

// Retrieval holds the text of files that was brought in for a message.
type Retrieval struct {
	Chunks []Chunk `json:"chunks"`
}

// Subagent wraps an event of the agent that a task call runs. That agent has a
// log of its own, numbered from 1, and one task runs at a time: while it does,
// the conversation's streams and live calls are the agent's.
type Subagent struct {
	Task  string `json:"task"`
	Event Event  `json:"event" ts:"LogEvent"`
}

// Debating begins one side's argument, or a new attempt at it. The stream of text is that side's.
type Debating struct {
	// Question is the number of the user event.
	Question int64  `json:"question"`
	Side     Side   `json:"side"`
	Model    string `json:"model"`
}

// An Argument ends what [Debating] began. A later one for the same side replaces it.
type Argument struct {
	Debating
	Text string `json:"text"`
	Cut  Cut    `json:"cut,omitempty"`
	// Error and Cause are as in a [TurnEnd].
	Error string         `json:"error,omitempty"`
	Cause *problem.Cause `json:"cause,omitempty"`
	// NoSides says that the question has none, so there is no debate.
	NoSides bool `json:"noSides,omitempty"`
}

// Side is a role in a debate. For "A or B?", For defends A and Against defends B.
type Side string

const (
	SideFor     Side = "for"
	SideAgainst Side = "against"
)

func (*Start) EventType() string       { return "start" }
func (*User) EventType() string        { return "user" }
func (*Assistant) EventType() string   { return "assistant" }
func (*ToolResult) EventType() string  { return "tool_result" }
func (*TurnEnd) EventType() string     { return "turn_end" }
func (*ModelChange) EventType() string { return "model_change" }
func (*Rewind) EventType() string      { return "rewind" }
func (*Compaction) EventType() string  { return "compaction" }
func (*Retrieval) EventType() string   { return "retrieval" }
func (*Undo) EventType() string        { return "undo" }
func (*Notice) EventType() string      { return "notice" }
func (*Subagent) EventType() string    { return "subagent" }
func (*Debating) EventType() string    { return "debating" }
func (*Argument) EventType() string    { return "argument" }

type eventHeader struct {
	Seq      int64  `json:"seq"`
	At       int64  `json:"at"`
	Type     string `json:"type"`
	Withheld bool   `json:"withheld,omitempty"`
}

func (e Event) MarshalJSON() ([]byte, error) {
	if unknown, ok := e.Payload.(*Unknown); ok {
		return unknown.JSON, nil
	}
	header, err := json.Marshal(eventHeader{e.Seq, e.At, e.Payload.EventType(), e.Withheld})
	if err != nil {
		return nil, err
	}
	fields, err := json.Marshal(e.Payload)
	if err != nil {
		return nil, err
	}
	// Join the two objects. Every payload has a field that is never omitted.
	header[len(header)-1] = ','
	return append(header, fields[1:]...), nil
}

func (e *Event) UnmarshalJSON(data []byte) error {
	var header eventHeader
	if err := json.Unmarshal(data, &header); err != nil {
		return err
	}
	for _, zero := range Payloads {
		if zero.EventType() == header.Type {
			payload := reflect.New(reflect.TypeOf(zero).Elem()).Interface().(Payload)
			*e = Event{header.Seq, header.At, payload, header.Withheld}
			return json.Unmarshal(data, payload)
		}
	}
	*e = Event{Seq: header.Seq, At: header.At, Payload: &Unknown{header.Type, slices.Clone(data)}}
	return nil
}
