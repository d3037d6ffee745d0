package protocol

import (
	"myai-relay/agentloop/event"
	"myai-relay/agentloop/problem"
)

// A task is a conversation whose tools a worker runs. It begins with a [Send] whose
// [NewConversation] names one of a worker's workspaces, or with [MoveToWorker].
const (
	// ListWorkers returns the workers that are shared with this device. An admin gets them all.
	ListWorkers Method[None, []Worker] = "workers.list"
	// MoveToWorker makes a task of a conversation in which no turn is running. Only the conversation's
	// workspace client may ask. It is harmless to repeat.
	MoveToWorker Method[MoveParams, None] = "task.move"
	// ActOnTask shows, merges or discards a task's work, for a device that may act on the task.
	// The host only passes it on: the worker decides.
	ActOnTask Method[TaskParams, TaskResult] = "task.act"
	// ReportTask answers a [TaskAsked] push.
	ReportTask Method[TaskReport, None] = "task.result"
)

const TaskAsked Push[TaskOrder] = "task"

// MaxTasksAtOnce bounds the tasks of one worker in which a turn is running.
const MaxTasksAtOnce = 16

// InboxID is the ID of the workspace in which a worker runs the tasks of repositories that were sent to it.
const InboxID = "inbox"

type Worker struct {
	// Device is the ID of the worker's device, and Name is that device's name.
	Device string `json:"device"`
	Name   string `json:"name"`
	Online bool   `json:"online"`
	// Inbox stands for [NewConversation.Instance] in a task whose repository is sent.
	Inbox   string            `json:"inbox"`
	Folders []SharedWorkspace `json:"folders"`
	// SharedWith are the IDs of the devices that the worker serves.
	SharedWith []string `json:"sharedWith"`
	// Mode is the one in which its tasks start.
	Mode event.Mode `json:"mode,omitempty"`
	// Running counts its tasks in which a turn is running.
	Running int `json:"running"`
}

// A Task is what a list shows of one. All of it is derived from the log and the running calls.
type Task struct {
	State TaskState `json:"state"`
	// Worker, Branch and Sent are as in [event.TaskStart].
	Worker string `json:"worker"`
	Branch string `json:"branch,omitempty"`
	Sent   bool   `json:"sent,omitempty"`
	// Ending is that of the last turn, once it has ended. Check is that of the last turn that had one.
	Ending event.EndReason `json:"ending,omitempty"`
	Check  event.Check     `json:"check,omitzero"`
}

type TaskState string

const (
	TaskWorking TaskState = "working"
	// TaskNeedsYou is for an approval, a question or a plan that waits, and for a turn that was stopped or has paused.
	TaskNeedsYou TaskState = "needs_you"
	// TaskReady means that the last turn was answered.
	TaskReady     TaskState = "ready"
	TaskFailed    TaskState = "failed"
	TaskMerged    TaskState = "merged"
	TaskDiscarded TaskState = "discarded"
)

// A SentRepository names git data that this device has already given to the worker.
type SentRepository struct {
	// ID is the same each time that the device sends this repository: 8 to 64 of A-Z, a-z, 0-9, - and _.
	ID string `json:"id"`
	// Name is the base name of the folder that was sent.
	Name string `json:"name"`
	// Commit is the one at which the task's branch begins.
	Commit string `json:"commit"`
	// Folder is the workspace's path inside the repository, with forward slashes. It is empty for the top.
	Folder string `json:"folder,omitempty"`
}

type MoveParams struct {
	// After is the last event that the client had when it read the files. If a turn has begun since, the move is refused.
	TurnParams
	// Instance names one of the worker's folders or, with Sent, its inbox.
	Instance string          `json:"instance"`
	Sent     *SentRepository `json:"sent,omitempty"`
	// Continue goes on with the last turn, which the client stopped for the move.
	Continue bool `json:"continue,omitempty"`
}

type TaskAction string

const (
	// TaskDiff returns all that the task has changed since it began. It works during a turn too.
	TaskDiff TaskAction = "diff"
	// TaskMerge merges the branch into the one that the served folder has checked out, and closes the task.
	// In a folder without git, it keeps the changes.
	TaskMerge TaskAction = "merge"
	// TaskDiscard closes the task, and takes its work away. In a folder without git, it undoes the changes.
	TaskDiscard TaskAction = "discard"
	// TaskApplied closes the task as merged, once a device has fetched and applied the work itself.
	TaskApplied TaskAction = "applied"
	// TaskCommit is sent by the host alone, just before it logs the end of a turn, and after an Undo or a Redo.
	TaskCommit TaskAction = "commit"
)

type TaskParams struct {
	Conversation string     `json:"conversation"`
	Action       TaskAction `json:"action"`
	// Path keeps a diff to one file or folder.
	Path string `json:"path,omitempty"`
	// Confirm is the hash of the diff that the user saw. If it is set and the work has changed since, nothing is done.
	Confirm string `json:"confirm,omitempty"`
}

type TaskResult struct {
	// Changes is the answer to a diff, in the form of a review.
	Changes *Changes `json:"changes,omitempty"`
	// Commit is the last of the task's branch.
	Commit string `json:"commit,omitempty"`
	// Into is the branch that a merge would change, or has changed.
	Into string `json:"into,omitempty"`
}

type TaskOrder struct {
	ID     int64  `json:"id"`
	Device string `json:"device"`
	TaskParams
	// Turns are the numbers of the user events since the task began.
	Turns []int64 `json:"turns"`
	// Message is the last of those messages on one line, for a commit.
	Message string `json:"message"`
}

type TaskReport struct {
	ID int64 `json:"id"`
	TaskResult
	Refusal *problem.Problem `json:"refusal,omitempty"`
	// Remark says what a commit left out.
	Remark *problem.Problem `json:"remark,omitempty"`
}
