package protocol

import "myai-relay/agentloop/problem"

// These are for admins.
const (
	GetDiskUsage Method[None, DiskUsage] = "host.disk"
	// GetExtension returns no file name if the host has no copy of the VS Code extension.
	GetExtension Method[None, Extension] = "host.extension"
	// PauseHost has the host let go of its state folder until a restore or a repair has ended. It may hang up without a reply.
	PauseHost Method[None, None] = "host.pause"
)

// NoticeEntryLost stands in a log for an event that a repair could not recover.
var NoticeEntryLost = problem.Define("entry_lost",
	"An entry of this conversation was lost here, when the host's database was damaged.",
	"Une entrée de cette conversation a été perdue ici, quand la base de données de l’hôte a été endommagée.")

type DiskUsage struct {
	// Folder is the host's state folder.
	Folder    string `json:"folder"`
	FreeBytes int64  `json:"freeBytes"`
	// Parts and Conversations come largest first. Only the largest conversations are listed.
	Parts         []DiskPart         `json:"parts"`
	Conversations []DiskConversation `json:"conversations"`
}

type DiskPart struct {
	Kind  DiskKind `json:"kind"`
	Bytes int64    `json:"bytes"`
}

type DiskKind string

const (
	DiskConversations DiskKind = "conversations"
	DiskAttachments   DiskKind = "attachments"
	DiskIndexes       DiskKind = "indexes"
	DiskCaches        DiskKind = "caches"
	// DiskKeptCopies is what a restore or a repair replaced.
	DiskKeptCopies DiskKind = "kept"
	DiskOther      DiskKind = "other"
)

type DiskConversation struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	// Bytes counts the log and the attachments.
	Bytes int64 `json:"bytes"`
}

// An Extension is the host's copy of the VS Code extension, which it serves beside the page.
type Extension struct {
	File   string `json:"file"`
	SHA256 string `json:"sha256"`
	// Links are the addresses at which another machine can download it.
	Links []string `json:"links"`
}
