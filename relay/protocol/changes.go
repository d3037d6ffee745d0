package protocol

import (
	"myai-relay/agentloop/event"
	"myai-relay/agentloop/problem"
)

const (
	// AskChanges reviews, undoes or redoes turns, for a device that may act on the conversation.
	// The host only passes it on: the workspace client decides.
	AskChanges Method[ChangesParams, Changes] = "changes"
	// ReportChanges answers a [ChangesAsked] push.
	ReportChanges Method[ChangesReport, None] = "changes.result"
)

const ChangesAsked Push[ChangesOrder] = "changes"

// ChangesAction says what to do with the checkpoints of some turns.
type ChangesAction string

const (
	ActionReview ChangesAction = "review"
	ActionUndo   ChangesAction = "undo"
	ActionRedo   ChangesAction = "redo"
)

type ChangesParams struct {
	Conversation string        `json:"conversation"`
	Action       ChangesAction `json:"action"`
	// Turns are the numbers of the user events that began the turns.
	Turns []int64 `json:"turns"`
	// Messages has the ID of each of those events, by its number. A restored host can give two turns one number.
	Messages map[string]string `json:"messages,omitempty"`
	// Latest takes one of Turns: the newest that is not wholly undone or, for a redo, the one that was undone last.
	Latest bool `json:"latest,omitempty"`
	// Path keeps to one file or folder.
	Path string `json:"path,omitempty"`
	// Confirm is the hash of the preview that the user agreed to. Unless the preview is still the same, nothing changes.
	Confirm string `json:"confirm,omitempty"`
	// Overwrite includes the files that may be someone else's work.
	Overwrite bool `json:"overwrite,omitempty"`
}

// Changes is a review, the preview of an undo or a redo, or its result.
type Changes struct {
	// Turns are those that it covers, oldest first.
	Turns []int64 `json:"turns"`
	// Files say what the turns did or, for an undo or a redo, what that does. The list may be cut.
	Files []ChangedPath `json:"files"`
	// Unlisted counts the files that were cut from the list.
	Unlisted *event.ChangeCounts `json:"unlisted,omitempty"`
	Gaps     []Gap               `json:"gaps"`
	// Unwatched are the large ignored folders whose changes are not recorded.
	Unwatched []string `json:"unwatched"`
	Hash      string   `json:"hash"`
	// Done says that the undo or the redo was carried out, on every file that has no obstacle.
	Done bool `json:"done,omitempty"`
	// Events is how many undo events that adds to the log.
	Events int `json:"events,omitempty"`
}

type ChangedPath struct {
	event.FileChange
	Obstacle Obstacle `json:"obstacle,omitempty"`
	// Undone says, in a review, that the file was restored.
	Undone bool `json:"undone,omitempty"`
}

// An Obstacle says why a file is left as it is. Overwrite lifts the first six.
type Obstacle string

const (
	ObstacleChangedSince Obstacle = "changed_since"
	ObstacleUnsaved      Obstacle = "unsaved"
	// ObstacleSavedDuring is for a file that someone else saved while the turn ran.
	ObstacleSavedDuring Obstacle = "saved_during"
	// ObstacleUnattributed is for a file that changed while a command ran, and that the command may not have written.
	ObstacleUnattributed Obstacle = "unattributed"
	// ObstacleRunsLater is for a file that makes something run later, and that the sandbox set aside.
	ObstacleRunsLater Obstacle = "runs_later"
	// ObstacleOnlyCopy is for a file that may be all that is left of one that cannot be restored.
	ObstacleOnlyCopy Obstacle = "only_copy"
	ObstacleNoCopy   Obstacle = "no_copy"
	// ObstacleCannotKeep is for a file that is too large, or unreadable, so that it could not be brought back.
	ObstacleCannotKeep Obstacle = "cannot_keep"
	// ObstacleBlocked is for a path where a link, a file or a full folder is in the way.
	ObstacleBlocked Obstacle = "blocked"
	// ObstacleOutside is for a path outside the workspace, which only the workspace itself may restore.
	ObstacleOutside  Obstacle = "outside"
	ObstacleDiskFull Obstacle = "disk_full"
	ObstacleFailed   Obstacle = "failed"
)

// A Gap is a part of a turn whose changes are not known.
type Gap struct {
	Turn    int64    `json:"turn"`
	Cause   GapCause `json:"cause"`
	Command string   `json:"command,omitempty"`
}

type GapCause string

const (
	GapNoRecord    GapCause = "no_record"
	GapInterrupted GapCause = "interrupted"
	GapBackground  GapCause = "background"
)

type ChangesOrder struct {
	ID     int64  `json:"id"`
	Device string `json:"device"`
	ChangesParams
}

type ChangesReport struct {
	ID      int64    `json:"id"`
	Changes *Changes `json:"changes,omitempty"`
	// Refusal says why there are none.
	Refusal *problem.Problem `json:"refusal,omitempty"`
}

type RewindParams struct {
	TurnParams
	// From is the number of the first message to withdraw.
	From int64 `json:"from"`
}

// Rewind withdraws a message and all that follows it, and starts no turn.
const Rewind Method[RewindParams, None] = "rewind"
