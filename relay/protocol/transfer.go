package protocol

import "myai-relay/agentloop/problem"

// A repository travels between a device and a worker as a git pack, in pieces of [UploadChunkBytes].
// The host passes each piece on and stores none. Every request is harmless to repeat.
const (
	// SendPack gives a worker one piece of a pack, which is the request's body. Without a body, it asks how far the worker is.
	SendPack Method[SendPackParams, PackProgress] = "pack.send"
	// FetchPack asks a task's worker for the task's branch, or for one piece of a pack of that branch.
	FetchPack Method[FetchPackParams, FetchedPack] = "pack.fetch"
	// ReportPack answers a [PackAsked] push.
	ReportPack Method[PackReport, None] = "pack.result"
)

const PackAsked Push[PackOrder] = "pack"

// MaxKnownCommits bounds [FetchPackParams.Known].
const MaxKnownCommits = 256

type SendPackParams struct {
	// Inbox is [Worker.Inbox].
	Inbox string `json:"inbox"`
	// Repository and Commit are the ID and the commit of the [SentRepository] that the pack completes.
	Repository string `json:"repository"`
	Commit     string `json:"commit"`
	// Basis is a commit that was sent before, and whose objects the pack leaves out.
	Basis string `json:"basis,omitempty"`
	// Checksum is the one with which the pack ends, in hex.
	Checksum string `json:"checksum"`
	Size     int64  `json:"size"`
	Offset   int64  `json:"offset"`
}

type PackProgress struct {
	// Received is how many bytes the worker has, from the start and without a gap.
	Received int64 `json:"received"`
	// Done says that the worker has checked and stored all of the commit.
	Done bool `json:"done,omitempty"`
	// LacksBasis asks for a pack without a basis.
	LacksBasis bool `json:"lacksBasis,omitempty"`
}

type FetchPackParams struct {
	Conversation string `json:"conversation"`
	// Commit is a commit of the task's branch. Without it, the answer only describes the branch.
	Commit string `json:"commit,omitempty"`
	// Known are commits that the device has, and whose objects the pack may leave out.
	Known  []string `json:"known,omitempty"`
	Offset int64    `json:"offset,omitempty"`
}

// A FetchedPack has either of its fields.
type FetchedPack struct {
	Branch *TaskBranch `json:"branch,omitempty"`
	Piece  *PackPiece  `json:"piece,omitempty"`
}

type TaskBranch struct {
	Name string `json:"name"`
	// Base is the commit at which the branch began, and Commit is its last.
	Base   string `json:"base"`
	Commit string `json:"commit"`
}

type PackPiece struct {
	// Checksum and Size are those of the whole pack. They may change when the worker restarts.
	Checksum string `json:"checksum"`
	Size     int64  `json:"size"`
	// Data is in base64.
	Data string `json:"data"`
}

// A PackOrder has Send with Data, or Fetch.
type PackOrder struct {
	ID     int64            `json:"id"`
	Device string           `json:"device"`
	Send   *SendPackParams  `json:"send,omitempty"`
	Fetch  *FetchPackParams `json:"fetch,omitempty"`
	// Data is the body of the request, in base64.
	Data string `json:"data,omitempty"`
}

type PackReport struct {
	ID       int64            `json:"id"`
	Progress PackProgress     `json:"progress,omitzero"`
	Fetched  FetchedPack      `json:"fetched,omitzero"`
	Refusal  *problem.Problem `json:"refusal,omitempty"`
}
