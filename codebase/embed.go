package codebase

import (
	"context"
	"encoding/binary"
	"errors"
	"io/fs"
	"log/slog"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// An Embedder turns texts into vectors. It is safe for concurrent use.
type Embedder interface {
	// EmbeddingModel names the model to use, or nothing if there is none.
	EmbeddingModel(ctx context.Context) (string, error)
	// Embed returns a unit vector for each text.
	Embed(ctx context.Context, model string, texts []string) ([][]float32, error)
	// WaitIdle returns once no chat needs the model server.
	WaitIdle(ctx context.Context) error
}

const (
	// maxEmbeddedChunks bounds the memory of vectors, and the time to scan them. A larger project has none.
	maxEmbeddedChunks = 50_000
	// embeddedBytes is how much of a chunk is embedded. Its comment and declaration say the most.
	embeddedBytes = 800
	// embedBatch is small, since a chat that begins may have to wait for one.
	embedBatch = 8
)

// prefixes returns what a model expects before a question and before a document.
func prefixes(model string) (question, document string) {
	switch name := strings.ToLower(model); {
	case strings.Contains(name, "nomic-embed"):
		return "search_query: ", "search_document: "
	case strings.Contains(name, "embeddinggemma"):
		return "task: code retrieval | query: ", "title: none | text: "
	case strings.Contains(name, "qwen3-embedding"):
		return "Instruct: Given a question about code, retrieve the code that answers it\nQuery: ", ""
	}
	return "", ""
}

// A vector is stored in a byte for each dimension, after the hash of the text that it stands for.
type vector []byte

const vectorKeyBytes = 8

// vectorScale suits the components of a unit vector, of which few exceed a half.
const vectorScale = 254

func newVector(key term, components []float32) vector {
	v := binary.BigEndian.AppendUint64(make([]byte, 0, vectorKeyBytes+len(components)), uint64(key))
	for _, component := range components {
		v = append(v, byte(int8(min(max(math.Round(float64(component*vectorScale)), -127), 127))))
	}
	return v
}

func (v vector) key() term { return term(binary.BigEndian.Uint64(v)) }

func (v vector) similarity(other []float32) (sum float32) {
	if components := v[vectorKeyBytes:]; len(components) == len(other) {
		for i, component := range components {
			sum += float32(int8(component)) * other[i]
		}
	}
	return sum
}

// embeddings holds the vectors of a project's source files, and keeps them current in the background.
type embeddings struct {
	embedder Embedder
	contents *contents
	// changed holds the index while a pass over it is due.
	changed chan *index
	// asking is set while a question is being embedded.
	asking atomic.Bool

	mu    sync.Mutex
	model string
	// files has a vector for each chunk of a file.
	files map[entry][]vector
}

func newEmbeddings(embedder Embedder, c *contents) *embeddings {
	return &embeddings{embedder: embedder, contents: c, changed: make(chan *index, 1), files: map[entry][]vector{}}
}

// follow asks for a pass, and never blocks. Its calls must not overlap.
func (e *embeddings) follow(x *index) {
	select {
	case <-e.changed:
	default:
	}
	e.changed <- x
}

func (e *embeddings) run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case x := <-e.changed:
			if err := e.pass(ctx, x); err != nil && ctx.Err() == nil {
				slog.Debug("could not embed @codebase; the next change tries again", "error", err)
			}
		}
	}
}

func (e *embeddings) pass(ctx context.Context, x *index) error {
	model, err := e.embedder.EmbeddingModel(ctx)
	if err != nil {
		return err
	}
	var sources map[entry][]span
	if model != "" {
		sources = x.sourceChunks()
	}
	for _, file := range e.keepCurrent(model, sources) {
		vectors, err := e.vectorsOf(ctx, model, file, sources[file])
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		e.mu.Lock()
		e.files[file] = vectors
		e.mu.Unlock()
	}
	return nil
}

// sourceChunks returns the chunks of each source file, or none if they are too many.
func (x *index) sourceChunks() map[entry][]span {
	x.mu.RLock()
	defer x.mu.RUnlock()
	sources, count := map[entry][]span{}, 0
	for _, place := range x.files {
		if file := place.file(); file.Kind.isEmbedded() && file.EndChunk > file.FirstChunk {
			sources[file.Entry] = place.segment.Spans[file.FirstChunk:file.EndChunk]
			if count += len(sources[file.Entry]); count > maxEmbeddedChunks {
				return nil
			}
		}
	}
	return sources
}

// keepCurrent forgets the vectors of other models and files, and returns the files that lack theirs.
func (e *embeddings) keepCurrent(model string, sources map[entry][]span) (lacking []entry) {
	e.mu.Lock()
	defer e.mu.Unlock()
	maps.DeleteFunc(e.files, func(file entry, _ []vector) bool { return model != e.model || sources[file] == nil })
	e.model = model
	for file := range sources {
		if e.files[file] == nil {
			lacking = append(lacking, file)
		}
	}
	return lacking
}

// vectorsOf embeds the chunks that the file had neither under another name nor in its last version.
func (e *embeddings) vectorsOf(ctx context.Context, model string, file entry, spans []span) ([]vector, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	text, err := e.contents.text(file)
	if err != nil {
		return nil, err
	}
	stored, saved, err := e.contents.vectors(file, model)
	if err != nil {
		return nil, err
	}
	vectors, chunks := make([]vector, len(spans)), make([]string, len(spans))
	var lacking []int
	for i, s := range spans {
		chunks[i] = strings.ToValidUTF8(text[s.From:min(s.To, s.From+embeddedBytes)], "")
		if vectors[i] = stored[hashTerm(chunks[i])]; vectors[i] == nil {
			lacking = append(lacking, i)
		}
	}
	for batch := range slices.Chunk(lacking, embedBatch) {
		if err := e.embed(ctx, model, file.Path, batch, chunks, vectors); err != nil {
			return nil, err
		}
	}
	if saved && len(lacking) == 0 {
		return vectors, nil
	}
	return vectors, e.contents.saveVectors(file, model, vectors)
}

// embed fills in the vectors at some places. The model reads the path too,
// but it is no part of a vector's key: it says too little to be worth embedding a moved folder again.
func (e *embeddings) embed(ctx context.Context, model, path string, places []int, chunks []string, vectors []vector) error {
	if err := e.embedder.WaitIdle(ctx); err != nil {
		return err
	}
	_, prefix := prefixes(model)
	var batch []string
	for _, place := range places {
		batch = append(batch, prefix+path+"\n"+chunks[place])
	}
	embedded, err := e.embedder.Embed(ctx, model, batch)
	for i, components := range embedded {
		vectors[places[i]] = newVector(hashTerm(chunks[places[i]]), components)
	}
	return err
}
