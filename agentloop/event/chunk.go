package event

// A Chunk is some lines of a file, with their text.
type Chunk struct {
	Source
	Text string `json:"text"`
	// Whole says that Text is all of the file.
	Whole bool `json:"whole,omitempty"`
	// Reason is absent from the chunks of older conversations, which were all search hits.
	Reason ChunkReason `json:"reason,omitempty"`
}

// ChunkReason says why a chunk was brought in for a message.
type ChunkReason string

const (
	// ChunkNamed is of a file that the message mentions or names.
	ChunkNamed ChunkReason = "named"
	// ChunkDefinition defines a symbol that the message names, and ChunkUse uses one.
	ChunkDefinition ChunkReason = "definition"
	ChunkUse        ChunkReason = "use"
	ChunkSearch     ChunkReason = "search"
)

// A Reader says whose limits bind what a search may show. The fields mean what they do in a [ToolCall].
type Reader struct {
	Turn  int64  `json:"turn"`
	Typed string `json:"typed,omitempty"`
	Agent string `json:"agent,omitempty"`
}
