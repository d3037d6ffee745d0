package protocol

import "myai-relay/agentloop"

// What a workspace client says.
const (
	// Offer states all that a workspace client is and shares. It is sent first on
	// every connection, and again when any of it changes. Unanswered calls are
	// pushed again after the first offer of a connection.
	Offer Method[OfferParams, OfferResult] = "workspace.offer"
	// Withdraw says that the client is closing. Its hand-overs end.
	Withdraw Method[None, None] = "workspace.withdraw"
	// ReportApproval says that a call waits for the user, or no longer does.
	ReportApproval Method[ApprovalReport, None] = "call.approval"
	ReportOutput   Method[OutputReport, None]   = "call.output"
	// ReportResult ends a call. The client keeps the result until the reply comes.
	ReportResult Method[agentloop.ToolResult, None] = "call.result"
	ReportUndo   Method[UndoReport, None]           = "undo"
)

// What other devices say about a workspace.
const (
	// ListShared returns the workspaces that are shared with this device.
	ListShared Method[None, []SharedWorkspace] = "workspace.shared"
	// Decide answers an approval from a device to which the conversation was
	// handed over. The approval leaves the live state once the workspace accepts the answer.
	Decide Method[Decision, None] = "decide"
)

const (
	RunCall    Push[CallOrder] = "call"
	CancelCall Push[Ref]       = "call.cancel"
	Decided    Push[Decision]  = "call.decided"
	// SharedChanged replaces the result of [ListShared].
	SharedChanged Push[[]SharedWorkspace] = "workspace.shared"
	// HandOversVoid tells a workspace client that a device was revoked.
	HandOversVoid Push[Ref] = "handovers.void"
	// Working says whether a turn is running in a conversation that this client handed over.
	Working Push[WorkingState] = "workspace.working"
)

type OfferParams struct {
	// Instance is random, and lasts as long as the client's memory of its calls.
	Instance  string              `json:"instance"`
	Workspace agentloop.Workspace `json:"workspace"`
	HandOvers []HandOver          `json:"handOvers,omitempty"`
	// SharedWith are the devices to which all of the workspace's conversations are handed over.
	SharedWith []string `json:"sharedWith,omitempty"`
}

type OfferResult struct {
	// Calls are those that the host still awaits from this instance. The client cancels any other.
	Calls []string `json:"calls"`
}

type HandOver struct {
	Conversation string `json:"conversation"`
	Device       string `json:"device"`
}

type SharedWorkspace struct {
	Instance string `json:"instance"`
	Name     string `json:"name"`
	// Device is the name of the device that it is on.
	Device string `json:"device"`
	Online bool   `json:"online"`
}

type WorkingState struct {
	Working bool `json:"working"`
}

type CallOrder struct {
	Conversation string `json:"conversation"`
	agentloop.ToolCall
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
)

type ApprovalReport struct {
	Call string `json:"call"`
	// Approval is absent once it is settled.
	Approval *Approval `json:"approval,omitempty"`
}

type OutputReport struct {
	Call string `json:"call"`
	Text string `json:"text"`
}

type UndoReport struct {
	Conversation string `json:"conversation"`
	agentloop.Undo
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
