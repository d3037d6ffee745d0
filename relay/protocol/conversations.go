package protocol

import (
	"encoding/json"

	"myai-relay/agentloop/event"
	"myai-relay/agentloop/problem"
)

const (
	// ListConversations returns them newest first. The connection then hears of every change to the list.
	ListConversations  Method[None, []Conversation] = "conversations.list"
	RenameConversation Method[Rename, None]         = "conversations.rename"
	DeleteConversation Method[Ref, None]            = "conversations.delete"

	// Subscribe starts updates. The first comes at once, even if there is nothing
	// new. A conversation that has not been started yet has no events.
	Subscribe   Method[SubscribeParams, None] = "subscribe"
	Unsubscribe Method[Ref, None]             = "unsubscribe"
	// ReadEarlier returns events that a subscription skipped.
	ReadEarlier Method[EarlierParams, Update] = "events.earlier"

	// Send stores a message, then starts a turn or steers the running one.
	Send Method[SendParams, None] = "send"
	Stop Method[StopParams, None] = "stop"
	// Continue goes on with a turn that ended without its answer.
	Continue Method[TurnParams, None] = "continue"
	// Retry withdraws the answer to the last message and asks again.
	Retry Method[TurnParams, None] = "retry"
	// RetrySide has one side of a debate argued again.
	RetrySide Method[RetrySideParams, None] = "debate.retry"
	// Compact summarises the conversation so far.
	Compact  Method[TurnParams, None]     = "compact"
	SetModel Method[SetModelParams, None] = "model.set"
	// Warm has the model read a prompt ahead of the next message.
	Warm Method[WarmParams, None] = "warm"
	// Answer answers the questions of an ask_user call.
	Answer Method[AnswerParams, None] = "answer"
	// Upload stores the request's body as part of a file. It returns how much of
	// the file the host has, so a request without a body says where to go on.
	Upload Method[UploadParams, UploadProgress] = "upload"
)

const (
	ConversationChanged Push[Conversation] = "conversation"
	// ConversationDeleted goes to those who listed the conversations, and to
	// subscribers. A restricted subscriber also gets it when a hand-over ends.
	ConversationDeleted Push[Ref]    = "conversation.deleted"
	Updated             Push[Update] = "update"
)

type Conversation struct {
	ID        string `json:"id"`
	Title     string `json:"title"`
	UpdatedAt int64  `json:"updatedAt"`
	// Creator is the device that sent the first message.
	Creator string `json:"creator"`
	// Owner is the device whose workspace runs the tools. A plain chat has neither owner nor workspace.
	Owner         string `json:"owner,omitempty"`
	WorkspaceID   string `json:"workspaceId,omitempty"`
	WorkspaceName string `json:"workspaceName,omitempty"`
	Running       bool   `json:"running"`
	// WaitsFor is set while the running turn waits for a person.
	WaitsFor Wait `json:"waitsFor,omitempty"`
	// Ending is set only in a push, while the log ends with the end of a turn.
	Ending event.EndReason `json:"ending,omitempty"`
	// Task is set if a worker runs the tools.
	Task Task `json:"task,omitzero"`
}

// A Wait is what a turn needs from a person.
type Wait string

const (
	WaitApproval Wait = "approval"
	WaitQuestion Wait = "question"
)

type SubscribeParams struct {
	Conversation string `json:"conversation"`
	// After is the last event that the client has, or 0.
	After int64 `json:"after"`
	// At, if given, is the time of that event. After a restore, another event may have its number.
	At int64 `json:"at,omitempty"`
	// Turns, with After at 0, asks for only so many of the last turns. If that skips any, the first update has a Head.
	Turns int `json:"turns,omitempty"`
}

// EarlierParams asks for so many turns, up to and including the event Through.
type EarlierParams struct {
	Conversation string `json:"conversation"`
	Through      int64  `json:"through"`
	Turns        int    `json:"turns"`
}

// An Update carries the next events, once and in order.
type Update struct {
	Conversation string `json:"conversation"`
	// After is the number of the event before the first of Events.
	After int64 `json:"after"`
	// Events are encoded [agentloop.Event] values.
	Events []json.RawMessage `json:"events" ts:"LogEvent[]"`
	// Head holds what a screen needs of the events that were skipped: the start, that of a task, and the last change of model.
	Head []json.RawMessage `json:"head,omitempty" ts:"LogEvent[]"`
	// Live is absent while more events are on their way.
	Live *Live `json:"live,omitempty"`
}

// Live is the state of a conversation that its log does not hold. Each one replaces the last.
type Live struct {
	Phase event.Phase `json:"phase"`
	// Problem is the cause of a retry. When idle, it says why the last turn could not be saved.
	Problem *problem.Problem `json:"problem,omitempty"`
	Streams []Stream         `json:"streams"`
	Calls   []LiveCall       `json:"calls"`
	// Mode is the one in the log.
	Mode event.Mode `json:"mode"`
	// MayAct says whether this device may send, stop and answer here.
	MayAct bool `json:"mayAct"`
	// Refusal is set if the device may not act only because the conversation belongs to its earlier pairing.
	Refusal *problem.Problem `json:"refusal,omitempty"`
	// AccessUnknown says that MayAct is false only until the workspace is back to say. A message can wait for that.
	AccessUnknown bool `json:"accessUnknown,omitempty"`
	// WorkspaceOnline is false when no client is there to run the tools.
	WorkspaceOnline bool `json:"workspaceOnline"`
}

// A Stream is text that is still being written. Deltas append to it.
type Stream struct {
	// ID is unique within the connection.
	ID   int              `json:"id"`
	Kind event.StreamKind `json:"kind"`
	// Call is the call whose output this is.
	Call string `json:"call,omitempty"`
	// Text is what this connection has not been sent yet.
	Text string `json:"text"`
}

// A LiveCall has begun and has no result yet.
type LiveCall struct {
	ID        string           `json:"id"`
	Approval  *Approval        `json:"approval,omitempty"`
	Questions []event.Question `json:"questions,omitempty"`
	// Queued says that no workspace client has the call, which has not begun.
	Queued bool `json:"queued,omitempty"`
	// Answered is the hash in a [Decision] that the workspace has not acted on yet.
	Answered string `json:"answered,omitempty"`
}

type SendParams struct {
	// Conversation is chosen by the client that starts it: 8 to 64 of A-Z, a-z, 0-9, - and _.
	Conversation string `json:"conversation"`
	// Start creates the conversation unless it exists.
	Start       *NewConversation `json:"start,omitempty"`
	ID          string           `json:"id"`
	Text        string           `json:"text"`
	Attachments []Attached       `json:"attachments,omitempty"`
	Debate      bool             `json:"debate,omitempty"`
	// Plan begins plan mode with this message. Without it, the mode stays as it is.
	Plan bool `json:"plan,omitempty"`
	// Approves is the number of the event that ended a plan. The message ends plan mode, and is refused if another came first.
	Approves int64 `json:"approves,omitempty"`
	// Typed is the slash command that Text is the expansion of.
	Typed string `json:"typed,omitempty"`
	// Replaces is the number of the user event that this message edits.
	Replaces int64 `json:"replaces,omitempty"`
	// Check becomes [event.User.Check] in a task, and is ignored elsewhere.
	Check string `json:"check,omitempty"`
}

// OwnInstance stands for the workspace that a connection offered. Unlike an
// instance's name it stays true for a message that waited through a restart.
const OwnInstance = "own"

type NewConversation struct {
	// Model is empty for the host's default.
	Model string `json:"model,omitempty"`
	// Instance is "own" for the workspace that this connection offered, or names
	// one that is shared with this device. A plain chat has none.
	Instance string `json:"instance,omitempty"`
	// Sent goes with the inbox of a worker.
	Sent *SentRepository `json:"sent,omitempty"`
}

// Attached is a text given inline, or a file that was uploaded.
type Attached struct {
	Name     string `json:"name"`
	Language string `json:"language,omitempty"`
	Text     string `json:"text,omitempty"`
	// Upload is the SHA-256 of the file, in hex.
	Upload string `json:"upload,omitempty"`
	// Thumbnail is a small copy of a picture, in base64. One that is not small is left out.
	Thumbnail string `json:"thumbnail,omitempty"`
}

type StopParams struct {
	ID string `json:"id"`
	// After, unless 0, is the last event that the user saw. If a turn has ended since, nothing is stopped.
	After int64 `json:"after,omitempty"`
}

type TurnParams struct {
	Conversation string `json:"conversation"`
	// After is the last event that the client has. If the log has moved on, the
	// request is taken for a repeat and does nothing.
	After int64 `json:"after"`
}

type RetrySideParams struct {
	TurnParams
	Question int64      `json:"question"`
	Side     event.Side `json:"side"`
}

type SetModelParams struct {
	Conversation string `json:"conversation"`
	Model        string `json:"model"`
}

// WarmParams names a conversation, or describes one that is about to start.
type WarmParams struct {
	Conversation string           `json:"conversation,omitempty"`
	Start        *NewConversation `json:"start,omitempty"`
}

type AnswerParams struct {
	Conversation string `json:"conversation"`
	Call         string `json:"call"`
	// Answers has one text for each question.
	Answers []string `json:"answers"`
}

type UploadParams struct {
	Hash   string `json:"hash"`
	Size   int64  `json:"size"`
	Offset int64  `json:"offset"`
}

type UploadProgress struct {
	Received int64 `json:"received"`
}
