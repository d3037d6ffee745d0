package protocol

import "myai-relay/agentloop/event"

// Before the model starts on a message, the host asks the workspace client for the files that
// the message may be about. The host picks from them in memory, and says what the model was shown.
const (
	ContextAsked Push[ContextOrder] = "context"
	// ReportContext answers a [ContextAsked] push.
	ReportContext Method[ContextReport, None] = "context.result"
	// ContextShown names the lines of a report that are in the prompt, and so count as read.
	ContextShown Push[ShownContext] = "context.shown"
)

// MaxContextBytes bounds the texts of one [ContextReport].
const MaxContextBytes = 512 << 10

type ContextOrder struct {
	ID           int64  `json:"id"`
	Conversation string `json:"conversation"`
	event.Reader
	// Text is the message, in which the client looks for the names of files. Without it, the client only judges Indexed.
	Text string `json:"text,omitempty"`
	// Needles are to be found anywhere and in any case, and Symbols as whole words.
	Needles []string `json:"needles,omitempty"`
	Symbols []string `json:"symbols,omitempty"`
	// Indexed are the files of the attached index that the host would like to show.
	Indexed []string `json:"indexed,omitempty"`
}

// A ContextReport holds nothing that read_file would refuse or ask about.
type ContextReport struct {
	ID    int64         `json:"id"`
	Files []ContextFile `json:"files,omitempty"`
	// Readable are those of the order's Indexed that may be shown.
	Readable []string `json:"readable,omitempty"`
	// Searched counts the workspace's files, and FilesWith roughly those that hold each needle.
	Searched  int   `json:"searched,omitempty"`
	FilesWith []int `json:"filesWith,omitempty"`
}

// A ContextFile is a file's present text, with the editor's unsaved changes.
type ContextFile struct {
	Path string `json:"path"`
	Text string `json:"text"`
	// Named says that the message names the file.
	Named bool `json:"named,omitempty"`
	// Cut says that Text is only the first lines.
	Cut bool `json:"cut,omitempty"`
}

type ShownContext struct {
	// ID is that of the order.
	ID           int64          `json:"id"`
	Conversation string         `json:"conversation"`
	Sources      []event.Source `json:"sources"`
}
