package codebase

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// A fakeEmbedder knows that a car is an automobile. The zero value has no model.
type fakeEmbedder struct {
	model string
	// busy holds up WaitIdle, and stuck holds up questions, until they are closed.
	busy, stuck chan struct{}

	mu        sync.Mutex
	documents []string
}

func (f *fakeEmbedder) EmbeddingModel(context.Context) (string, error) { return f.model, nil }
func (f *fakeEmbedder) WaitIdle(ctx context.Context) error             { return await(ctx, f.busy) }

func await(ctx context.Context, gate chan struct{}) error {
	if gate != nil {
		select {
		case <-gate:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

func (f *fakeEmbedder) Embed(ctx context.Context, _ string, texts []string) (vectors [][]float32, err error) {
	for _, text := range texts {
		if strings.HasPrefix(text, "search_query: ") {
			if err := await(ctx, f.stuck); err != nil {
				return nil, err
			}
		} else {
			f.mu.Lock()
			f.documents = append(f.documents, text)
			f.mu.Unlock()
		}
		if strings.Contains(text, "car") || strings.Contains(text, "automobile") {
			vectors = append(vectors, []float32{1, 0})
		} else {
			vectors = append(vectors, []float32{0, 1})
		}
	}
	return vectors, nil
}

func (f *fakeEmbedder) embedded() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Sorted(slices.Values(f.documents))
}

func embeddingProject(t *testing.T, dir string, embedder *fakeEmbedder, files ...File) *Project {
	embedder.model = "nomic-embed-text:latest"
	store := NewStore(dir, embedder)
	t.Cleanup(func() { check(t, store.Close()) })
	project := attached(t, store, ".")
	put(t, project, files...)
	return project
}

func ranked(t *testing.T, project *Project, question string, limit int) []string {
	hits, err := project.Search(t.Context(), question, limit)
	check(t, err)
	return pathsOf(hits)
}

func eventually(t *testing.T, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !condition(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the condition never held")
		}
	}
}

func TestMeaningAddsToTheBestMatchesByWords(t *testing.T) {
	embedder := &fakeEmbedder{busy: make(chan struct{})}
	files := []File{fileOf("z.go", "automobile"), fileOf("notes.md", "automobile")}
	for i := range keptHits {
		files = append(files, fileOf(fmt.Sprintf("%d_test.go", i), "park"))
	}
	project := embeddingProject(t, t.TempDir(), embedder, files...)
	byWords := []string{"0_test.go", "1_test.go", "2_test.go"}
	expectPaths(t, ranked(t, project, "park the car", 5), byWords...)
	expectPaths(t, embedder.embedded())

	close(embedder.busy)
	eventually(t, func() bool { return slices.Equal(ranked(t, project, "park the car", 5), append(byWords, "z.go")) })
	expectPaths(t, embedder.embedded(), "search_document: z.go\nautomobile")
	expectPaths(t, ranked(t, project, "tests that park the car", 5), byWords...)

	_, err := project.Put(t.Context(), nil, []string{"z.go"})
	check(t, err)
	expectPaths(t, ranked(t, project, "park the car", 5), byWords...)
}

func TestOnlyNewChunksAreEmbeddedAfterARestartOrAnEdit(t *testing.T) {
	dir, first := t.TempDir(), "func a() {\n"+strings.Repeat("\twork()\n", minChunkLines)+"}\n"
	project := embeddingProject(t, dir, &fakeEmbedder{}, fileOf("a.go", first+"func automobile() {}"))
	eventually(t, func() bool { return len(ranked(t, project, "car", 1)) > 0 })
	check(t, project.store.Close())

	embedder := &fakeEmbedder{}
	project = embeddingProject(t, dir, embedder, fileOf("a.go", first+"func automobiles() {}"))
	eventually(t, func() bool { return len(ranked(t, project, "car", 1)) > 0 })
	expectPaths(t, embedder.embedded(), "search_document: a.go\nfunc automobiles() {}")
}

func TestARenamedOrCopiedFileIsNotEmbeddedAgain(t *testing.T) {
	embedder, first := &fakeEmbedder{}, "func a() {\n"+strings.Repeat("\twork()\n", minChunkLines)+"}\n"
	text := first + "func automobile() {}"
	project := embeddingProject(t, t.TempDir(), embedder, fileOf("a.go", text))
	awaitVectors := func(path string) {
		eventually(t, func() bool { return slices.Contains(ranked(t, project, "car", 5), path) })
	}
	awaitVectors("a.go")
	before := embedder.embedded()

	// As a watcher reports it, and then as a whole pass finds it.
	_, err := project.Put(t.Context(), []File{fileOf("b.go", text)}, []string{"a.go"})
	check(t, err)
	awaitVectors("b.go")
	_, err = project.Compare(t.Context(), "", []File{fileOf("c.go", text), fileOf("d.go", text)}, true)
	check(t, err)
	awaitVectors("c.go")
	awaitVectors("d.go")
	expectPaths(t, embedder.embedded(), before...)

	_, err = project.Compare(t.Context(), "", nil, true)
	check(t, err)
	var kept int
	check(t, project.open.contents.db.QueryRow(`SELECT count(*) FROM embedded`).Scan(&kept))
	if kept != 0 {
		t.Errorf("the vectors of %d removed files are kept", kept)
	}
}

func TestSearchGoesOnWithoutAStuckModel(t *testing.T) {
	project := embeddingProject(t, t.TempDir(), &fakeEmbedder{stuck: make(chan struct{})}, fileOf("a.go", "automobile"), fileOf("b.go", "park"))
	eventually(t, func() bool {
		embeddings := project.open.embeddings
		embeddings.mu.Lock()
		defer embeddings.mu.Unlock()
		return len(embeddings.files) == 2
	})
	expectPaths(t, ranked(t, project, "park the car", 5), "b.go")
}
