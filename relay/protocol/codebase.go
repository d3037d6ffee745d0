package protocol

// A project holds what one device attached as @codebase in one workspace. Each of
// these requests is about the sender's own project, and is harmless to repeat.
// Paths use forward slashes, and are relative to the workspace's first folder or absolute.
const (
	// GetIndex returns an empty project if nothing is attached.
	GetIndex Method[IndexRef, Index] = "codebase.get"
	// AttachPath adds a file or a folder, or "." for the whole first folder. The host keeps no file outside those.
	AttachPath Method[IndexPath, None] = "codebase.attach"
	// DetachPath also deletes the content that nothing else covers.
	DetachPath Method[IndexPath, None] = "codebase.detach"
	// CompareManifest makes the host drop the files that a page leaves out, and say which it lacks.
	CompareManifest Method[ManifestPage, MissingFiles] = "codebase.manifest"
	// StoreFiles carries the bytes of its files in its body, one after another.
	// Any search that follows the reply sees them.
	StoreFiles Method[FileBatch, StoredFiles] = "codebase.store"

	// ListIndexes is for admins.
	ListIndexes Method[None, []IndexSummary] = "codebase.list"
)

const (
	// MaxIndexedFileBytes bounds a file of an attached folder.
	MaxIndexedFileBytes = 2 << 20
	// MaxPageFiles bounds the files of one manifest page or batch.
	MaxPageFiles = 2000
)

type IndexRef struct {
	// Workspace is the workspace's ID.
	Workspace string `json:"workspace"`
}

type Index struct {
	// Paths are the attachments.
	Paths []string `json:"paths"`
	// Digest is the SHA-256, in hex, of each file's path and hash in the order of a
	// manifest, each followed by a zero byte. A client that gets the same has nothing to send.
	Digest string `json:"digest"`
}

type IndexPath struct {
	Workspace string `json:"workspace"`
	// Name is the workspace's, for the console.
	Name string `json:"name,omitempty"`
	Path string `json:"path"`
}

// A ManifestPage lists all files in a range of paths, sorted by their bytes in UTF-8.
type ManifestPage struct {
	Workspace string `json:"workspace"`
	// After is the last path of the page before. The range runs from there to this page's last path.
	After string         `json:"after"`
	Files []ManifestFile `json:"files"`
	// Last extends the range to the end.
	Last bool `json:"last,omitempty"`
}

type ManifestFile struct {
	Path string `json:"path"`
	// Hash is the SHA-256 of the file, in hex.
	Hash string `json:"hash"`
}

type MissingFiles struct {
	Paths []string `json:"paths"`
}

type FileBatch struct {
	Workspace string      `json:"workspace"`
	Files     []BatchFile `json:"files"`
	Removed   []string    `json:"removed,omitempty"`
}

type BatchFile struct {
	Path string `json:"path"`
	// Size is how many bytes of the body are this file's.
	Size int `json:"size"`
	// Upload is the hash of a document or a large file that was uploaded instead.
	Upload string `json:"upload,omitempty"`
}

type StoredFiles struct {
	// Files counts all of the project's. A client that expects another number sends its manifest.
	Files int `json:"files"`
}

type IndexSummary struct {
	Name string `json:"name"`
	// Device is the name of the device that owns it.
	Device string   `json:"device"`
	Paths  []string `json:"paths"`
	Files  int      `json:"files"`
	Bytes  int64    `json:"bytes"`
}
