package event

// A SandboxReport says whether a command ran in the operating system's sandbox, and what the sandbox stopped.
type SandboxReport struct {
	Confined bool      `json:"confined"`
	Blocked  []Blocked `json:"blocked,omitempty"`
	// Missing says why the machine has no sandbox. A client sets it once.
	Missing SandboxLack `json:"missing,omitempty"`
}

// Blocked is one thing that the sandbox kept a command from doing.
type Blocked struct {
	Kind BlockKind `json:"kind"`
	// Target is a path or a host, or else the line in which the command complained.
	Target string `json:"target"`
}

// BlockKind is what a command tried to do.
type BlockKind string

const (
	BlockedRead    BlockKind = "read"
	BlockedWrite   BlockKind = "write"
	BlockedNetwork BlockKind = "network"
	// BlockedRunsLater is for a new file that would make something run later. It was renamed.
	BlockedRunsLater BlockKind = "runs_later"
	// BlockedSecret is for secrets that were withheld from the output. Its target is the command.
	BlockedSecret BlockKind = "secret"
)

// SandboxLack is why a machine has no sandbox.
type SandboxLack string

const (
	// LacksPrograms means that bubblewrap, socat or nsenter is not installed.
	LacksPrograms SandboxLack = "programs"
	// LacksPermission means that the system refuses to start a sandbox.
	LacksPermission SandboxLack = "permission"
	// LacksSupport means that there is no sandbox for this operating system.
	LacksSupport SandboxLack = "support"
)
