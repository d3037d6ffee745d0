package codebase

import (
	"cmp"
	"context"
	"slices"
	"time"
)

const (
	// keptHits are BM25's first, which stay in place. Letting vectors move them measured worse.
	keptHits = 3
	// fusedHits is how many of each ranking take part.
	fusedHits = 100
	// rankOffset is the k of reciprocal rank fusion.
	rankOffset = 20
	// questionPatience is how long a search waits for its question's vector. The request
	// goes on for up to questionTimeout, so that the model is loaded for the next one.
	questionPatience = 200 * time.Millisecond
	questionTimeout  = time.Minute
)

// search ranks by words, and by meaning too if that is ready at once. lifetime is the project's.
func (e *embeddings) search(lifetime context.Context, x *index, question string, limit int) []Hit {
	meaning := e.questionVector(lifetime, question)
	if meaning == nil {
		return x.search(question, limit)
	}
	return fuse(x.search(question, max(limit, fusedHits)), e.nearest(x, meaning), limit)
}

// questionVector returns nil if there are no vectors to compare it with, or if it is slow to come.
func (e *embeddings) questionVector(lifetime context.Context, question string) []float32 {
	e.mu.Lock()
	model, ready := e.model, len(e.files) > 0
	e.mu.Unlock()
	// Only source files have vectors, so they would only crowd out the tests or docs that a question asks for.
	if !ready || parseQuery(question).asksForUnembedded() {
		return nil
	}
	// While an earlier question is unanswered, this one would only wait behind it.
	if !e.asking.CompareAndSwap(false, true) {
		return nil
	}
	answer := make(chan []float32, 1)
	go func() {
		defer close(answer)
		ctx, cancel := context.WithTimeout(lifetime, questionTimeout)
		defer cancel()
		prefix, _ := prefixes(model)
		vectors, err := e.embedder.Embed(ctx, model, []string{prefix + question})
		e.asking.Store(false)
		if err == nil {
			answer <- vectors[0]
		}
	}()
	select {
	case meaning := <-answer:
		return meaning
	case <-time.After(questionPatience):
		return nil
	}
}

func (e *embeddings) nearest(x *index, meaning []float32) []Hit {
	type neighbour struct {
		filePlace
		chunk uint32
		score float32
	}
	var neighbours []neighbour
	e.mu.Lock()
	defer e.mu.Unlock()
	x.mu.RLock()
	defer x.mu.RUnlock()
	for file, vectors := range e.files {
		if place, known := x.files[file.Path]; known && place.file().Entry == file {
			for chunk, v := range vectors {
				neighbours = append(neighbours, neighbour{place, uint32(chunk), v.similarity(meaning)})
			}
		}
	}
	slices.SortFunc(neighbours, func(a, b neighbour) int { return cmp.Compare(b.score, a.score) })
	var hits []Hit
	for _, n := range neighbours[:min(len(neighbours), fusedHits)] {
		hits = append(hits, n.hit(n.chunk, 0))
	}
	return hits
}

// fuse orders all but the first hits by their reciprocal ranks in both rankings.
func fuse(byWords, byMeaning []Hit, limit int) []Hit {
	var hits []Hit
	places := map[Hit]int{}
	for _, ranked := range [][]Hit{byWords, byMeaning} {
		for rank, hit := range ranked {
			hit.Score = 0
			if _, known := places[hit]; !known {
				places[hit], hits = len(hits), append(hits, hit)
			}
			hits[places[hit]].Score += 1 / float32(rankOffset+rank)
		}
	}
	for rank := range min(keptHits, len(byWords)) {
		hits[rank].Score = float32(keptHits - rank)
	}
	return best(hits, limit)
}
