package event

// A ToolCall is a call as the workspace client receives it.
type ToolCall struct {
	Call
	// Turn is the number of the user event that began the turn. Undo works by turn.
	Turn int64 `json:"turn"`
	// Message is the ID of that event. After a restore, it tells a new turn from a lost one of the same number.
	Message string `json:"message,omitempty"`
	// Typed is the project's command that began the turn, if one did. Its restrictions then apply.
	Typed string `json:"typed,omitempty"`
	// ReadBytes is about how much of a file the window has room for. A read that keeps
	// within it is not cut on the host, so the workspace knows what the model has seen.
	ReadBytes int `json:"readBytes,omitempty"`
	// Vision says that the model can see a picture in the outcome.
	Vision bool `json:"vision,omitempty"`
	// Plan forbids changes.
	Plan bool `json:"plan,omitempty"`
	// Agent names the project's agent that made the call, whose limits then apply.
	Agent string `json:"agent,omitempty"`
	// Report is what an agent made of this task. The call then only runs the project's hooks,
	// under an ID of its own, and its output is added to the report.
	Report *string `json:"report,omitempty"`
	// ReadOnly tells the host that the call may be sent again. Clients decide that for themselves.
	ReadOnly bool `json:"-"`
}

// StreamKind says what a stream of text is.
type StreamKind string

const (
	StreamText     StreamKind = "text"
	StreamThinking StreamKind = "thinking"
	// StreamOutput is what a running command prints.
	StreamOutput StreamKind = "output"
)

// Phase is what a conversation is doing now.
type Phase string

const (
	PhaseIdle Phase = "idle"
	// PhaseQueued means that other conversations have the model.
	PhaseQueued Phase = "queued"
	// PhaseReading lasts from the request to its first token.
	PhaseReading    Phase = "reading"
	PhaseWriting    Phase = "writing"
	PhaseRetrying   Phase = "retrying"
	PhaseCompacting Phase = "compacting"
	PhaseTools      Phase = "tools"
	// PhaseWorkspaceAway means that a call waits for the workspace client to connect.
	PhaseWorkspaceAway Phase = "workspace_away"
)

// ModelInfo describes a model that the server offers.
type ModelInfo struct {
	Name string `json:"name"`
	// Size is in bytes, and zero if unknown.
	Size int64 `json:"size"`
	// Parameters is how many weights it has, and zero if unknown.
	Parameters int64 `json:"parameters,omitempty"`
	Tools      bool  `json:"tools"`
	Vision     bool  `json:"vision"`
	// Cloud marks a model that does not run on the host.
	Cloud  bool `json:"cloud"`
	Loaded bool `json:"loaded"`
}
