package event

// A FileChange is one file that a call changed.
type FileChange struct {
	Path string `json:"path"`
	// Kind may be absent. The header of Diff then tells it.
	Kind ChangeKind `json:"kind,omitempty"`
	// From is where a moved file was.
	From string `json:"from,omitempty"`
	// Diff is a unified diff. It is absent for a binary or very large file.
	Diff string `json:"diff,omitempty"`
	// Permanent marks a change that Undo cannot take back.
	Permanent bool `json:"permanent,omitempty"`
	// Reverted says that the file is now as the turn found it.
	Reverted bool `json:"reverted,omitempty"`
}

type ChangeKind string

const (
	FileCreated ChangeKind = "created"
	FileChanged ChangeKind = "changed"
	FileMoved   ChangeKind = "moved"
	FileDeleted ChangeKind = "deleted"
)

type ChangeCounts struct {
	Created int `json:"created"`
	Changed int `json:"changed"`
	Moved   int `json:"moved"`
	Deleted int `json:"deleted"`
}

// Undo records that the user took back changes, or brought them back. The model is told.
type Undo struct {
	// Turn is the number of the user event that began the turn.
	Turn     int64    `json:"turn"`
	Restored []string `json:"restored"`
	// More counts the restored files for which Restored had no room.
	More int `json:"more,omitempty"`
	// Kept are the files that could not be restored, or that the user chose to keep.
	Kept []string `json:"kept,omitempty"`
	// Redo says that the files are again as they were before an undo.
	Redo bool `json:"redo,omitempty"`
}

// survives reports whether a rewind leaves the event. The model must still know of an
// undo if it remembers the changes. A retry withdraws all but the turn's first event.
func survives(e Event, rewind *Rewind) bool {
	undo, ok := e.Payload.(*Undo)
	return ok && undo.Turn < rewind.From-1
}
