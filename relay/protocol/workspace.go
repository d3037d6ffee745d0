package protocol

import (
	"myai-relay/agentloop/event"
	"myai-relay/agentloop/problem"
)

// What a workspace client says.
const (
	// Offer states all that a workspace client is and shares. It is sent first on
	// every connection, and again when any of it changes. Unanswered calls are
	// pushed again after the first offer of a connection.
	Offer Method[OfferParams, OfferResult] = "workspace.offer"
	// Withdraw says that the client is closing. Its hand-overs end.
	Withdraw Method[None, None] = "workspace.withdraw"
	// ReportApproval says that a call waits for the user, or no longer does. A client goes on
	// with an approved call only after the reply, so a call that the host last saw waiting has not begun.
	ReportApproval Method[ApprovalReport, ApprovalReceipt] = "call.approval"
	ReportOutput   Method[OutputReport, None]              = "call.output"
	// ReportResult ends a call. The client keeps the result until the reply comes.
	ReportResult Method[event.ToolResult, None] = "call.result"
	ReportUndo   Method[UndoReport, None]       = "undo"
	// ReportBrowsed answers a [BrowseAsked] push.
	ReportBrowsed Method[BrowseReport, None] = "browse.result"
	// ReportPrepared answers a [Preparing] push, after any offer that it led to.
	ReportPrepared Method[PrepareReport, None] = "prepare.result"
)

// What other devices say about a workspace.
const (
	// ListShared returns the workspaces that are shared with this device.
	ListShared Method[None, []SharedWorkspace] = "workspace.shared"
	// ListCommands returns the project's own commands: for a conversation that this
	// device may act on, or for a workspace that is shared with it.
	ListCommands Method[CommandsParams, []Command] = "workspace.commands"
	// Browse reads a folder or a text file of a shared workspace, within its boundary.
	Browse Method[BrowseParams, Browsed] = "browse"
	// Decide answers an approval from a device to which the conversation was
	// handed over. The approval leaves the live state once the workspace accepts the answer.
	Decide Method[Decision, None] = "decide"
	// WithdrawDecision drops the answer that the host keeps for a workspace which is away.
	WithdrawDecision Method[CallRef, None] = "decide.withdraw"
)

const (
	RunCall     Push[CallOrder]   = "call"
	CancelCall  Push[Ref]         = "call.cancel"
	Decided     Push[Decision]    = "call.decided"
	BrowseAsked Push[BrowseOrder] = "browse"
	// Preparing says that another device is about to start a conversation in the workspace.
	Preparing Push[PrepareOrder] = "prepare"
	// AccessChanged says that a hand-over may have begun or ended. It goes to
	// restricted devices, and to those that asked for [ListShared].
	AccessChanged Push[Access] = "access"
	// SharedChanged replaces the result of [ListShared].
	SharedChanged Push[[]SharedWorkspace] = "workspace.shared"
	// HandOversVoid tells a workspace client that a device was revoked.
	HandOversVoid Push[Ref] = "handovers.void"
	// Working says whether a turn is running in a conversation that this client handed over.
	Working Push[WorkingState] = "workspace.working"
)

type OfferParams struct {
	// Instance is random, and lasts as long as the client's memory of its calls.
	Instance  string          `json:"instance"`
	Workspace event.Workspace `json:"workspace"`
	Commands  []Command       `json:"commands,omitempty"`
	HandOvers []HandOver      `json:"handOvers,omitempty"`
	// SharedWith are the devices to which all of the workspace's conversations are handed over.
	SharedWith []string `json:"sharedWith,omitempty"`
	// Prepares asks for [Preparing]. Without it, a first message need not wait for the workspace.
	Prepares bool `json:"prepares,omitempty"`
	// FindsContext asks for [ContextAsked].
	FindsContext bool `json:"findsContext,omitempty"`
	// Worker says that each conversation here is a task. The client is always sent [Preparing], and outlasts a restart.
	Worker bool `json:"worker,omitempty"`
	// Mode is the one in which a worker starts its tasks.
	Mode event.Mode `json:"mode,omitempty"`
	// Tasks describes, by conversation, the worktrees that a worker has open.
	Tasks map[string]event.Workspace `json:"tasks,omitempty"`
}

// A Command is a prompt that the project defines. Sending it grants nothing.
type Command struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Hint        string `json:"hint,omitempty"`
	// Template holds $ARGUMENTS and positional arguments.
	Template string `json:"template"`
}

// CommandsParams has one of its fields set.
type CommandsParams struct {
	Conversation string `json:"conversation,omitempty"`
	Instance     string `json:"instance,omitempty"`
}

type OfferResult struct {
	// Calls are those that the host still awaits from this instance. The client cancels any other.
	Calls []string `json:"calls"`
}

type HandOver struct {
	Conversation string `json:"conversation"`
	Device       string `json:"device"`
	// At is when the user handed it over, in Unix milliseconds. It tells a new hand-over from one that is offered again.
	At int64 `json:"at,omitempty"`
}

type SharedWorkspace struct {
	// ID may stand wherever Instance does, and stays true when the client or the host restarts.
	ID string `json:"id"`
	// Folder is the path of its first folder.
	Folder   string `json:"folder,omitempty"`
	Instance string `json:"instance"`
	Name     string `json:"name"`
	// Device is the name of the device that it is on.
	Device string `json:"device"`
	Online bool   `json:"online"`
	// Worker says that a conversation which starts here is a task.
	Worker bool `json:"worker,omitempty"`
}

type Access struct {
	// Handed are the conversations that were handed, one by one, to this device.
	Handed []string `json:"handed"`
	// Latest is the one that was handed last, and LatestAt that hand-over's At.
	Latest   string `json:"latest,omitempty"`
	LatestAt int64  `json:"latestAt,omitempty"`
}

type BrowseParams struct {
	Instance string `json:"instance"`
	// Path is relative to the workspace's first folder, with forward slashes. "." is that folder.
	Path string `json:"path"`
}

// Browsed is a folder or a file.
type Browsed struct {
	Folder bool `json:"folder"`
	// Entries are the paths in a folder, relative to it. A folder's ends in a
	// slash, and a chain of folders with one child each is one entry: "src/main/java/".
	Entries []string `json:"entries,omitempty"`
	Text    string   `json:"text,omitempty"`
	// Truncated says that there was more than the workspace client sends at once.
	Truncated bool `json:"truncated,omitempty"`
}

type BrowseOrder struct {
	ID     int64  `json:"id"`
	Device string `json:"device"`
	Path   string `json:"path"`
}

type BrowseReport struct {
	ID int64 `json:"id"`
	Browsed
	// Refusal says why the path is not shown.
	Refusal *problem.Cause `json:"refusal,omitempty"`
}

type PrepareOrder struct {
	ID           int64  `json:"id"`
	Device       string `json:"device"`
	Conversation string `json:"conversation"`
	// Title and Sent are for a worker, which names the task's branch after the title.
	Title string          `json:"title,omitempty"`
	Sent  *SentRepository `json:"sent,omitempty"`
}

type PrepareReport struct {
	ID int64 `json:"id"`
	// A worker answers with Task or Refusal.
	Task    *event.TaskStart `json:"task,omitempty"`
	Refusal *problem.Problem `json:"refusal,omitempty"`
}

type WorkingState struct {
	Working bool `json:"working"`
}

type CallOrder struct {
	Conversation string `json:"conversation"`
	event.ToolCall
	// Confirm marks a call that waited for approval at another client. This one sends [ReportApproval] before it begins.
	Confirm bool `json:"confirm,omitempty"`
}

// An Approval is all that the user is shown before allowing a call.
type Approval struct {
	Tool   string         `json:"tool"`
	Reason ApprovalReason `json:"reason"`
	// Path is the file, or the folder in which a command runs. Outside the workspace it is the real path.
	Path string `json:"path,omitempty"`
	// Command is the whole command, or the text typed into one.
	Command string `json:"command,omitempty"`
	// Diff is the whole change, as a unified diff.
	Diff string `json:"diff,omitempty"`
	// Secret says that the diff was left out, because it is of a secret. The call is then answered at the workspace only.
	Secret bool `json:"secret,omitempty"`
}

// ApprovalReason says why a call asks.
type ApprovalReason string

const (
	AskEdit    ApprovalReason = "edit"
	AskCommand ApprovalReason = "command"
	// AskInput is for typing into a background command.
	AskInput ApprovalReason = "input"
	// AskRead is for a read that a rule of the user's says to ask about.
	AskRead   ApprovalReason = "read"
	AskSecret ApprovalReason = "secret"
	// AskRunsLater is for writing a file that makes something run, such as a git hook.
	AskRunsLater ApprovalReason = "runs_later"
	// AskOutside can be answered at the workspace only.
	AskOutside ApprovalReason = "outside"
	// AskHost is for a confined command that connects to the host in [Approval.Path].
	AskHost ApprovalReason = "host"
	// AskUnconfined is for a command that the model wants to run outside the sandbox.
	AskUnconfined ApprovalReason = "unconfined"
	// AskMCP is for a tool of an MCP server. [Approval.Command] holds the tool's name and its arguments.
	AskMCP ApprovalReason = "mcp"
	// AskWeb is for reading the address in [Approval.Path], and AskPrivate for one that leads to a private network.
	AskWeb     ApprovalReason = "web"
	AskPrivate ApprovalReason = "private"
)

// PrecedesWork is false for what a command may ask once it has started.
func (r ApprovalReason) PrecedesWork() bool { return r != AskHost }

type ApprovalReport struct {
	Call string `json:"call"`
	// Approval is absent once it is settled.
	Approval *Approval `json:"approval,omitempty"`
}

type ApprovalReceipt struct {
	// Awaited is false if the call was stopped or given to another client. It must then not run.
	Awaited bool `json:"awaited"`
}

type OutputReport struct {
	Call string `json:"call"`
	Text string `json:"text"`
}

type UndoReport struct {
	Conversation string `json:"conversation"`
	event.Undo
}

type CallRef struct {
	Conversation string `json:"conversation"`
	Call         string `json:"call"`
}

// A Decision allows a call once, or refuses it.
type Decision struct {
	Conversation string `json:"conversation"`
	Call         string `json:"call"`
	// Hash binds the decision to the approval that the device showed.
	Hash   string `json:"hash"`
	Allow  bool   `json:"allow"`
	Reason string `json:"reason,omitempty"`
	// Device is filled in by the host.
	Device string `json:"device,omitempty"`
}
